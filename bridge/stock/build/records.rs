//! TableGen's records, as `llvm-tblgen --dump-json` gives them.

use serde_json::Value;

#[derive(Clone, Copy)]
pub struct Record<'r> {
    all: &'r Value,
    pub fields: &'r Value,
}

impl<'r> Record<'r> {
    pub fn all(all: &'r Value, class: &str) -> impl Iterator<Item = Self> {
        let names = items(&all["!instanceof"][class]).iter().filter_map(Value::as_str);
        names.map(move |name| Self { all, fields: &all[name] })
    }

    fn follow(self, reference: &Value) -> Option<Self> {
        Some(Self { fields: &self.all[reference["def"].as_str()?], ..self })
    }

    pub fn is(self, class: &str) -> bool {
        items(&self.fields["!superclasses"]).iter().any(|own| own == class)
    }

    /// A string field, or "" if it is unset.
    pub fn text(self, field: &str) -> &'r str {
        self.fields[field].as_str().unwrap_or_default().trim()
    }

    pub fn record(self, field: &str) -> Option<Self> {
        self.follow(&self.fields[field])
    }

    pub fn list(self, field: &str) -> impl Iterator<Item = Self> {
        items(&self.fields[field]).iter().filter_map(move |item| self.follow(item))
    }

    /// The names and constraints in a dag such as `(ins I32:$x)`.
    pub fn dag(self, field: &str) -> impl Iterator<Item = (&'r str, Self)> {
        items(&self.fields[field]["args"]).iter().filter_map(move |pair| {
            let record = self.follow(&pair[0])?;
            Some((
                pair[1].as_str().unwrap_or_default(),
                record.record("constraint").unwrap_or(record),
            ))
        })
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub fn camel_case(name: &str) -> String {
    let words = name.split(['_', '.']).filter(|word| !word.is_empty());
    words.map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}

pub fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for (letter, before) in name.trim_end_matches('_').chars().zip(format!("_{name}").chars()) {
        snake.extend((letter.is_uppercase() && before.is_lowercase()).then_some('_'));
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}
