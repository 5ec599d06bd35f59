//! Plain functions on vectors, which the kernel calls for the ops that do not go element by element.
//! Each is written once for its shapes and its constant arguments.

use std::collections::HashMap;

use oven_bridge::ir::{Builder, Op, Type, Value};
use oven_dialect::Function;
use oven_dialect::ops::scalar_bytes;
use oven_dialect::symbols::Symbols;
use oven_stock::{Stock, constant_integer, func, vector};

use super::ROUTINE;
use crate::common::storage::{from_stored, stored_type, to_stored};
use crate::target::Simd;
use crate::target::cpu::gang::shuffle;
use crate::target::cpu::simd::CPU_ALIGNMENT;

type Key<'a> = (String, Vec<(Type<'a>, Option<i64>)>);

pub(super) struct Routines<'a> {
    pub(super) simd: Simd,
    kernel: Op<'a>,
    symbols: Symbols,
    names: HashMap<Key<'a>, String>,
}

impl<'a> Routines<'a> {
    pub(super) fn new(kernel: Op<'a>, simd: Simd) -> Self {
        let symbols = Symbols::of(kernel.parent().expect("a kernel is in a module"));
        Self { simd, kernel, symbols, names: HashMap::new() }
    }

    /// How many of these elements fill a vector register.
    pub(super) fn lanes(&self, element: Type<'_>) -> usize {
        let bytes = match self.simd {
            Simd::Avx512 => 64,
            Simd::Avx2 => 32,
            _ => 16,
        };
        bytes / scalar_bytes(element) as usize
    }

    /// `name` must tell apart all that `body` depends on, other than the arguments. `ops` is about
    /// how many instructions a call takes.
    pub(super) fn call(
        &mut self,
        b: Builder<'a>,
        (name, ops): (String, u64),
        arguments: &[Value<'a>],
        body: impl FnOnce(Builder<'a>, &[Value<'a>]),
    ) {
        let key = (name, Vec::from_iter(arguments.iter().map(|&x| (x.ty(), constant_integer(x)))));
        let passed = arguments.iter().copied().filter(|&x| constant_integer(x).is_none());
        let passed: Vec<_> = passed.collect();
        let symbol = self.names.entry(key).or_insert_with_key(|(name, known)| {
            let symbol = self.symbols.fresh(&format!("__oven_{name}"));
            let types: Vec<_> = passed.iter().map(|x| x.ty()).collect();
            let place = Builder::after(self.kernel).located(b.location());
            let function = Function::build(place, &symbol, &types, &[]);
            function.make_private();
            function.set_attribute("passthrough", b.context().parse_attribute(r#"["noinline"]"#));
            let entry = function.body().expect("the function was built with a block");
            let (b, mut parameters) =
                (Builder::at_end(entry, b.location()), entry.arguments().into_iter());
            let value = |&(ty, constant): &(Type<'a>, Option<i64>)| {
                constant.map(|it| b.integer(ty, it)).or_else(|| parameters.next())
            };
            body(b, &Vec::from_iter(known.iter().filter_map(value)));
            func::Return::build(b, []);
            symbol
        });
        b.call(symbol, &passed, &[]).set_attribute(ROUTINE, b.context().integer(64, ops as i64));
    }
}

/// A loop from 0 over `i64`, which stays one.
pub(super) fn repeat<'a>(
    b: Builder<'a>,
    end: Value<'a>,
    step: usize,
    body: impl FnOnce(Builder<'a>, Value<'a>),
) {
    b.unrolled_loop(Some(1), [b.i64(0), end, b.i64(step as i64)], &[], |b, index, _| {
        body(b, index);
        Vec::new()
    });
}

pub(super) fn spread<'a>(b: Builder<'a>, scalar: Value<'a>, lanes: usize) -> Value<'a> {
    vector::Broadcast::build(b, scalar, scalar.ty().vector(lanes)).result()
}

pub(super) fn load<'a>(b: Builder<'a>, pointer: Value<'a>, ty: Type<'a>) -> Value<'a> {
    from_stored(b, b.llvm_load(pointer, stored_type(ty), CPU_ALIGNMENT), ty)
}

pub(super) fn store<'a>(b: Builder<'a>, value: Value<'a>, pointer: Value<'a>) {
    b.llvm_store(to_stored(b, value), pointer, CPU_ALIGNMENT);
}

/// Of each two runs of `width` lanes, the first vector gets both first ones. It is one step of
/// transposing a square of vectors.
pub(super) fn butterfly<'a>(b: Builder<'a>, pair: [Value<'a>; 2], width: usize) -> [Value<'a>; 2] {
    let lanes = pair[0].ty().lanes().unwrap_or(1);
    let pick = move |lane: usize| if lane & width == 0 { lane } else { lanes + lane - width };
    [0, width].map(|shift| shuffle(b, pair, (0..lanes).map(|lane| pick(lane) + shift)))
}
