//! The patterns of `match`.

use oven_dialect::builder::DType;
use ruff_python_ast::name::Name;
use ruff_python_ast::{BoolOp, CmpOp, MatchCase, Pattern, PatternMatchClass, Singleton};

use super::Frame;
use super::iterables::is_array;
use super::operators::Truth;
use super::records::is_instance;
use crate::compound::Form;
use crate::constant::Constant;
use crate::fault::{Result, refuse};
use crate::object::Object;
use crate::sequence::{Kind, Sequence};
use crate::typing::own_type;

type Captures = Vec<(Name, Object)>;

impl Frame<'_, '_> {
    /// Whether a `case` is taken. Its names are bound where the pattern matches, before the guard.
    pub(super) fn case_test(&mut self, case: &MatchCase, subject: &Object) -> Result<Truth> {
        let mut captures = Captures::new();
        let matches = self.matches(&case.pattern, subject, &mut captures)?;
        if captures.is_empty() && case.guard.is_none() {
            return Ok(matches);
        }
        let outcome = self.short_circuit(BoolOp::And, 2, |frame, index| {
            if index == 0 {
                return Ok(matches.into());
            }
            for (name, mut object) in captures.drain(..) {
                frame.keep(&mut object, |_| false);
                frame.bind(&name, object);
            }
            case.guard
                .as_ref()
                .map_or(Ok(Truth::Known(true)), |it| frame.condition(it))
                .map(Object::from)
        })?;
        self.truth(&outcome)
    }

    fn matches(
        &mut self,
        pattern: &Pattern,
        subject: &Object,
        captures: &mut Captures,
    ) -> Result<Truth> {
        self.located(pattern, |frame| match pattern {
            Pattern::MatchValue(value) => {
                let value = frame.expression(&value.value)?;
                let is_text = matches!(value, Object::Constant(Constant::Str(_)));
                match is_text && subject.as_number().is_some() {
                    true => Ok(Truth::Known(false)),
                    false => frame.holds(CmpOp::Eq, subject, &value),
                }
            }
            Pattern::MatchSingleton(single) => {
                let is_bool = subject.as_number().is_some_and(|it| own_type(it) == DType::Bool.into());
                match single.value {
                    Singleton::None => frame.holds(CmpOp::Is, subject, &Object::NONE),
                    Singleton::True if is_bool => frame.truth(subject),
                    Singleton::False if is_bool => frame.negation(frame.truth(subject)?),
                    _ => Ok(Truth::Known(false)),
                }
            }
            Pattern::MatchAs(named) => {
                let inner = named.pattern.as_ref().map(|inner| frame.matches(inner, subject, captures));
                captures.extend(named.name.as_ref().map(|name| (name.id.clone(), subject.clone())));
                inner.unwrap_or(Ok(Truth::Known(true)))
            }
            Pattern::MatchOr(choice) => frame.matches_any(&choice.patterns, subject, captures),
            Pattern::MatchSequence(row) => frame.matches_items(&row.patterns, subject, captures),
            Pattern::MatchClass(class) => frame.matches_class(class, subject, captures),
            _ => refuse!("a kernel cannot use this kind of pattern"; "test it in a guard, as in `case x if ...`"),
        })
    }

    fn matches_class(
        &mut self,
        pattern: &PatternMatchClass,
        subject: &Object,
        captures: &mut Captures,
    ) -> Result<Truth> {
        let kind = self.expression(&pattern.cls)?;
        if !is_instance(subject, &kind)? {
            return Ok(Truth::Known(false));
        }
        let (patterns, keywords) = (&pattern.arguments.patterns, &pattern.arguments.keywords);
        let mut parts = vec![subject.clone()];
        if let Object::Class(class) = &kind {
            if class.defines("__match_args__") {
                refuse!("a kernel cannot match {class}, which sets `__match_args__`");
            }
            let fields = class
                .fields
                .iter()
                .filter(|it| !it.options.is_keyword_only && !it.options.skips_init);
            parts = fields
                .map(|it| self.attribute(subject.clone(), &it.name))
                .collect::<Result<_>>()?;
        }
        if patterns.len() > parts.len() {
            refuse!("{kind} takes at most {} patterns by position", parts.len());
        }
        let mut tests = Vec::new();
        for (inner, part) in patterns.iter().zip(&parts) {
            tests.push(self.matches(inner, part, captures)?);
        }
        for keyword in keywords {
            let part = self.attribute(subject.clone(), &keyword.attr.id)?;
            tests.push(self.matches(&keyword.pattern, &part, captures)?);
        }
        self.decided_by(false, tests.into_iter().map(Ok))
    }

    fn matches_any(
        &mut self,
        patterns: &[Pattern],
        subject: &Object,
        captures: &mut Captures,
    ) -> Result<Truth> {
        let mut candidates = Vec::new();
        for pattern in patterns {
            let mut own = Captures::new();
            let truth = self.matches(pattern, subject, &mut own)?;
            own.sort_by(|a, b| a.0.cmp(&b.0));
            candidates.extend((truth != Truth::Known(false)).then_some((truth, own)));
            if truth == Truth::Known(true) {
                break;
            }
        }
        // The first alternative that matches gives the names their values.
        let mut chosen = candidates.last().map_or_else(Captures::new, |last| last.1.clone());
        for (truth, own) in candidates.iter().rev().skip(1) {
            if !own.iter().map(|it| &it.0).eq(chosen.iter().map(|it| &it.0)) {
                refuse!("the alternatives of a pattern must bind the same names");
            }
            for ((_, later), (_, earlier)) in chosen.iter_mut().zip(own) {
                *later = self.either(*truth, &[], |_, is_first| {
                    Ok(if is_first { earlier } else { &*later }.clone())
                })?;
            }
        }
        captures.extend(chosen);
        self.decided_by(true, candidates.iter().map(|it| Ok(it.0)))
    }

    fn matches_items(
        &mut self,
        patterns: &[Pattern],
        subject: &Object,
        captures: &mut Captures,
    ) -> Result<Truth> {
        let items = match subject {
            Object::Foreign(..) => return Err(subject.is_not("a tuple")),
            Object::Value(row) if !row.ty().is_numeric() && !is_array(subject) => {
                self.listed(subject)?
            }
            _ if subject.as_sequence().is_some() || subject.form() == Some(Form::Range) => {
                self.listed(subject)?
            }
            _ => return Ok(Truth::Known(false)),
        };
        let star = patterns.iter().position(Pattern::is_match_star);
        let Some(items) = around_star(items, patterns.len(), star) else {
            return Ok(Truth::Known(false));
        };
        let mut tests = Vec::new();
        for (pattern, item) in patterns.iter().zip(items) {
            match pattern {
                Pattern::MatchStar(rest) => {
                    captures.extend(rest.name.as_ref().map(|it| (it.id.clone(), item)))
                }
                _ => tests.push(self.matches(pattern, &item, captures)?),
            }
            if tests.last() == Some(&Truth::Known(false)) {
                break;
            }
        }
        self.decided_by(false, tests.into_iter().map(Ok))
    }
}

/// One object for each of so many targets, with a list for the starred one, if their numbers agree.
pub(super) fn around_star(
    mut items: Vec<Object>,
    targets: usize,
    star: Option<usize>,
) -> Option<Vec<Object>> {
    if let Some(star) = star {
        let taken = (items.len() + 1).checked_sub(targets)?;
        let rest = Sequence::new(Kind::List, items.drain(star..star + taken));
        items.insert(star, rest.into());
    }
    (items.len() == targets).then_some(items)
}
