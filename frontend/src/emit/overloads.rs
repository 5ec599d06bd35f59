//! The operators of records: their special methods, and those that `@dataclass` writes.

use oven_dialect::builder::DType;
use ruff_python_ast::{CmpOp, Operator, UnaryOp};

use super::Frame;
use super::arguments::{Argument, Arguments};
use super::operators::Truth;
use super::record_arrays::RecordArray;
use crate::constant::Constant;
use crate::fault::{Result, refuse};
use crate::names::vocabulary::{Builtin, OnRecords};
use crate::object::Object;
use crate::record::{Class, ClassId, Form};
use crate::sequence::{Kind, Sequence};
use ruff_python_ast::name::Name;

pub(super) const NOT_IMPLEMENTED: Object =
    Object::Builtin(Builtin::OnRecords(OnRecords::NotImplemented));

/// The method of a comparison, and that of its reflection.
fn comparison_methods(op: CmpOp) -> Option<[&'static str; 2]> {
    Some(match op {
        CmpOp::Eq => ["__eq__", "__eq__"],
        CmpOp::NotEq => ["__ne__", "__ne__"],
        CmpOp::Lt => ["__lt__", "__gt__"],
        CmpOp::LtE => ["__le__", "__ge__"],
        CmpOp::Gt => ["__gt__", "__lt__"],
        CmpOp::GtE => ["__ge__", "__le__"],
        _ => return None,
    })
}

/// Whether Python asks the right operand first.
fn is_of_subclass(right: &Object, left: &Object) -> bool {
    let classes = right.as_record().zip(left.as_record());
    classes.is_some_and(|((right, _), (left, _))| right != left && right.descends_from(&left))
}

impl Object {
    pub(super) fn defines(&self, method: &str) -> bool {
        self.as_record().is_some_and(|(class, _)| class.defines(method))
    }

    fn is_dataclass(&self) -> bool {
        self.as_record().is_some_and(|(class, _)| class.form != Form::Tuple)
    }
}

impl Frame<'_, '_> {
    /// Calls a special method. Gives `None` if the owner lacks it, or it returns `NotImplemented`.
    pub(super) fn special(
        &mut self,
        owner: &Object,
        name: &str,
        arguments: Arguments,
    ) -> Result<Option<Object>> {
        if !owner.defines(name) {
            return Ok(None);
        }
        let Some(method) = self.record_attribute(owner, &name.into())? else { return Ok(None) };
        let result = self.call_object(&self.implied(&method), arguments)?;
        self.note_temporary(&result);
        Ok(Some(result).filter(|result| *result != NOT_IMPLEMENTED))
    }

    fn special_with(
        &mut self,
        owner: &Argument,
        name: &str,
        other: &Argument,
    ) -> Result<Option<Object>> {
        self.special(&owner.object, name, Arguments::of([other.object.clone()], other.span))
    }

    pub(super) fn overloaded(
        &mut self,
        op: Operator,
        left: &Argument,
        right: &Argument,
    ) -> Result<Option<Object>> {
        let classes = [left, right].map(|it| it.object.as_record().map(|(class, _)| class));
        if classes == [None, None] {
            return Ok(None);
        }
        let mut attempts = vec![(left, op.dunder(), right)];
        attempts.extend((classes[0] != classes[1]).then_some((right, op.reflected_dunder(), left)));
        let function =
            |class: &Option<std::rc::Rc<Class>>| class.as_ref()?.function(op.reflected_dunder());
        if is_of_subclass(&right.object, &left.object)
            && function(&classes[0]) != function(&classes[1])
        {
            attempts.reverse();
        }
        let is_overloaded =
            |it: &Argument| it.object.is_dataclass() || it.object.defines(op.dunder());
        for (owner, name, other) in attempts {
            if let Some(result) = self.special_with(owner, name, other)? {
                return Ok(Some(result));
            }
        }
        let joins_tuples =
            matches!(op, Operator::Add | Operator::Mult) && !right.object.is_dataclass();
        if is_overloaded(left) || !joins_tuples {
            let (left, right) = (&left.object, &right.object);
            refuse!("`{}` is not defined for {left} and {right}", op.as_str(); "define `{}` or `{}`", op.dunder(), op.reflected_dunder());
        }
        Ok(None)
    }

    pub(super) fn overloaded_in_place(
        &mut self,
        op: Operator,
        left: &Argument,
        right: &Argument,
    ) -> Result<Option<Object>> {
        self.special_with(left, op.in_place_dunder(), right)
    }

