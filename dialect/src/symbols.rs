//! Names for new symbols, and names that a target's assembler can spell.

use std::collections::HashSet;

use oven_bridge::ir::Op;

use crate::Chip;

/// The symbol names in use in one module.
pub(crate) struct Symbols(HashSet<String>);

impl FromIterator<String> for Symbols {
    fn from_iter<I: IntoIterator<Item = String>>(names: I) -> Self {
        Self(names.into_iter().collect())
    }
}

impl Symbols {
    pub(crate) fn of(scope: Op<'_>) -> Self {
        scope.children().into_iter().filter_map(Op::symbol_name).map(str::to_owned).collect()
    }

    /// Reserves `wanted`, with a number after it if that name is in use.
    pub(crate) fn fresh(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        let mut number = 0;
        while !self.0.insert(name.clone()) {
            // Starting from the count keeps many requests for one name linear.
            number = self.0.len().max(number + 1);
            name = format!("{wanted}_{number}");
        }
        name
    }
}

/// Names that PTX or LLVM's back end reserves, or that the latter declares around a call.
fn is_reserved_in_ptx(name: &str) -> bool {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    matches!(name, "_" | "$" | "WARP_SZ" | "function_name" | "inlined_at" | "__nvvm_reflect")
        || (stem != name && matches!(stem, "param" | "retval" | "func_retval"))
}

/// The name itself if the chip's assembler can spell it, and else one that it can.
/// Without a chip, every assembler must be able to.
pub(crate) fn spellable(name: &str, chip: Option<Chip>) -> String {
    let amd = chip.is_some_and(Chip::is_amd);
    let mut spelt = String::new();
    for c in name.chars() {
        if c.is_ascii_alphanumeric() || matches!(c, '_' | '$') || (amd && c.is_alphabetic()) {
            spelt.push(c);
        } else {
            spelt += &format!("_u{:04x}", u32::from(c));
        }
    }
    let starts_badly = spelt.chars().next().is_none_or(|c| c.is_ascii_digit());
    if starts_badly || (!amd && is_reserved_in_ptx(&spelt)) {
        spelt.insert_str(0, "__");
    }
    spelt
}
