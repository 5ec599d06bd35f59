use oven_stock::Stock;

use super::error::{counted, require};
use super::program::Linkage;
use super::statement::{Access, Callee, Kind, Role};
use super::{Builder, Function, Result, Type, Value};

impl Builder {
    /// Calls a device function, and returns its results.
    ///
    /// ```
    /// # use oven_dialect::builder::*;
    /// let f = Builder::function("square");
    /// let x = f.parameter("x", DType::F32)?;
    /// let product = f.mul(x, x)?;
    /// let square = f.finish(&[product])?;
    ///
    /// let k = Builder::kernel("squares");
    /// let (data, i) = (k.parameter("data", Type::pointer(DType::F32))?, k.thread_id(Dimension::X));
    /// k.store(k.call(&square, &[k.load(data, i)?])?[0], data, i)?;
    /// # Ok::<(), Error>(())
    /// ```
    pub fn call(&self, function: &Function, arguments: &[Value]) -> Result<Vec<Value>> {
        let (name, wanted) = (function.name(), function.parameter_types());
        require!(function.0.linkage == Linkage::Device, "the kernel '{name}' cannot be called");
        let (count, given) = (wanted.len(), arguments.len());
        require!(
            count == given,
            "'{name}' takes {}, not {given}",
            counted(count, "argument", "arguments")
        );
        for (&argument, ty) in arguments.iter().zip(wanted) {
            self.typed(argument, ty, "the argument")?;
        }
        self.record_call(Callee::Defined(function.clone()), arguments, &function.result_types())
    }

    /// Calls a function that is defined elsewhere. PTX can be linked with it later; an AMD code
    /// object cannot, so there it is for the LLVM module or the assembly.
    pub fn call_external(
        &self,
        name: &str,
        arguments: &[Value],
        result: Option<Type>,
    ) -> Result<Option<Value>> {
        let is_symbol = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '$';
        let is_name =
            name.chars().all(is_symbol) && name.starts_with(|c: char| !c.is_ascii_digit());
        require!(is_name, "'{name}' is not a name that an assembler can spell");
        check_foreign(arguments, result)?;
        Ok(self.record_call(Callee::External(name.into()), arguments, result.as_slice())?.pop())
    }

    /// Calls an LLVM intrinsic, named without its type suffixes, such as `llvm.bitreverse`.
    /// Whether the chip has it, with these types, is checked when the program is compiled.
    pub fn call_intrinsic(
        &self,
        name: &str,
        arguments: &[Value],
        result: Option<Type>,
    ) -> Result<Option<Value>> {
        require!(
            name.starts_with("llvm."),
            "an intrinsic's name starts with 'llvm.', and '{name}' does not"
        );
        check_foreign(arguments, result)?;
        let name = name.to_owned();
        self.instruction(Role::Effect(Access::Write), [arguments, &[]], result, move |b, x, ty| {
            b.intrinsic(&name, x, ty).results().pop()
        })
    }

    fn record_call(
        &self,
        callee: Callee,
        arguments: &[Value],
        types: &[Type],
    ) -> Result<Vec<Value>> {
        let arguments = self.slots(arguments)?;
        let values: Vec<_> = types.iter().map(|&ty| self.define(ty)).collect();
        let results = values.iter().map(|value| value.id.index).collect();
        self.push(Kind::Call { callee, arguments, results });
        Ok(values)
    }
}

fn check_foreign(arguments: &[Value], result: Option<Type>) -> Result<()> {
    for ty in arguments.iter().map(|argument| argument.ty).chain(result) {
        require!(
            !matches!(ty.checked()?, Type::Array(..) | Type::View(..)),
            "pass an array's address, not the array"
        );
        require!(ty.tile_shape().is_none(), "foreign code cannot take or give a tile");
    }
    Ok(())
}
