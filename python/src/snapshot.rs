//! The records of `oven/_snapshot.py` as the compiler's.

use std::collections::HashMap;
use std::sync::Arc;

use oven::snapshot::{
    Binding, Class, Excerpt, Field, FieldOptions, Function, HeaderExpression, Snapshot, Unusable,
    Value,
};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::background;

pub(crate) fn snapshot(record: &Bound<'_, PyAny>) -> PyResult<Snapshot> {
    let (functions, files, block, restrict, is_silent, classes, class_values): (
        Vec<_>,
        _,
        _,
        _,
        _,
        Vec<_>,
        Vec<_>,
    ) = record.extract()?;
    let classes = classes.iter().map(class).collect::<PyResult<_>>()?;
    let class_values = class_values.iter().map(value).collect::<PyResult<_>>()?;
    let functions = functions.iter().map(function).collect::<PyResult<_>>()?;
    Ok(Snapshot {
        functions,
        files,
        block: value(&block)?,
        restrict,
        is_silent,
        classes,
        class_values,
    })
}

fn class(record: &Bound<'_, PyAny>) -> PyResult<Class> {
    type Methods = HashMap<String, (String, usize)>;
    let (name, ancestors, dataclass, fields, methods, attributes): (_, _, _, Vec<_>, Methods, _) =
        record.extract()?;
    let field = |(name, annotation, default, options)| {
        let [has_factory, is_keyword_only, skips_init, skips_compare, skips_repr]: [bool; 5] =
            options;
        let options =
            FieldOptions { has_factory, is_keyword_only, skips_init, skips_compare, skips_repr };
        Field { name, annotation, default, options }
    };
    let binding = |name: &str| match name {
        "class" => Binding::Class,
        "static" => Binding::Static,
        "property" => Binding::Property,
        _ => Binding::Instance,
    };
    let methods = methods
        .into_iter()
        .map(|(name, (kind, function))| (name, (binding(&kind), function)))
        .collect();
    Ok(Class {
        name,
        ancestors,
        dataclass,
        fields: fields.into_iter().map(field).collect(),
        methods,
        attributes,
    })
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
        "complex" => {
            Value::Complex(object.getattr("real")?.extract()?, object.getattr("imag")?.extract()?)
        }
        "ClassAt" => Value::Class(object.get_item(0)?.extract()?),
        "Record" => {
            let (class, fields): (_, Vec<_>) = object.extract()?;
            Value::Record(class, fields.iter().map(value).collect::<PyResult<_>>()?)
        }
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
