use std::ops::Deref;

use oven_bridge::ir::{Attribute, Builder, Op, Type, Value};
use oven_stock::{func, gpu};

use crate::attributes::{BLOCK, KERNEL, NAME};

/// A `func.func` or a `gpu.func`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Function<'a>(Op<'a>);

impl<'a> Function<'a> {
    /// The op as a function, if it is one.
    pub fn of(op: Op<'a>) -> Option<Self> {
        matches!(op.name(), func::Func | gpu::Func).then_some(Self(op))
    }

    /// The function that holds an op.
    pub fn around(op: Op<'a>) -> Option<Self> {
        op.ancestors().find_map(Self::of)
    }

    /// The functions directly inside a module or a `gpu.module`.
    pub fn all_in(scope: Op<'a>) -> impl Iterator<Item = Self> {
        scope.children().into_iter().filter_map(Self::of)
    }

    /// Those of them that are marked as kernels.
    pub fn kernels_in(scope: Op<'a>) -> impl Iterator<Item = Self> {
        Self::all_in(scope).filter(|function| function.is_marked_kernel())
    }

    /// Inserts a public `func.func` whose entry block is empty.
    pub fn build(b: Builder<'a>, name: &str, inputs: &[Type<'a>], results: &[Type<'a>]) -> Self {
        let op = *func::Func::build(b, name, b.context().function_type(inputs, results));
        let entry = op.regions()[0].add_block();
        for &ty in inputs {
            entry.add_argument(ty, b.location());
        }
        Self(op)
    }

    /// Inserts a private `func.func`. `body` takes its parameters, and gives what it returns.
    pub fn build_private(
        b: Builder<'a>,
        name: &str,
        inputs: &[Type<'a>],
        results: &[Type<'a>],
        body: impl FnOnce(Builder<'a>, &[Value<'a>]) -> Vec<Value<'a>>,
    ) {
        let function = Self::build(b, name, inputs, results);
        function.make_private();
        let entry = function.body().expect("the function was built with a block");
        let inside = Builder::at_end(entry, b.location());
        func::Return::build(inside, body(inside, &entry.arguments()));
    }

    /// Its name.
    pub fn symbol(self) -> &'a str {
        self.symbol_name().unwrap_or_default()
    }

    /// Whether it is visible outside its module.
    pub fn is_public(self) -> bool {
        let visibility = self.attribute("sym_visibility").and_then(Attribute::as_str);
        visibility.is_none_or(|visibility| visibility == "public")
    }

    /// Hides it from other modules.
    pub fn make_private(self) {
        self.set_attribute("sym_visibility", self.context().string("private"));
    }

    /// Whether it has `oven.kernel`, or is a `gpu.func ... kernel`.
    pub fn is_marked_kernel(self) -> bool {
        self.attribute(KERNEL.name).or(self.attribute("gpu.kernel")).is_some()
    }

    /// The block shape that `oven.block` fixes.
    pub fn block_shape(self) -> Option<[i32; 3]> {
        self.attribute(BLOCK.name)?.as_i32_array()?.try_into().ok()
    }

    fn signature(self) -> (Vec<Type<'a>>, Vec<Type<'a>>) {
        let ty = self.attribute("function_type").and_then(Attribute::as_type);
        ty.and_then(Type::signature).unwrap_or_default()
    }

    /// The types of its parameters.
    pub fn argument_types(self) -> Vec<Type<'a>> {
        self.signature().0
    }

    /// The types of its results.
    pub fn result_types(self) -> Vec<Type<'a>> {
        self.signature().1
    }

    /// Changes its declared type. The caller keeps its body and its calls in step.
    pub fn set_signature(self, inputs: &[Type<'a>], results: &[Type<'a>]) {
        self.set_attribute("function_type", self.context().function_type(inputs, results).into());
    }

    /// The attributes of each parameter.
    pub fn argument_dictionaries(self) -> Vec<Attribute<'a>> {
        let dictionaries = self.attribute("arg_attrs").and_then(Attribute::as_list);
        let none = || vec![self.context().dictionary(&[]); self.argument_types().len()];
        dictionaries.unwrap_or_else(none)
    }

    /// An attribute of one parameter.
    pub fn argument_attribute(self, index: usize, name: &str) -> Option<Attribute<'a>> {
        let entries = self.argument_dictionaries().get(index)?.as_dictionary()?;
        entries.into_iter().find(|&(key, _)| key == name).map(|(_, value)| value)
    }

    /// A parameter's name in the source, or else `arg0`, `arg1` and so on.
    pub fn parameter_name(self, index: usize) -> String {
        let name = self.argument_attribute(index, NAME.name).and_then(Attribute::as_str);
        name.map_or_else(|| format!("arg{index}"), str::to_owned)
    }

    /// Lets `edit` change the attributes of each parameter, given its position.
    pub fn edit_argument_attributes(
        self,
        mut edit: impl FnMut(usize, &mut Vec<(&'a str, Attribute<'a>)>),
    ) {
        let (context, mut any) = (self.context(), false);
        let mut dictionaries = self.argument_dictionaries();
        for (index, dictionary) in dictionaries.iter_mut().enumerate() {
            let mut entries = dictionary.as_dictionary().unwrap_or_default();
            edit(index, &mut entries);
            any |= !entries.is_empty();
            *dictionary = context.dictionary(&entries);
        }
        if any {
            self.set_attribute("arg_attrs", context.list_of(&dictionaries));
        } else {
            self.remove_attribute("arg_attrs");
        }
    }
}

impl<'a> Deref for Function<'a> {
    type Target = Op<'a>;

    fn deref(&self) -> &Op<'a> {
        &self.0
    }
}
