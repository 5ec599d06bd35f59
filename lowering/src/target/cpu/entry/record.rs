//! What the runtime reads of a kernel: its record, and the texts that its faults are worded with.

use std::collections::HashMap;

use oven_abi::cpu::Record;
use oven_bridge::ir::{Attribute, Builder, Op, Type};
use oven_dialect::Function;
use oven_stock::llvm;

use super::order;
use crate::common::globals::linkage;

const CALLED_AT: &str = ", called at ";

/// Names and places, by number. The first are the names of the kernel's parameters.
pub(crate) struct Texts {
    all: Vec<String>,
    numbers: HashMap<String, i32>,
    /// While a helper that is out of line is written: its places, which it numbers from 0.
    pub(crate) places_of_helper: Option<Vec<String>>,
}

impl Texts {
    pub(crate) fn of(kernel: Function<'_>) -> Self {
        let names = (0..kernel.argument_types().len()).map(|at| kernel.parameter_name(at));
        Self { all: names.collect(), numbers: HashMap::new(), places_of_helper: None }
    }

    pub(crate) fn number(&mut self, text: &str) -> i32 {
        *self.numbers.entry(text.into()).or_insert_with(|| {
            self.all.push(text.into());
            self.all.len() as i32 - 1
        })
    }

    /// Where the op stands, and the calls that lead there.
    pub(crate) fn place_of(&mut self, op: Op<'_>) -> i32 {
        match self.places_of_helper {
            Some(_) => self.append([place(op)]),
            None => self.number(&place(op)),
        }
    }

    /// Adds a helper's places as this call reaches them. Gives the number of the first.
    pub(crate) fn called_at(&mut self, call: Op<'_>, places: &[String]) -> i32 {
        let outer = place(call);
        self.append(places.iter().map(|inner| format!("{inner}{CALLED_AT}{outer}")))
    }

    fn append(&mut self, places: impl IntoIterator<Item = String>) -> i32 {
        let list = self.places_of_helper.as_mut().unwrap_or(&mut self.all);
        let first = list.len() as i32;
        list.extend(places);
        first
    }
}

fn place(op: Op<'_>) -> String {
    let positions = op.location().positions().into_iter();
    let places: Vec<_> =
        positions.map(|at| format!("{}:{}:{}", at.file, at.line, at.column)).collect();
    if places.is_empty() { "kernel".into() } else { places.join(CALLED_AT) }
}

/// Writes `oven_record_SYMBOL`, which the size of the texts follows, `oven_texts_SYMBOL` and
/// `oven_order_SYMBOL`.
pub(crate) fn write<'a>(kernel: Function<'a>, symbol: &str, record: Record, texts: &Texts) {
    let (context, word) = (kernel.context(), kernel.context().integer_type(64));
    let global = |name: &str, ty: Type<'a>, value: Attribute<'a>| {
        let (b, name) = (Builder::before(*kernel), format!("oven_{name}_{symbol}"));
        llvm::Global::build(b, ty, &name, linkage(context, "external"))
            .with_constant()
            .with_value(value);
    };
    let texts = texts.all.iter().map(|text| text.replace('\0', " "));
    let texts = texts.collect::<Vec<_>>().join("\0") + "\0";
    let words = [&record.words()[..], &[texts.len() as u64]].concat();
    let values: Vec<_> = words.iter().map(|&it| Attribute::integer(word, it as i64)).collect();
    let values = Attribute::dense_vector(&values).to_array_initialiser(word);
    global("record", word.llvm_array(words.len() as u32), values);
    global("texts", context.integer_type(8).llvm_array(texts.len() as u32), context.string(&texts));
    global("order", word, Attribute::integer(word, order::of(&kernel.descendants()).packed()));
}
