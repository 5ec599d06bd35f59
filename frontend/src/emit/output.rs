//! `print`, `assert`, and the f-strings that may stand in them.

use oven_dialect::builder::{DType, Operand, Value};
use ruff_python_ast::{
    self as ast, ConversionFlag, Expr, FStringPart, InterpolatedStringElement as Element,
    StmtAssert,
};
use ruff_text_size::Ranged;

use super::Frame;
use super::operators::Truth;
use crate::constant::Constant;
use crate::fault::{Fault, Result, refuse};
use crate::format_spec::conversion;
use crate::object::Object;
use crate::sequence::Kind;

/// A format for the builder's `print`, and its values.
#[derive(Clone, Default)]
struct Text {
    format: String,
    values: Vec<Value>,
}

impl Text {
    fn push(&mut self, text: &str) {
        self.format += &text.replace('%', "%%");
    }

    /// The text itself, if it is known at compile time.
    fn fixed(&self) -> Option<String> {
        self.values.is_empty().then(|| self.format.replace("%%", "%"))
    }

    fn append(&mut self, other: &Self) {
        self.format += &other.format;
        self.values.extend(&other.values);
    }
}

impl Frame<'_, '_> {
    pub(super) fn print(&mut self, arguments: &ast::Arguments) -> Result<()> {
        let mut items = Vec::new();
        for argument in &arguments.args {
            if argument.is_starred_expr() {
                let objects = self.unpack_starred(argument)?;
                items.extend(
                    objects.iter().map(|it| self.shown(it, "")).collect::<Result<Vec<_>>>()?,
                );
            } else {
                items.push(self.text_of(argument)?);
            }
        }
        let [mut separator, mut end] =
            [" ", "\n"].map(|text| Text { format: text.into(), values: Vec::new() });
        for keyword in &arguments.keywords {
            let is_default = keyword.value.is_none_literal_expr();
            match keyword.arg.as_deref() {
                Some("sep" | "end") if is_default => {}
                Some("sep") => separator = self.text_of(&keyword.value)?,
                Some("end") => end = self.text_of(&keyword.value)?,
                Some("flush") => _ = self.expression(&keyword.value)?,
                _ => {
                    return Err(Fault::new(
                        "in a kernel, `print` takes only `sep`, `end` and `flush`",
                    )
                    .at(self.span(keyword)));
                }
            }
        }
        let mut line = Text::default();
        for (position, item) in items.iter().enumerate() {
            if position > 0 {
                line.append(&separator);
            }
            line.append(item);
        }
        line.append(&end);
        self.charge_bytes(line.format.len());
        Ok(self.b.print(&line.format, &line.values)?)
    }

    pub(super) fn assertion(&mut self, statement: &StmtAssert) -> Result<()> {
        let b = self.b;
        let holds = match self.condition(&statement.test)? {
            Truth::Known(true) => return Ok(()),
            // `assert False` marks a place that no thread should reach.
            Truth::Known(false) if statement.test.is_literal_expr() => {
                b.constant(DType::Bool, false)?
            }
            Truth::Known(false) => {
                let message = statement.msg.as_ref().and_then(|it| self.text_of(it).ok()?.fixed());
                let message = message.map(|text| format!(": {text}")).unwrap_or_default();
                refuse!("this assertion is false at compile time{message}")
            }
            Truth::Runtime(holds) => holds,
        };
        let source = self.session.files.get(self.file).text_at(statement.test.range());
        let source = source.split_whitespace().collect::<Vec<_>>().join(" ");
        let Some(message) = &statement.msg else { return Ok(b.assert(holds, &source)?) };

        // As in Python, the message is evaluated only on failure.
        let mut text = Ok(Text::default());
        b.if_then(b.not(holds)?, || {
            text = self.text_of(message);
            match &text {
                Ok(text) if text.fixed().is_none() => {
                    b.print(&format!("{}\n", text.format), &text.values)
                }
                _ => Ok(()),
            }
        })?;
        Ok(b.assert(holds, &text?.fixed().unwrap_or(source))?)
    }

    fn text_of(&mut self, expression: &Expr) -> Result<Text> {
        let Expr::FString(string) = expression else {
            return self.argument(expression)?.apply(|object| self.shown(object, ""));
        };
        let mut text = Text::default();
        for part in &string.value {
            match part {
                FStringPart::Literal(literal) => text.push(literal),
                FStringPart::FString(string) => text.append(&self.interpolated(&string.elements)?),
            }
        }
        Ok(text)
    }

    fn interpolated(&mut self, elements: &[Element]) -> Result<Text> {
        let mut text = Text::default();
        for element in elements {
            match element {
                Element::Literal(literal) => text.push(literal),
                Element::Interpolation(field) => {
                    text.push(field.debug_text.as_ref().map_or("", |debug| debug.as_str()));
                    text.append(&self.located(field, |frame| frame.field(field))?);
                }
            }
        }
        Ok(text)
    }

