use super::{OpDefinition, TypeDefinition, Verdict};
use crate::ffi::contain_panic;
use crate::ffi::dialect::AttributeSite;
use crate::ir::{Attribute, Op};

/// A dialect.
pub struct DialectDefinition {
    /// Its namespace.
    pub name: &'static str,
    /// The opening of its reference page, in Markdown.
    pub doc: &'static str,
    /// The dialects that are loaded with it. Its passes may create their ops.
    pub dependencies: &'static [&'static str],
    /// The dependency that makes an op of a constant that a folder returned.
    pub constants: &'static str,
    /// Its ops, in groups.
    pub ops: &'static [&'static [&'static OpDefinition]],
    /// Its types.
    pub types: &'static [&'static TypeDefinition],
    /// The attributes with its prefix that ops of other dialects may carry.
    pub attributes: &'static [&'static AttributeDefinition],
}

/// An attribute such as `dialect.name`, on an op of another dialect or on a function's argument.
pub struct AttributeDefinition {
    /// Its name, with the dialect's prefix.
    pub name: &'static str,
    /// What it means, in Markdown.
    pub doc: &'static str,
    /// Where it may stand.
    pub placement: Placement,
    /// Checks its value and its owner.
    pub verify: for<'a> fn(AttributeOwner<'a>, Attribute<'a>) -> Verdict,
}

/// Where an attribute may stand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Placement {
    /// On an op.
    Op,
    /// On an argument of a function.
    Argument,
}

/// What an attribute stands on.
#[derive(Clone, Copy)]
pub struct AttributeOwner<'a> {
    /// The op, or the function of the argument.
    pub op: Op<'a>,
    /// The position of the argument; 0 for an attribute on an op.
    pub argument: usize,
}

impl DialectDefinition {
    /// All its ops.
    pub fn all_ops(&self) -> impl Iterator<Item = &'static OpDefinition> {
        self.ops.iter().copied().flatten().copied()
    }

    fn verify_attribute<'a>(
        &self,
        owner: AttributeOwner<'a>,
        site: AttributeSite,
        name: &str,
        value: Attribute<'a>,
    ) -> Verdict {
        let Some(definition) = self.attributes.iter().find(|known| known.name == name) else {
            let known: Vec<_> = self.attributes.iter().map(|known| known.name).collect();
            return Err(format!("is unknown; the dialect has {}", known.join(", ")));
        };
        match (definition.placement, site) {
            (Placement::Op, AttributeSite::Op) | (Placement::Argument, AttributeSite::Argument) => {
                (definition.verify)(owner, value)
            }
            (Placement::Op, _) => Err("belongs on an op, not on an argument or a result".into()),
            (Placement::Argument, _) => Err("belongs on an argument of a function".into()),
        }
    }
}

/// Called from C++, with indices below the counts.
impl DialectDefinition {
    pub(crate) fn name(&self) -> &'static str {
        self.name
    }

    pub(crate) fn constants(&self) -> &'static str {
        self.constants
    }

    pub(crate) fn dependencies(&self) -> &'static [&'static str] {
        self.dependencies
    }

    pub(crate) fn op_count(&self) -> usize {
        self.all_ops().count()
    }

    pub(crate) fn op_at(&self, index: usize) -> &'static OpDefinition {
        self.all_ops().nth(index).expect("the index is below the count")
    }

    pub(crate) fn type_count(&self) -> usize {
        self.types.len()
    }

    pub(crate) fn type_at(&self, index: usize) -> &'static TypeDefinition {
        self.types[index]
    }

    pub(crate) fn verify_attribute_hook<'a>(
        &self,
        op: Op<'a>,
        site: AttributeSite,
        argument: usize,
        name: &str,
        value: Attribute<'a>,
    ) -> bool {
        let owner = AttributeOwner { op, argument };
        contain_panic(|| self.verify_attribute(owner, site, name, value))
            .flatten()
            .map_err(|fault| op.error(format_args!("attribute '{name}' {fault}")))
            .is_ok()
    }
}
