//! Dictionaries, whose keys are known at compile time.

use std::collections::HashMap;

use ruff_python_ast::name::Name;
use ruff_python_ast::{CmpOp, ExprDict};

use super::Frame;
use super::arguments::{Argument, Arguments};
use super::iterables::as_count;
use super::operators::Truth;
use crate::compound::Form;
use crate::constant::Constant;
use crate::fault::{Result, refuse};
use crate::object::Object;
use crate::sequence::{Kind, Sequence};

const METHODS: [&str; 4] = ["get", "items", "keys", "values"];

/// The keys and the values of a dictionary.
pub(super) fn entries(dictionary: &Object) -> Result<Vec<(Object, Object)>> {
    let Some((Form::Dictionary, [keys, values @ ..])) = dictionary.as_compound() else {
        return Err(dictionary.is_not("a dictionary"));
    };
    Ok(keys.items().iter().cloned().zip(values.iter().cloned()).collect())
}

pub(super) fn method(dictionary: Object, name: &str) -> Result<Object> {
    if !METHODS.contains(&name) {
        refuse!("a kernel cannot use a dictionary's `{name}`"; "it can use `get`, `items`, `keys` and `values`");
    }
    Form::Method.of([dictionary, Object::string(name)])
}

/// The keyword arguments that `**dictionary` gives.
pub(super) fn keywords(dictionary: &Argument) -> Result<Vec<(Name, Argument)>> {
    let keyword = |(key, object): (Object, _)| {
        Ok((
            Name::new(&*key.text("a string as a key")?),
            Argument { object, span: dictionary.span },
        ))
    };
    dictionary.apply(|it| entries(it)?.into_iter().map(keyword).collect())
}

impl Frame<'_, '_> {
    /// The same for any two keys that Python takes for equal, as 1, 1.0 and `True`. A run-time value
    /// has none.
    fn identity(&self, key: &Object) -> Result<Option<Object>> {
        Ok(match &self.untyped(key) {
            Object::Constant(number @ (Constant::Bool(_) | Constant::Float(_))) => {
                let float = number.to_float()?;
                if float.is_nan() {
                    refuse!("a NaN cannot be a key");
                }
                Some(
                    if float.fract() == 0.0 {
                        number.to_integer(f64::trunc)?
                    } else {
                        number.clone()
                    }
                    .into(),
                )
            }
            Object::Tuple(items) if items.kind() == Kind::Tuple => {
                self.charge_items(items.len());
                let items: Result<Option<Vec<_>>> =
                    items.iter().map(|it| self.identity(it)).collect();
                items?.map(Object::tuple).transpose()?
            }
            Object::Value(_) | Object::Aliased(_) => None,
            Object::Tuple(_) => refuse!("a list cannot be a key"),
            other @ (Object::Compound(_) | Object::Foreign(..)) => {
                return Err(other.is_not("a key"));
            }
            other => Some(other.as_type().map_or(other.clone(), Object::Type)),
        })
    }

    pub(super) fn dictionary(
        &self,
        entries: impl IntoIterator<Item = (Object, Object)>,
    ) -> Result<Object> {
        let (mut keys, mut values, mut positions) = (Vec::new(), Vec::new(), HashMap::new());
        for (key, value) in entries {
            self.charge_items(2);
            let Some(identity) = self.identity(&key)? else {
                refuse!("a dictionary's keys must be known at compile time")
            };
            let position = *positions.entry(identity.clone()).or_insert(keys.len());
            if position < keys.len() {
                values[position] = value;
            } else {
                keys.push(if key.is_compile_time() { key } else { identity });
                values.push(value);
            }
        }
        Form::Dictionary.of([Object::tuple(keys)?].into_iter().chain(values))
    }

    pub(super) fn dictionary_display(&mut self, syntax: &ExprDict) -> Result<Object> {
        let mut all = Vec::new();
        for item in &syntax.items {
            match &item.key {
                Some(key) => all.push((self.expression(key)?, self.expression(&item.value)?)),
                None => all.extend(self.argument(&item.value)?.apply(entries)?),
            }
        }
        self.dictionary(all)
    }

