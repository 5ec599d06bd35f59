//! The records of `oven/_snapshot.py` as the compiler's.

use std::collections::HashMap;
use std::sync::Arc;

use oven::snapshot::{Excerpt, Function, HeaderExpression, Snapshot, Unusable, Value};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::background;

pub(crate) fn snapshot(record: &Bound<'_, PyAny>) -> PyResult<Snapshot> {
    let (functions, files, block, restrict, is_silent): (Vec<_>, _, _, _, _) = record.extract()?;
    let functions = functions.iter().map(function).collect::<PyResult<_>>()?;
    Ok(Snapshot { functions, files, block: value(&block)?, restrict, is_silent })
}

fn function(record: &Bound<'_, PyAny>) -> PyResult<Function> {
    let (file, line, text, scope, defaults, annotations) = record.extract()?;
    let (scope, defaults, annotations) = (values(scope)?, values(defaults)?, values(annotations)?);
    Ok(Function { source: Excerpt { file, line, text }, scope, defaults, annotations })
}

fn values(objects: HashMap<String, Bound<'_, PyAny>>) -> PyResult<HashMap<String, Value>> {
    objects.into_iter().map(|(name, object)| Ok((name, value(&object)?))).collect()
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
        "Dictionary" => {
            let entries: Vec<[Bound<'_, PyAny>; 2]> = object.get_item(0)?.extract()?;
            let entries = entries.iter().map(|[key, item]| Ok([value(key)?, value(item)?]));
            Value::Dictionary(entries.collect::<PyResult<_>>()?)
        }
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