    pub(super) fn unary_on_any(&mut self, op: UnaryOp, operand: &Argument) -> Result<Object> {
        if operand.object.is_complex() && op != UnaryOp::Invert {
            return self.on_complex(&[&operand.object], |z| {
                if op == UnaryOp::USub { -z[0] } else { z[0] }
            });
        }
        let name = match op {
            UnaryOp::USub => "__neg__",
            UnaryOp::UAdd => "__pos__",
            _ => "__invert__",
        };
        self.special(&operand.object, name, Arguments::NONE)?
            .map_or_else(|| self.unary(op, operand), Ok)
    }

    /// A built-in function that a record or a complex number answers itself.
    pub(super) fn builtin_on_records(
        &mut self,
        builtin: Builtin,
        arguments: &Arguments,
    ) -> Result<Option<Object>> {
        match builtin {
            Builtin::Local | Builtin::Smem => return self.record_storage(builtin, arguments),
            Builtin::Where | Builtin::Collective(_) => {
                return self.on_parts(builtin, arguments).transpose();
            }
            _ => {}
        }
        let ([first, rest @ ..], []) = (&arguments.positional[..], &arguments.keywords[..]) else {
            return Ok(None);
        };
        let name = match (builtin, rest) {
            (Builtin::Abs | Builtin::Magnitude, []) if first.object.is_complex() => {
                return self.of_complex(&[&first.object], |z| z[0].abs()).map(Some);
            }
            (Builtin::Convert(DType::Bool), []) if first.object.parts().is_some() => {
                return Ok(Some(self.truth_of(&first.object)?.into()));
            }
            (Builtin::Len, []) if let Some(array) = RecordArray::of(&first.object) => {
                return self.record_array_length(&array).map(Some);
            }
            (Builtin::Pow, [exponent]) => return self.overloaded(Operator::Pow, first, exponent),
            (Builtin::Abs, []) => "__abs__",
            (Builtin::Len, []) => "__len__",
            (Builtin::Round, _) => "__round__",
            (Builtin::Divmod, _) => "__divmod__",
            (Builtin::Convert(DType::F32), []) => "__float__",
            (Builtin::Convert(DType::I32), []) => "__int__",
            (Builtin::Complex(None), []) => "__complex__",
            _ => return Ok(None),
        };
        self.special(
            &first.object,
            name,
            Arguments { positional: rest.to_vec(), ..Arguments::NONE },
        )
    }

    /// `owner[index]`, where that is not an item of a tuple.
    pub(super) fn record_item(
        &mut self,
        owner: &Object,
        index: &Argument,
    ) -> Result<Option<Object>> {
        match (owner, owner.as_record(), &index.object) {
            // As in `Pair[float]`.
            (Object::Class(_), ..) => Ok(Some(owner.clone())),
            (_, Some((class, _)), Object::Constant(Constant::Str(name)))
                if class.id == ClassId::Structured =>
            {
                self.record_attribute(owner, &Name::new(&**name))
            }
            (Object::Compound(_), Some((class, _)), _) if !class.defines("__getitem__") => {
                refuse!("{owner} has no items"; "read a field, or define `__getitem__`")
            }
            _ => self.special_with(&self.implied(owner), "__getitem__", index),
        }
    }

    /// The truth of any object, even one that a method gives it.
    pub(super) fn truth_of(&mut self, object: &Object) -> Result<Truth> {
        let name = if object.defines("__bool__") { "__bool__" } else { "__len__" };
        let answer = self.special(object, name, Arguments::NONE)?;
        self.truth(answer.as_ref().unwrap_or(object))
    }

    pub(super) fn compare_any(
        &mut self,
        op: CmpOp,
        left: &Argument,
        right: &Argument,
    ) -> Result<Object> {
        let has_operators =
            [left, right].iter().any(|it| it.object.parts().is_some_and(Sequence::has_operators));
        let outcome =
            if has_operators { self.overloaded_comparison(op, left, right)? } else { None };
        outcome.map_or_else(|| self.compare(op, left, right), Ok)
    }

    fn search(&mut self, wanted: &Argument, container: &Argument) -> Result<Truth> {
        if let Some(found) = self.special_with(container, "__contains__", wanted)? {
            return self.truth(&found);
        }
        let items = container.apply(|it| self.listed(it))?;
        let tests: Vec<_> = items
            .iter()
            .map(|item| self.same_part([&wanted.object, item], [wanted, container]))
            .collect();
        self.decided_by(true, tests.into_iter())
    }