    pub(super) fn dictionary_of_pairs(&mut self, iterable: &Object) -> Result<Object> {
        let pairs = self.listed(iterable)?.into_iter().map(|pair| match pair.items() {
            [key, value] => Ok((key.clone(), value.clone())),
            _ => Err(pair.is_not("a key and a value")),
        });
        self.dictionary(pairs.collect::<Result<Vec<_>>>()?)
    }

    pub(super) fn call_dict(&mut self, mut arguments: Arguments) -> Result<Object> {
        let named = std::mem::take(&mut arguments.keywords);
        let first = match arguments.optional(["iterable"])? {
            [Some(source)] if source.object.form() == Some(Form::Dictionary) => {
                entries(&source.object)?
            }
            [Some(source)] => entries(&source.apply(|it| self.dictionary_of_pairs(it))?)?,
            [None] => Vec::new(),
        };
        let named = named.into_iter().map(|(name, value)| (Object::string(&name), value.object));
        self.dictionary(first.into_iter().chain(named))
    }

    /// Where a key is among a dictionary's, and whether it is there at all.
    pub(super) fn position_of(
        &mut self,
        parts: &[Object],
        wanted: &Object,
    ) -> Result<(Object, Truth)> {
        let keys = parts[0].items();
        self.charge_items(keys.len());
        if let Some(identity) = self.identity(wanted)? {
            let found = keys
                .iter()
                .position(|key| self.identity(key).is_ok_and(|it| it.as_ref() == Some(&identity)));
            return Ok((Object::integer(found.unwrap_or(0)), Truth::Known(found.is_some())));
        }
        let (mut position, mut tests) = (self.alone(0.into())?, Vec::new());
        for (index, key) in (0_i128..).zip(keys) {
            // A run-time value is a number, or a tuple with one.
            let can_match = match wanted.as_sequence() {
                Some(_) => key.as_sequence().is_some(),
                None => key.as_number().is_some(),
            };
            if can_match && let Truth::Runtime(same) = self.holds(CmpOp::Eq, wanted, key)? {
                position = self.b.select(same, index, position)?;
                tests.push(Ok(Truth::Runtime(same)));
            }
        }
        Ok((position.into(), self.decided_by(true, tests.into_iter())?))
    }

    /// `d[key]`, or `d.get(key, default)`.
    pub(super) fn look_up(
        &mut self,
        parts: &[Object],
        key: &Object,
        default: Option<&Object>,
    ) -> Result<Object> {
        let (position, is_found) = self.position_of(parts, key)?;
        let value = |frame: &mut Self| match as_count(&position) {
            Some(position) => Ok(parts[1 + position].clone()),
            None => {
                frame.tuple_item(&Sequence::new(Kind::Tuple, parts[1..].to_vec()), &position, None)
            }
        };
        let Some(default) = default else {
            self.require(
                is_found,
                "the dictionary has the key",
                &format!("the dictionary has no key that is {key}"),
            )?;
            return value(self);
        };
        self.either(
            is_found,
            &[],
            |frame, is_found| if is_found { value(frame) } else { Ok(default.clone()) },
        )
    }

    pub(super) fn call_method(
        &mut self,
        method: &[Object],
        arguments: Arguments,
    ) -> Result<Object> {
        let (dictionary, name) = (&method[0], method[1].text("a name")?);
        if let ("get", Some(parts)) = (&*name, dictionary.parts()) {
            let ([key], [default]) = arguments.take(["key"], ["default"])?;
            return self.look_up(
                parts,
                &key.object,
                Some(&default.map_or(Object::NONE, |it| it.object)),
            );
        }
        arguments.exactly([])?;
        let items = entries(dictionary)?.into_iter().map(|(key, value)| match &*name {
            "keys" => key,
            "values" => value,
            _ => Sequence::new(Kind::Tuple, [key, value]).into(),
        });
        self.charge_items(items.len());
        Sequence::limited(Kind::Other, items).map(Object::from)
    }
}