    fn field(&mut self, field: &ast::InterpolatedElement) -> Result<Text> {
        let object = self.expression(&field.expression)?;
        let spec = field.format_spec.as_ref().map(|spec| self.interpolated(&spec.elements));
        let Some(spec) = spec.transpose()?.unwrap_or_default().fixed() else {
            refuse!("a format must be known at compile time");
        };
        let is_repr = match field.conversion {
            ConversionFlag::None => field.debug_text.is_some() && spec.is_empty(),
            _ if !spec.is_empty() => refuse!("a kernel cannot use both `!` and a format"),
            conversion => conversion != ConversionFlag::Str,
        };
        if is_repr { self.represented(&object) } else { self.shown(&object, &spec) }
    }

    fn represented(&self, object: &Object) -> Result<Text> {
        if let Object::Constant(Constant::Str(_)) = object {
            refuse!("a kernel cannot show a string in quotes"; "write the quotes in the text");
        }
        self.shown(object, "")
    }

    fn shown_complex(&self, number: &Object, spec: &str) -> Result<Text> {
        let ([re, im], mut text) = (number.complex_parts(), Text::default());
        if let (Some(re), Some(im), "") = (re.as_constant(), im.as_constant(), spec) {
            let [real, imaginary] =
                [re, im].map(|it| it.as_python_shows_it().trim_end_matches(".0").to_owned());
            let sign = if imaginary.starts_with('-') { "" } else { "+" };
            text.push(&if real == "0" {
                format!("{imaginary}j")
            } else {
                format!("({real}{sign}{imaginary}j)")
            });
            return Ok(text);
        }
        if !(spec.is_empty()
            || spec.starts_with(|first: char| first == '.' || first.is_alphabetic()))
        {
            refuse!("the format of a complex number can have only a precision and a letter");
        }
        let [open, close] = if spec.is_empty() { ["(", "j)"] } else { ["", "j"] };
        text.push(open);
        text.append(&self.shown(&re, spec)?);
        text.append(&self.shown(&im, &format!("+{spec}"))?);
        text.push(close);
        Ok(text)
    }

    fn shown(&self, object: &Object, spec: &str) -> Result<Text> {
        let mut text = Text::default();
        self.charge_items(object.items().len());
        match object {
            Object::Constant(constant) if spec.is_empty() => {
                text.push(&constant.as_python_shows_it())
            }
            Object::Constant(Constant::Str(_)) => {
                refuse!("a kernel cannot format a string"; "pad it in the text")
            }
            _ if let Some(ty) = object.as_type().filter(|_| spec.is_empty()) => {
                text.push(&ty.to_string())
            }
            _ if object.is_complex() => return self.shown_complex(object, spec),
            _ if let Some((class, fields)) = object.as_record().filter(|_| spec.is_empty()) => {
                if let Some(method) =
                    ["__repr__", "__str__", "__format__"].iter().find(|it| class.defines(it))
                {
                    refuse!("a kernel cannot call the `{method}` of {class}"; "print its fields");
                }
                let shown =
                    class.fields.iter().zip(fields.iter()).filter(|it| !it.0.options.skips_repr);
                let named = shown.map(|(field, value)| {
                    let mut text = Text::default();
                    text.push(&format!("{}=", field.name));
                    text.append(&self.represented(value)?);
                    Ok(text)
                });
                return listed([&format!("{}(", class.name), ")"], named);
            }
            Object::Tuple(items) if spec.is_empty() => {
                let close = if items.len() == 1 { ",)" } else { ")" };
                let ends = if items.kind() == Kind::List { ["[", "]"] } else { ["(", close] };
                return listed(ends, items.iter().map(|item| self.represented(item)));
            }
            Object::Value(vector) if vector.ty().lanes().is_some() => {
                return listed(
                    ["[", "]"],
                    self.iterate(object)?.iter().map(|lane| self.shown(lane, spec)),
                );
            }
            _ => {
                let value = match object.number()? {
                    Operand::Literal(number) if number.default_dtype().is_float() => {
                        self.b.constant(DType::F64, number)?
                    }
                    number => self.alone(number)?,
                };
                let (format, dtype) = conversion(spec, value.dtype())?;
                text = Text { format, values: vec![self.b.convert(value, dtype)?] };
            }
        }
        Ok(text)
    }
}

fn listed([open, close]: [&str; 2], items: impl Iterator<Item = Result<Text>>) -> Result<Text> {
    let mut text = Text::default();
    text.push(open);
    for (position, item) in items.enumerate() {
        text.push(if position == 0 { "" } else { ", " });
        text.append(&item?);
    }
    text.push(close);
    Ok(text)
}