    fn same_part(&mut self, pair: [&Object; 2], sides: [&Argument; 2]) -> Result<Truth> {
        if pair.iter().all(|it| it.parts().is_none()) {
            return self.same_item(pair, sides);
        }
        self.holds(CmpOp::Eq, pair[0], pair[1])
    }

    /// A comparison in which a record or a complex number decides.
    fn overloaded_comparison(
        &mut self,
        op: CmpOp,
        left: &Argument,
        right: &Argument,
    ) -> Result<Option<Object>> {
        let (a, b) = (&left.object, &right.object);
        let negated_if = |frame: &Self, negates: bool, truth| -> Result<_> {
            Ok(Some(if negates { frame.negation(truth)? } else { truth }.into()))
        };
        let Some([own, reflected]) = comparison_methods(op) else {
            if matches!(op, CmpOp::Is | CmpOp::IsNot) {
                return Ok(None);
            }
            let found = self.search(left, right)?;
            return negated_if(self, op == CmpOp::NotIn, found);
        };
        let mut attempts = [(left, own, right), (right, reflected, left)];
        if is_of_subclass(b, a) {
            attempts.reverse();
        }
        for (owner, name, other) in attempts {
            if let Some(result) = self.special_with(owner, name, other)? {
                return Ok(Some(result));
            }
            // A named tuple inherits `tuple.__ne__`.
            if op == CmpOp::NotEq
                && owner.object.is_dataclass()
                && let Some(same) = self.special_with(owner, "__eq__", other)?
            {
                return negated_if(self, true, self.truth(&same)?);
            }
        }
        let is_equality = matches!(op, CmpOp::Eq | CmpOp::NotEq);
        let is_number = |it: &Object| it.is_complex() || it.as_number().is_some();
        let same = match (a.as_record(), b.as_record()) {
            _ if a.is_complex() || b.is_complex() => {
                match (is_equality, is_number(a) && is_number(b)) {
                    (true, true) => self.complex_equality([a, b])?,
                    (true, false) => Truth::Known(false),
                    (false, _) => refuse!("complex numbers have no order"; "compare their `abs`"),
                }
            }
            (Some((class, x)), Some((other, y)))
                if class == other
                    && let Form::Dataclass { has_eq, has_order, .. } = class.form =>
            {
                if !(if is_equality { has_eq } else { has_order }) {
                    refuse!("{class} has no `{}`", op.as_str(); "define `{own}`");
                }
                let pairs = compared(&class, x).zip(compared(&class, y));
                return self.compare_in_order(op, &Vec::from_iter(pairs), [left, right]).map(Some);
            }
            _ if a.is_dataclass() || b.is_dataclass() => match is_equality {
                true => Truth::Known(false),
                false => {
                    refuse!("`{}` is not defined for {a} and {b}", op.as_str(); "define `{own}`")
                }
            },
            _ if let (Object::Tuple(x), Object::Tuple(y)) = (a, b)
                && x.len() == y.len()
                && x.kind().with(y.kind()) != Kind::Other =>
            {
                return self
                    .compare_in_order(op, &Vec::from_iter(x.iter().zip(y.iter())), [left, right])
                    .map(Some);
            }
            _ => return Ok(None),
        };
        negated_if(self, op == CmpOp::NotEq, same)
    }

    /// As tuples are compared: the first pair that differs decides.
    fn compare_in_order(
        &mut self,
        op: CmpOp,
        pairs: &[(&Object, &Object)],
        sides: [&Argument; 2],
    ) -> Result<Object> {
        let mut outcome = Truth::Known(matches!(op, CmpOp::Eq | CmpOp::LtE | CmpOp::GtE));
        for &(a, b) in pairs.iter().rev() {
            let same = self.same_part([a, b], sides)?;
            let otherwise = match op {
                CmpOp::Eq | CmpOp::NotEq => Truth::Known(op == CmpOp::NotEq),
                _ if same == Truth::Known(true) => continue,
                _ => self.holds(op, a, b)?,
            };
            outcome = match (same, otherwise) {
                (Truth::Known(true), _) => outcome,
                (Truth::Known(false), otherwise) => otherwise,
                (Truth::Runtime(same), otherwise) => {
                    let [a, b] =
                        [outcome, otherwise].map(|it| self.alone(Object::from(it).number()?));
                    Truth::Runtime(self.b.select(same, a?, b?)?)
                }
            };
        }
        Ok(outcome.into())
    }
}

fn compared<'r>(class: &'r Class, fields: &'r Sequence) -> impl Iterator<Item = &'r Object> {
    fields
        .iter()
        .zip(&class.fields)
        .filter(|(_, field)| !field.options.skips_compare)
        .map(|it| it.0)
}
