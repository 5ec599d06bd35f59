//! Writes the reference page of a dialect from its declarations.

use std::fmt::{self, Display, Formatter};

use super::{
    Arity, DialectDefinition, Directive, Effect, EffectKind, OpDefinition, PassDefinition,
    Placement, SubjectKind, ValueField,
};

/// The dialect's reference, in Markdown.
impl Display for DialectDefinition {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "# The `{}` dialect\n\n{}\n\n## Types", self.name, self.doc.trim())?;
        for ty in self.types {
            writeln!(f, "\n### `!{}.{}`\n\n{}", ty.dialect, ty.mnemonic, ty.doc.trim())?;
        }
        writeln!(f, "\n## Attributes\n\n| Name | On | Meaning |\n|---|---|---|")?;
        for attribute in self.attributes {
            let on = match attribute.placement {
                Placement::Op => "an op",
                Placement::Argument => "an argument",
            };
            writeln!(f, "| `{}` | {on} | {} |", attribute.name, attribute.doc)?;
        }
        writeln!(f, "\n## Ops")?;
        self.all_ops().try_for_each(|op| write!(f, "\n{op}"))
    }
}

/// The op's entry in the reference.
impl Display for OpDefinition {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "### `{}`\n", self.name)?;
        for line in self.doc.lines() {
            writeln!(f, "{}", line.strip_prefix(' ').unwrap_or(line))?;
        }
        let grammar: Vec<_> =
            self.syntax.iter().map(|&directive| self.grammar(directive)).collect();
        writeln!(f, "\n- Syntax: `{} {}`", self.name, grammar.join(" "))?;
        for (role, fields) in [("Operand", self.operands), ("Result", self.results)] {
            for field in fields {
                writeln!(f, "- {role} `{}`: {}", value_grammar(field), field.summary)?;
            }
        }
        for field in self.attributes {
            let optional = if (field.accepts)(None) { "?" } else { "" };
            writeln!(f, "- Attribute `{}{optional}`: {}", field.name, field.summary)?;
        }
        for region in self.regions {
            writeln!(f, "- Region `{}`", region.name)?;
            for field in region.arguments {
                writeln!(f, "  - Argument `{}`: {}", value_grammar(field), field.summary)?;
            }
        }
        let traits: Vec<_> = self.traits.iter().map(|name| format!("{name:?}")).collect();
        for (role, names) in [
            ("Successors", self.successors.join("`, `")),
            ("Traits", traits.join("`, `")),
            ("Parents", self.parents.join("`, `")),
        ] {
            if !names.is_empty() {
                writeln!(f, "- {role}: `{names}`")?;
            }
        }
        let effects: Vec<_> = self.effects.iter().map(|&effect| self.describe(effect)).collect();
        let effects = if effects.is_empty() { "none".into() } else { effects.join(", ") };
        writeln!(f, "- Effects: {effects}")
    }
}

/// The pass's entry in the reference.
impl Display for PassDefinition {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "### `--{}`\n\n{}.", self.name, self.summary)?;
        if !self.options.is_empty() {
            writeln!(f)?;
        }
        self.options
            .iter()
            .try_for_each(|option| writeln!(f, "- `{}`: {}", option.name, option.help))
    }
}

fn value_grammar(field: &ValueField) -> String {
    let suffix = match field.arity {
        Arity::One => "",
        Arity::Optional => "?",
        Arity::Many => "...",
    };
    format!("%{}{suffix}", field.name)
}

impl OpDefinition {
    fn grammar(&self, directive: Directive) -> String {
        match directive {
            Directive::Token(text) | Directive::Keyword(text) | Directive::Attribute(text) => {
                text.into()
            }
            Directive::OptionalString(name) => format!("\"{name}\"?"),
            Directive::Operands => {
                self.operands.iter().map(value_grammar).collect::<Vec<_>>().join(", ")
            }
            Directive::Region => "region".into(),
            Directive::Successor => "^block".into(),
            Directive::TypedOperands => {
                format!("attr-dict {} : types", self.grammar(Directive::Operands))
            }
            Directive::Attributes => "attr-dict".into(),
            Directive::Signature if self.results.is_empty() => "attr-dict : (types)".into(),
            Directive::Signature => "attr-dict : (types) -> type".into(),
            Directive::ResultType | Directive::SameType => "attr-dict : type".into(),
            Directive::Custom(custom) => custom.grammar.into(),
        }
    }

    fn describe(&self, Effect { kind, on }: Effect) -> String {
        let verb = match kind {
            EffectKind::Allocate => "allocates",
            EffectKind::Read => "reads",
            _ => "writes",
        };
        match on.kind {
            SubjectKind::Operand => format!("{verb} `%{}`", self.operands[on.index].name),
            SubjectKind::Result => format!("{verb} `%{}`", self.results[on.index].name),
            _ => format!("{verb} any memory"),
        }
    }
}
