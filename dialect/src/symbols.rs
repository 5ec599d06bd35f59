//! Names for new symbols, and names that a target's assembler can spell.

use std::collections::HashSet;

use oven_bridge::ir::Op;

/// The symbol names in use in one module.
pub struct Symbols(HashSet<String>);

impl FromIterator<String> for Symbols {
    fn from_iter<I: IntoIterator<Item = String>>(names: I) -> Self {
        Self(names.into_iter().collect())
    }
}

impl Symbols {
    /// Those of a module or a `gpu.module`.
    pub fn of(scope: Op<'_>) -> Self {
        scope.children().into_iter().filter_map(Op::symbol_name).map(str::to_owned).collect()
    }

    /// Reserves `wanted`, with a number after it if that name is in use.
    pub fn fresh(&mut self, wanted: &str) -> String {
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

/// The name itself if an assembler can spell it, and else one that it can.
pub fn spellable(name: &str, is_letter: fn(char) -> bool, is_reserved: fn(&str) -> bool) -> String {
    let mut spelt = String::new();
    for c in name.chars() {
        if is_letter(c) || matches!(c, '0'..='9' | '_' | '$') {
            spelt.push(c);
        } else {
            spelt += &format!("_u{:04x}", u32::from(c));
        }
    }
    let starts_badly = spelt.chars().next().is_none_or(|c| c.is_ascii_digit());
    if starts_badly || is_reserved(&spelt) {
        spelt.insert_str(0, "__");
    }
    spelt
}
