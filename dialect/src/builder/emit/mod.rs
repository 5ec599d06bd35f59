//! Writes a program as MLIR.

mod body;
mod loops;

use std::collections::HashMap;
use std::sync::Arc;

use oven_bridge::Failed;
use oven_bridge::ir::{self, Context, ContextRef, Location, Module};
use oven_stock::func;

use super::program::{Definition, Linkage};
use super::statement::{Callee, Kind, Position};
use super::types::scalar_type;
use super::{Function, Program, Scope, Type, sharing};
use crate::attributes::{BLOCK, DEVICE, ELEMENT, KERNEL, NAME, RESTRICT, UNSIGNED};
use crate::symbols::Symbols;

impl Program {
    /// The program in the `oven` dialect. Errors go to the context's diagnostics.
    pub fn to_module<'c>(&self, context: &'c Context) -> Result<Module<'c>, Failed> {
        let first =
            self.exports.first().map(|function| function.0.position.location(context.as_ref()));
        let module = Module::new(first.unwrap_or(context.as_ref().unknown_location()));
        let exports = sharing::allocate(&self.exports, context.as_ref())?;
        let names = Names::of(&Self { exports });
        let b = ir::Builder::at_end(module.body(), module.root().location());
        let mut emitter = ModuleEmitter {
            b,
            names: &names,
            externals: HashMap::new(),
            unproven_barriers: HashMap::new(),
        };
        for (function, is_exported) in &names.functions {
            emitter.function(&function.0, *is_exported)?;
        }
        module.verify()?;
        sharing::verify_reached(module.root(), &emitter.unproven_barriers)?;
        Ok(module)
    }
}

impl Position {
    pub(super) fn location<'a>(&self, context: ContextRef<'a>) -> Location<'a> {
        context.location(&self.file, self.line, self.column)
    }
}

/// Every function of a program, and its symbol.
struct Names {
    /// Each with whether it is exported.
    functions: Vec<(Function, bool)>,
    symbols: HashMap<*const Definition, String>,
}

impl Names {
    fn of(program: &Program) -> Self {
        let mut functions: Vec<_> = program.exports.iter().map(|f| (f.clone(), true)).collect();
        let mut symbols: HashMap<_, _> =
            program.exports.iter().map(|f| (Arc::as_ptr(&f.0), f.name().to_owned())).collect();
        let mut reserved: Vec<_> = symbols.values().cloned().collect();
        let mut next = 0;
        while let Some((function, _)) = functions.get(next).cloned() {
            for statement in &function.0.body {
                statement.walk(&mut |kind| match kind {
                    Kind::Call { callee: Callee::External(name), .. } => {
                        reserved.push(name.clone())
                    }
                    Kind::Call { callee: Callee::Defined(callee), .. } => {
                        symbols.entry(Arc::as_ptr(&callee.0)).or_insert_with(|| {
                            functions.push((callee.clone(), false));
                            String::new()
                        });
                    }
                    _ => {}
                });
            }
            next += 1;
        }
        // Only a helper's name is free to change.
        let mut in_use = Symbols::from_iter(reserved);
        for (helper, _) in &functions[program.exports.len()..] {
            symbols.insert(Arc::as_ptr(&helper.0), in_use.fresh(helper.name()));
        }
        Self { functions, symbols }
    }
}

struct ModuleEmitter<'a, 'n> {
    b: ir::Builder<'a>,
    names: &'n Names,
    /// The type with which each external function has been declared.
    externals: HashMap<String, ir::Type<'a>>,
    unproven_barriers: HashMap<ir::Op<'a>, Scope>,
}

impl<'a> ModuleEmitter<'a, '_> {
    fn function(&mut self, definition: &Definition, is_exported: bool) -> Result<(), Failed> {
        let context = self.b.context();
        let ir_type = |slot: usize| definition.slots[slot].ty.to_ir(context);
        let inputs: Vec<_> = definition.parameters.iter().map(|p| ir_type(p.slot)).collect();
        let results: Vec<_> = definition.results.iter().map(|&slot| ir_type(slot)).collect();
        let b = self.b.located(definition.position.location(context));
        let symbol = &self.names.symbols[&(&raw const *definition)];
        let function = crate::Function::build(b, symbol, &inputs, &results);

        match definition.linkage {
            Linkage::Kernel { block, restrict } => {
                function.set_attribute(KERNEL.name, context.unit());
                if let Some(shape) = block {
                    function
                        .set_attribute(BLOCK.name, context.i32_array(&shape.map(u32::cast_signed)));
                }
                if restrict {
                    function.set_attribute(RESTRICT.name, context.unit());
                }
            }
            Linkage::Device if is_exported => function.set_attribute(DEVICE.name, context.unit()),
            Linkage::Device => function.make_private(),
        }
        if is_exported {
            describe_parameters(function, definition);
        }
        body::emit(self, function, definition)
    }

    /// The symbol to call. An external function is declared at its first call.
    fn callee(
        &mut self,
        callee: &Callee,
        ty: ir::Type<'a>,
        at: Location<'a>,
    ) -> Result<String, Failed> {
        let name = match callee {
            Callee::Defined(function) => {
                return Ok(self.names.symbols[&Arc::as_ptr(&function.0)].clone());
            }
            Callee::External(name) => name,
        };
        let declared = *self.externals.entry(name.clone()).or_insert_with(|| {
            func::Func::build(self.b.located(at), name, ty).with_sym_visibility("private");
            ty
        });
        if declared != ty {
            return Err(at.error(format!("'{name}' is called both as {declared} and as {ty}")));
        }
        Ok(name.clone())
    }
}

fn describe_parameters(function: crate::Function<'_>, definition: &Definition) {
    let context = function.context();
    function.edit_argument_attributes(|position, attributes| {
        let parameter = &definition.parameters[position];
        let ty = definition.slots[parameter.slot].ty;
        attributes.push((NAME.name, context.string(&parameter.name)));
        if let Type::Pointer(element, _) = ty {
            attributes.push((ELEMENT.name, scalar_type(element, context).into()));
        }
        if ty.dtype().is_unsigned() && !matches!(ty, Type::Array(..)) {
            attributes.push((UNSIGNED.name, context.unit()));
        }
    });
}
