//! The attributes that describe a kernel and its parameters.

use oven_abi::limits::check_block_shape;
use oven_bridge::define::{AttributeDefinition, AttributeOwner, Placement, Verdict};
use oven_bridge::ensure;
use oven_bridge::ir::{Attribute, Type};
use oven_stock::func;

use crate::memref_type;
use crate::{Function, element_bytes, ops};

/// Every one.
pub static ALL: &[&AttributeDefinition] = &[
    &KERNEL, &DEVICE, &BLOCK, &RESTRICT, &UNCHECKED, &UNALIGNED, &NAME, &ELEMENT, &UNSIGNED,
    &MEMREF, &STAGES,
];

/// `oven.kernel`
pub static KERNEL: AttributeDefinition = AttributeDefinition {
    name: "oven.kernel",
    doc: "The function is a kernel. It is public, has a body and has no results.",
    placement: Placement::Op,
    verify: |owner, value| {
        let function = exported_function(owner, value)?;
        ensure!(function.result_types().is_empty(), "needs a function without results");
        Ok(())
    },
};

/// `oven.device`
pub static DEVICE: AttributeDefinition = AttributeDefinition {
    name: "oven.device",
    doc: "The function is compiled for the device and exported, even if no kernel calls it.",
    placement: Placement::Op,
    verify: |owner, value| {
        let function = exported_function(owner, value)?;
        ensure!(!function.is_marked_kernel(), "cannot be on a kernel");
        Ok(())
    },
};

/// `oven.block`
pub static BLOCK: AttributeDefinition = AttributeDefinition {
    name: "oven.block",
    doc: "`array<i32: X, Y, Z>`: the kernel is launched with blocks of this shape only. \
          A block has at most 1,024 threads, and at most 64 in z.",
    placement: Placement::Op,
    verify: |owner, value| {
        on_kernel(owner)?;
        let Some(&[x, y, z]) = value.as_i32_array().as_deref() else {
            return Err(format!("must be array<i32: X, Y, Z>, not {value}"));
        };
        check_block_shape([x, y, z].map(i64::from))
    },
};

/// `oven.restrict`
pub static RESTRICT: AttributeDefinition = AttributeDefinition {
    name: "oven.restrict",
    doc: "The kernel's pointer arguments do not overlap. A read after a barrier still sees what \
          the block's other threads wrote before it.",
    placement: Placement::Op,
    verify: |owner, value| without_value(value).and(on_kernel(owner)),
};

/// `oven.unchecked`
pub static UNCHECKED: AttributeDefinition = AttributeDefinition {
    name: "oven.unchecked",
    doc: "The CPU target does not test this access, or any of this kernel's, against its bounds.",
    placement: Placement::Op,
    verify: |owner, value| match owner.op.name() {
        ops::Load | ops::Store | ops::VLoad | ops::VStore => without_value(value),
        _ => without_value(value).and(on_kernel(owner)),
    },
};

/// `oven.unaligned`
pub static UNALIGNED: AttributeDefinition = AttributeDefinition {
    name: "oven.unaligned",
    doc: "This `oven.vload` or `oven.vstore` needs only the alignment of one element.",
    placement: Placement::Op,
    verify: |owner, value| {
        let limit =
            owner.op.cast().map(ops::VLoad::limit).or(owner.op.cast().map(ops::VStore::limit));
        ensure!(limit == Some(None), "belongs on a vector access without a limit");
        without_value(value)
    },
};

/// The most that [`STAGES`] may ask for.
pub const MAX_STAGES: u32 = 8;

/// `oven.stages`
pub static STAGES: AttributeDefinition = AttributeDefinition {
    name: "oven.stages",
    doc: "An integer from 1 to 8: this `scf.for` may keep the tiles that so many iterations load for \
          products in shared memory, even beyond the limit of static arrays.",
    placement: Placement::Op,
    verify: |owner, value| {
        ensure!(owner.op.is::<oven_stock::scf::For>(), "belongs on an scf.for");
        let is_count = value.as_integer().is_some_and(|it| (1..=MAX_STAGES.into()).contains(&it));
        ensure!(is_count, "must be an integer from 1 to {MAX_STAGES}, not {value}");
        Ok(())
    },
};

