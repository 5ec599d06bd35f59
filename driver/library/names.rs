//! Names that are valid in C and C++, whatever the source calls things.

use std::collections::HashSet;
use std::fmt;
use std::str::FromStr;

/// A library's name, which starts its files' names and its symbols.
#[derive(Clone)]
pub(crate) struct Name(String);

pub(super) fn is_word(text: &str) -> bool {
    !text.is_empty() && text.chars().all(is_word_character)
}

fn is_word_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn is_identifier(text: &str) -> bool {
    is_word(text) && text.starts_with(|c: char| c.is_ascii_alphabetic())
}

impl FromStr for Name {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // The launcher's own, and the headers that it includes, which `-I DIR` would hide.
        const TAKEN: [&str; 6] =
            ["oven", "oven_launcher", "features", "stdbool", "stddef", "stdint"];
        if !is_identifier(text) {
            return Err(
                "expected ASCII letters, digits and underscores, with a letter first".into()
            );
        }
        if TAKEN.contains(&text) {
            return Err(format!("the launcher or its header needs the name '{text}'"));
        }
        Ok(Self(text.into()))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Name {
    /// The nearest name to a file's.
    pub fn after(stem: &str) -> Self {
        let word = stem.replace(|c| !is_word_character(c), "_");
        word.parse().unwrap_or_else(|_| Self(format!("kernels_{word}")))
    }

    pub(super) fn table(&self) -> String {
        format!("{self}_table")
    }

    /// A symbol for each of these distinct kernels. With `_launch_` inside, none is a keyword or a
    /// name of the C library, as `static_assert` or `pthread_create` would be.
    pub(super) fn launchers(&self, kernels: &[&str]) -> Vec<String> {
        // A name that needs no escape is never the one to give way.
        let mut taken: HashSet<String> = kernels.iter().map(|&name| name.into()).collect();
        let escape = |c: char| match is_word_character(c) {
            true => c.to_string(),
            false => format!("u{:04x}", u32::from(c)),
        };
        let launcher = |&kernel: &&str| {
            let mut word: String = kernel.chars().map(escape).collect();
            while word != kernel && !taken.insert(word.clone()) {
                word.push('_');
            }
            format!("{self}_launch_{word}")
        };
        kernels.iter().map(launcher).collect()
    }
}

/// Names for a prototype. No keyword or usual macro starts with a letter and ends in `_`.
pub(super) fn parameters<'n>(names: impl Iterator<Item = &'n str>) -> Vec<String> {
    let mut taken = HashSet::new();
    let names = names.map(|name| name.replace('[', "_").replace(']', ""));
    let spell =
        |(position, name): (_, String)| match is_identifier(&name) && taken.insert(name.clone()) {
            true => format!("{name}_"),
            false => format!("arg{position}"),
        };
    names.enumerate().map(spell).collect()
}
