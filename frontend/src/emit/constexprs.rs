//! The values of a kernel's `constexpr` parameters.

use ruff_python_ast::name::Name;
use ruff_python_ast::{Expr, ParameterWithDefault};

use super::Frame;
use super::host::Query;
use crate::fault::{Result, refuse};
use crate::modules::globals::END_OF_FILE;
use crate::names::locals::Uses;
use crate::names::vocabulary::{self, LANGUAGE};
use crate::object::{FunctionId, Object};

impl Frame<'_, '_> {
    pub(super) fn constexpr_value(
        &mut self,
        id: FunctionId,
        parameter: &ParameterWithDefault,
    ) -> Result<Object> {
        let name = parameter.name();
        let define = self.session.options.defines.iter().rfind(|it| it.name == name.as_str());
        if let Some((define, object)) = define.and_then(|it| Some((it, it.object()?))) {
            return match define.dtype {
                Some(dtype) => self.unstored(self.convert(&object, dtype.into())?),
                None => Ok(object),
            };
        }
        match (define.and_then(|it| it.expression(name.range)), parameter.default()) {
            (Some(value), _) => self.defined(name, &value),
            (None, Some(default)) => self.default_value(id, name, default),
            // A launch from Python gives an object in the place of a default.
            _ if let Some(object) = self.resolve(Query::Default(name))? => Ok(object),
            _ => {
                refuse!("`{name}` needs a value at compile time"; "give it with `-D {name}=VALUE`")
            }
        }
    }

    /// The value of `-D`, whose names are as at the end of the file, or else the compiler's own.
    fn defined(&mut self, parameter: &str, value: &Expr) -> Result<Object> {
        let folded = self.session.at_top_level(self.file, END_OF_FILE, |frame| {
            for name in Uses::of_expressions([value]).read {
                if frame.resolve(Query::Name(&name))?.is_some() {
                    continue;
                }
                let Some(object) = built_in(&name) else {
                    refuse!(
                        "`-D` gives `{parameter}` the name `{name}`, which is not defined";
                        "a string needs quotes that reach the compiler, as in -D \"{parameter}='{name}'\""
                    );
                };
                frame.bind(&name, object);
            }
            frame.expression(value)
        })?;
        self.materialise(folded)
    }
}

fn built_in(name: &Name) -> Option<Object> {
    match name.as_str() {
        "math" | "operator" => Some(Object::Module(name.as_str().into())),
        "ol" => Some(Object::Module(LANGUAGE.into())),
        _ => vocabulary::python(name).or_else(|| vocabulary::language(name)),
    }
}
