//! What the runtime reads of a kernel: its record, and the texts that its faults are worded with.

use std::collections::HashMap;

use oven_abi::cpu::Record;
use oven_bridge::ir::{Attribute, Builder, Op, Type};
use oven_dialect::Function;
use oven_stock::llvm;

use crate::common::globals::linkage;

/// Names and places, by number. The first are the names of the kernel's parameters.
pub(super) struct Texts {
    all: Vec<String>,
    numbers: HashMap<String, i32>,
}

impl Texts {
    pub(super) fn of(kernel: Function<'_>) -> Self {
        let names = (0..kernel.argument_types().len()).map(|at| kernel.parameter_name(at));
        Self { all: names.collect(), numbers: HashMap::new() }
    }

    pub(super) fn number(&mut self, text: &str) -> i32 {
        *self.numbers.entry(text.into()).or_insert_with(|| {
            self.all.push(text.into());
            self.all.len() as i32 - 1
        })
    }

    /// Where the op stands, and the calls that lead there.
    pub(super) fn place_of(&mut self, op: Op<'_>) -> i32 {
        let positions = op.location().positions().into_iter();
        let places: Vec<_> =
            positions.map(|at| format!("{}:{}:{}", at.file, at.line, at.column)).collect();
        self.number(&if places.is_empty() { "kernel".into() } else { places.join(", called at ") })
    }
}

/// Writes `oven_record_SYMBOL`, which the size of the texts follows, and `oven_texts_SYMBOL`.
pub(super) fn write<'a>(kernel: Function<'a>, symbol: &str, record: Record, texts: &Texts) {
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
}
