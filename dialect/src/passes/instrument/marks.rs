//! Attributes by which `oven-expand-tiles` tells the checker how a GPU would differ.

/// On an `oven.smem` whose rows would be swizzled.
pub(in crate::passes) const SWIZZLED: &str = "check.swizzled";
/// On a store that stands for an asynchronous copy.
pub(in crate::passes) const DEFERRED: &str = "check.deferred";
/// On a load that tensor cores would not make.
pub(in crate::passes) const UNMEASURED: &str = "check.unmeasured";
/// On an `oven.advance` whose offset is a place in a tile, and so cannot have overflowed.
pub(in crate::passes) const SMALL: &str = "check.small";
