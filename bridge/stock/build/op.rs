//! The type, the builder and the accessors of one op.

use crate::attribute::Kind;
use crate::records::{Record, camel_case, snake_case};

pub struct Op<'r> {
    record: Record<'r>,
    pub dialect: &'r str,
    /// Its class in C++, without the dialect and `Op`.
    pub name: String,
    operands: Vec<(&'r str, Record<'r>)>,
    attributes: Vec<(&'r str, Record<'r>)>,
    results: Vec<(&'r str, Record<'r>)>,
}

fn is_variable(value: Record<'_>) -> bool {
    value.is("Variadic") || value.is("Optional") || value.is("VariadicSuccessor")
}

fn is_required(attribute: Record<'_>) -> bool {
    attribute.fields["isOptional"] == 0 && attribute.text("defaultValue").is_empty()
}

impl<'r> Op<'r> {
    pub fn of(record: Record<'r>) -> Self {
        let dialect = record.record("opDialect").map_or("", |dialect| dialect.text("name"));
        let class = record.text("!name");
        let class = camel_case(class.split_once('_').map_or(class, |(_, class)| class));
        let prefixes = [dialect.to_uppercase(), camel_case(dialect)];
        let class = class.trim_end_matches("Op");
        let short = prefixes.iter().find_map(|prefix| class.strip_prefix(prefix));
        let of_class = |class| record.dag("arguments").filter(|(_, it)| it.is(class)).collect();
        Self {
            name: short.filter(|short| !short.is_empty()).unwrap_or(class).into(),
            operands: of_class("TypeConstraint"),
            attributes: of_class("AttrConstraint"),
            results: record.dag("results").collect(),
            record,
            dialect,
        }
    }

    fn has_trait(&self, name: &str) -> bool {
        self.record.list("traits").any(|own| own.text("!name") == name)
    }

    fn keeps_type(&self) -> bool {
        self.has_trait("SameOperandsAndResultType")
            && self.results.len() == 1
            && !self.operands.iter().any(|&(_, operand)| is_variable(operand))
    }

    /// The enums that its attributes use, by name.
    pub fn enums(&self) -> impl Iterator<Item = (String, String)> {
        let kinds = self.attributes.iter().map(|&(_, attribute)| Kind::of(attribute));
        kinds.filter_map(|kind| Some((kind.input, kind.definition?)))
    }

