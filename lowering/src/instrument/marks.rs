//! Attributes by which earlier passes tell the checker what an op stands for, or how a GPU would differ.

/// On an `oven.smem` whose rows would be swizzled.
pub(crate) const SWIZZLED: &str = "check.swizzled";
/// On a store that stands for an asynchronous copy.
pub(crate) const DEFERRED: &str = "check.deferred";
/// On a load that tensor cores would not make.
pub(crate) const UNMEASURED: &str = "check.unmeasured";
/// On an `oven.advance` whose offset is a place in a tile, and so cannot have overflowed.
pub(crate) const SMALL: &str = "check.small";
/// On a `cf.assert` that an index is below a length. Its message names the memref's dimension.
pub(crate) const INDEX: &str = "check.index";