/// `oven.name`
pub static NAME: AttributeDefinition = AttributeDefinition {
    name: "oven.name",
    doc: "The parameter's name in the source: a string that no other parameter has.",
    placement: Placement::Argument,
    verify: |owner, value| {
        let function = function(owner)?;
        let name = value.as_str().filter(|name| !name.is_empty());
        ensure!(name.is_some(), "must be a string that is not empty");
        let repeats = |earlier| function.argument_attribute(earlier, NAME.name) == Some(value);
        ensure!(!(0..owner.argument).any(repeats), "gives two parameters the name {value}");
        Ok(())
    },
};

/// `oven.element`
pub static ELEMENT: AttributeDefinition = AttributeDefinition {
    name: "oven.element",
    doc: "The type of the elements that a pointer parameter points at, such as `f32`.",
    placement: Placement::Argument,
    verify: |owner, value| {
        let ty = argument_type(owner)?;
        ensure!(ty.address_space().is_some(), "belongs on a pointer, not on {ty}");
        let element = value.as_type().and_then(element_bytes);
        ensure!(element.is_some(), "must be an integer or float type, not {value}");
        Ok(())
    },
};

/// `oven.unsigned`
pub static UNSIGNED: AttributeDefinition = AttributeDefinition {
    name: "oven.unsigned",
    doc: "The integer parameter, or the integers that the parameter points at, are unsigned.",
    placement: Placement::Argument,
    verify: |owner, value| {
        without_value(value)?;
        let element = function(owner)?.argument_attribute(owner.argument, ELEMENT.name);
        let ty = element.and_then(Attribute::as_type).unwrap_or(argument_type(owner)?);
        let ty = ty.as_memref().map_or(ty, |memref| memref.element);
        ensure!(
            ty.scalar().integer_bits().is_some(),
            "belongs on an integer, a memref of them, or a pointer whose 'oven.element' is one"
        );
        Ok(())
    },
};

/// `oven.memref`
pub static MEMREF: AttributeDefinition = AttributeDefinition {
    name: "oven.memref",
    doc: "The parameter is the aligned pointer of a memref of this type, and those around it are the \
          descriptor's other fields. `oven-import-memrefs` writes it.",
    placement: Placement::Argument,
    verify: |owner, value| {
        let memref =
            value.as_type().and_then(memref_type).ok_or("must be a strided memref type")?;
        let (before, after) =
            (owner.argument, function(owner)?.argument_types().len() - owner.argument);
        let is_pointer = argument_type(owner)?.address_space().is_some();
        ensure!(
            is_pointer && before > 0 && after > 1 + 2 * memref.sizes.len(),
            "belongs on a pointer among the fields of a descriptor"
        );
        Ok(())
    },
};

fn function(owner: AttributeOwner<'_>) -> Result<Function<'_>, String> {
    Function::of(owner.op).ok_or_else(|| "belongs to a func.func or a gpu.func".into())
}

fn argument_type(owner: AttributeOwner<'_>) -> Result<Type<'_>, String> {
    Ok(function(owner)?.argument_types()[owner.argument])
}

fn without_value(value: Attribute<'_>) -> Verdict {
    ensure!(value.is_unit(), "takes no value");
    Ok(())
}

fn on_kernel(owner: AttributeOwner<'_>) -> Verdict {
    ensure!(function(owner)?.is_marked_kernel(), "needs 'oven.kernel' beside it");
    Ok(())
}

fn exported_function<'a>(
    owner: AttributeOwner<'a>,
    value: Attribute<'a>,
) -> Result<Function<'a>, String> {
    without_value(value)?;
    ensure!(owner.op.is::<func::Func>(), "belongs on a func.func");
    let function = function(owner)?;
    ensure!(function.body().is_some(), "needs a function with a body");
    ensure!(function.is_public(), "needs a public function");
    Ok(function)
}