    /// A method of `Stock` such as `addi`, for an op of `arith` or `math` that keeps its type.
    pub fn shorthand(&self) -> Option<String> {
        let (Self { dialect, name, .. }, method) = (self, self.record.text("opName"));
        let list =
            |suffix| String::from_iter(self.operands.iter().map(|it| it.0.to_owned() + suffix));
        let (parameters, arguments) = (list(": Value<'a>,"), list(","));
        (matches!(*dialect, "arith" | "math") && self.keeps_type()).then_some(format!(
            "/// `{dialect}.{method}`
            fn {method}(self, {parameters}) -> Value<'a> {{
                {dialect}::{name}::build(self.builder(), {arguments}).result()
            }}\n"
        ))
    }

    pub fn definition(&self) -> String {
        let Self { dialect, name, record, .. } = self;
        let (full, build) = (format!("{dialect}.{}", record.text("opName")), self.builder());
        let mut methods =
            accessors(&self.operands, "operand") + &accessors(&self.results, "result");
        for (index, (region, _)) in record.dag("regions").enumerate() {
            let body = format!("self.op.regions()[{index}]");
            methods += &method(&snake_case(region), "", "Region<'a>", &body);
        }
        for &(field, attribute) in &self.attributes {
            let (Kind { input, encode, output, decode, .. }, own) =
                (Kind::of(attribute), snake_case(field));
            let read = format!("self.op.attribute({field:?})");
            let write = |value| {
                format!(
                    "let c = self.op.context(); self.op.set_attribute({field:?}, {value}); self"
                )
            };
            let setter = format!("with_{own}");
            methods += &if attribute.text("storageType") == "::mlir::UnitAttr" {
                method(&own, "", "bool", &format!("{read}.is_some()"))
                    + &method(&setter, "", "Self", &write("c.unit()"))
            } else {
                method(
                    &own,
                    "",
                    &format!("Option<{output}>"),
                    &format!("{read}.and_then({decode})"),
                ) + &method(&setter, &format!("value: {input}"), "Self", &write(&encode))
            };
        }
        format!("typed_op!({name}, {full:?}); impl<'a> {name}<'a> {{ {build} {methods} }}\n")
    }

    /// It takes the operands and the required attributes in MLIR's order, then the result types and
    /// the successors.
    fn builder(&self) -> String {
        let (mut parameters, mut steps, mut sizes) = (String::new(), String::new(), String::new());
        let mut take = |name: &str, ty: &str| parameters += &format!("{name}: {ty},");
        let list = |name: String, record, ty: &str, step: &str, steps: &mut String| {
            let (ty, items) = match is_variable(record) {
                true => (format!("impl IntoIterator<Item = {ty}<'a>>"), name.clone()),
                false => (format!("{ty}<'a>"), format!("[{name}]")),
            };
            *steps += &format!("let all = Vec::from_iter({items}); let {name} = all.len() as i32;");
            *steps += &format!("let op = op.{step}(all);");
            (name, ty)
        };
        let groups = self.operands.iter().map(|(_, operand)| operand.text("segmentAttrName"));
        let groups: Vec<_> = groups.collect();
        for (index, (field, record)) in self.record.dag("arguments").enumerate() {
            let name =
                if field.is_empty() { format!("operand_{index}") } else { snake_case(field) + "_" };
            if record.is("VariadicOfVariadic") {
                sizes += "0,";
            } else if record.is("TypeConstraint") {
                let (name, ty) = list(name, record, "Value", "operands", &mut steps);
                sizes += &format!("{name},");
                take(&name, &ty);
            } else if groups.contains(&field) {
                steps += &format!("let op = op.attribute({field:?}, c.i32_array(&[]));");
            } else if record.is("AttrConstraint") && is_required(record) {
                let Kind { input, encode, .. } = Kind::of(record);
                steps += &format!(
                    "let value = {name}; let op = op.attributes([({field:?}, {encode})]);"
                );
                take(&name, &input);
            }
        }
        if self.has_trait("AttrSizedOperandSegments") {
            steps += &format!(
                "let op = op.attribute(\"operandSegmentSizes\", c.i32_array(&[{sizes}]));"
            );
        }
        let results = self.results.iter().map(|it| (it.1, "Type", "results"));
        let successors = self.record.dag("successors").map(|it| (it.1, "Block", "successors"));
        let rest = results.filter(|_| !self.keeps_type()).chain(successors);
        for (index, (record, ty, step)) in rest.enumerate() {
            let (name, ty) = list(format!("{step}_{index}"), record, ty, step, &mut steps);
            take(&name, &ty);
        }
        if self.keeps_type() {
            steps.insert_str(
                0,
                &format!("let op = op.results([{}_.ty()]);", snake_case(self.operands[0].0)),
            );
        }
        let (name, regions) = (&self.name, self.record.dag("regions").count());
        format!(
            "/// Inserts the op. Its regions have no blocks yet.
            #[inline] pub fn build(b: Builder<'a>, {parameters}) -> Self {{
                let (c, op) = (b.context(), b.op({name})); {steps}
                Self {{ op: op.regions({regions}).build() }}
            }}\n"
        )
    }
}

fn method(name: &str, parameter: &str, result: &str, body: &str) -> String {
    format!("/// `{name}`\n#[inline] pub fn r#{name}(self, {parameter}) -> {result} {{ {body} }}\n")
}

/// An op's only result is `result`, whatever MLIR calls it.
fn accessors(values: &[(&str, Record<'_>)], role: &str) -> String {
    let variable: Vec<_> = values.iter().map(|&(_, value)| is_variable(value)).collect();
    let accessor = |(index, &(name, value)): (usize, &(&str, Record<'_>))| {
        let name =
            if role == "result" && variable == [false] { role.into() } else { snake_case(name) };
        let group = format!(
            "group(self.op, self.op.{role}s(), \"{role}SegmentSizes\", &{variable:?}, {index})"
        );
        let (ty, body) = match () {
            _ if name.is_empty() => return None,
            _ if value.is("Variadic") => ("Vec<Value<'a>>", group),
            _ if value.is("Optional") => ("Option<Value<'a>>", group + ".pop()"),
            _ if variable[..index].contains(&true) => ("Value<'a>", group + "[0]"),
            _ => ("Value<'a>", format!("self.op.{role}({index})")),
        };
        Some(method(&name, "", ty, &body))
    };
    values.iter().enumerate().filter_map(accessor).collect()
}
