//! The records of `oven/_snapshot.py` as the compiler's.

use std::collections::HashMap;
use std::sync::Arc;

use oven::snapshot::{self, Excerpt, HeaderExpression, Unusable, Value};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::background;

type Values<'py> = HashMap<String, Bound<'py, PyAny>>;

#[derive(FromPyObject)]
pub(crate) struct Snapshot<'py> {
    functions: Vec<Function<'py>>,
    files: HashMap<String, String>,
    block: Bound<'py, PyAny>,
    restrict: bool,
    is_silent: bool,
}

#[derive(FromPyObject)]
struct Function<'py> {
    file: String,
    line: u32,
    text: String,
    scope: Values<'py>,
    defaults: Values<'py>,
    annotations: Values<'py>,
}

impl Snapshot<'_> {
    pub(crate) fn convert(self) -> PyResult<snapshot::Snapshot> {
        let Self { functions, files, block, restrict, is_silent } = self;
        let functions = functions.into_iter().map(function).collect::<PyResult<_>>()?;
        Ok(snapshot::Snapshot { functions, files, block: value(&block)?, restrict, is_silent })
    }
}

fn function(function: Function<'_>) -> PyResult<snapshot::Function> {
    let Function { file, line, text, scope, defaults, annotations } = function;
    let [scope, defaults, annotations] = [scope, defaults, annotations].map(|values| {
        values.into_iter().map(|(name, it)| Ok((name, value(&it)?))).collect::<PyResult<_>>()
    });
    let source = Excerpt { file, line, text };
    Ok(snapshot::Function { source, scope: scope?, defaults: defaults?, annotations: annotations? })
}

fn value(object: &Bound<'_, PyAny>) -> PyResult<Value> {
    let items = || object.try_iter()?.map(|item| value(&item?)).collect::<PyResult<_>>();
    let pair = || PyResult::Ok([value(&object.get_item(0)?)?, value(&object.get_item(1)?)?].into());
    Ok(match object.get_type().name()?.to_str()? {
        "NoneType" => Value::None,
        "bool" => Value::Bool(object.extract()?),
        "int" => Value::Int(object.extract()?),
        "float" => Value::Float(object.extract()?),
        "str" => Value::Str(object.cast::<PyString>()?.to_string_lossy().into()),
        "tuple" => Value::Tuple(items()?),
        "list" => Value::List(items()?),
        "Builtin" => Value::Builtin(object.get_item(0)?.extract()?),
        "Typed" => Value::Typed(pair()?),
        "Subscripted" => Value::Subscripted(pair()?),
        "Helper" => Value::Function(object.get_item(0)?.extract()?),
        "Unusable" => {
            let (name, kind, remedy) = object.extract()?;
            Value::Unusable(Arc::new(Unusable { name, kind, remedy }))
        }
        other => return Err(PyTypeError::new_err(format!("a snapshot holds no {other}"))),
    })
}

/// The text and the names of each default or annotation, by parameter.
type Header = Vec<(String, String, Vec<String>)>;

/// A function's name, the free names of its body, its defaults and its annotations.
#[pyfunction]
pub(crate) fn outline(
    py: Python<'_>,
    file: String,
    line: u32,
    text: String,
) -> PyResult<(String, Vec<String>, Header, Header)> {
    let outline = background::compile(py, move || oven::outline(&Excerpt { file, line, text }))?;
    let header = |parts: Vec<HeaderExpression>| {
        parts.into_iter().map(|it| (it.parameter, it.text, it.reads)).collect()
    };
    Ok((outline.name, outline.reads, header(outline.defaults), header(outline.annotations)))
}
