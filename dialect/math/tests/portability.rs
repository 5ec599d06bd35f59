//! What the functions ask of a target: few operations, no `f64` for `f32`, and no subnormal
//! intermediates.

mod samples;

use std::cell::Cell;

use oven_math::{
    Binary, Comparison, Conversion, Expr, Float, Fp8, Function, Machine, Native, NativeValue, Type,
    Unary, atan2, bf16_from_f32, f32_from_fp8, floor_divide, fmod, fp8_from_f32, hypot, modulo,
    odd_f32_from_f64, odd_f32_from_signed, odd_f32_from_unsigned, pow,
};
use samples::random_bits;

/// The native machine, but it flushes `f32` subnormals, counts the operations that it performs,
/// other than constants and bit casts, and by default has no `f64`.
#[derive(Default)]
struct Frugal {
    operations: Cell<usize>,
    has_f64: bool,
}

impl Frugal {
    fn count(&self, result: NativeValue) -> NativeValue {
        assert!(self.has_f64 || result.ty() != Type::F64);
        self.operations.set(self.operations.get() + 1);
        result
    }

    fn fmod(&self, x: f32, y: f32) -> f32 {
        fmod(Expr::constant(self, x), Expr::constant(self, y)).value().get()
    }

    fn pow(&self, x: f32, y: f32) -> f32 {
        pow(Expr::constant(self, x), Expr::constant(self, y)).value().get()
    }
}

fn flush(value: NativeValue) -> NativeValue {
    if value.ty() == Type::F32 && value.get::<f32>().is_subnormal() {
        NativeValue::of(0_f32.copysign(value.get()))
    } else {
        value
    }
}

impl Machine for Frugal {
    type Value = NativeValue;

    fn constant(&self, ty: Type, bits: u64) -> NativeValue {
        Native.constant(ty, bits)
    }

    fn unary(&self, op: Unary, a: NativeValue) -> NativeValue {
        let only_sets_sign = matches!(op, Unary::Abs | Unary::Neg);
        self.count(Native.unary(op, if only_sets_sign { a } else { flush(a) }))
    }

    fn binary(&self, op: Binary, a: NativeValue, b: NativeValue) -> NativeValue {
        self.count(flush(Native.binary(op, flush(a), flush(b))))
    }

    fn compare(&self, op: Comparison, a: NativeValue, b: NativeValue) -> NativeValue {
        self.count(Native.compare(op, flush(a), flush(b)))
    }

    fn fma(&self, a: NativeValue, b: NativeValue, c: NativeValue) -> NativeValue {
        self.count(flush(Native.fma(flush(a), flush(b), flush(c))))
    }

    fn select(&self, condition: NativeValue, a: NativeValue, b: NativeValue) -> NativeValue {
        self.count(Native.select(condition, a, b))
    }

    fn convert(&self, op: Conversion, a: NativeValue, to: Type) -> NativeValue {
        let result = Native.convert(op, a, to);
        if op == Conversion::Bitcast { result } else { self.count(result) }
    }

    fn branch<const N: usize>(
        &self,
        condition: NativeValue,
        rare: impl FnOnce() -> [NativeValue; N],
        usual: [NativeValue; N],
    ) -> [NativeValue; N] {
        if self.count(condition).get() { rare() } else { usual }
    }

    fn repeat<const N: usize>(
        &self,
        state: [NativeValue; N],
        condition: impl Fn([NativeValue; N]) -> NativeValue,
        step: impl Fn([NativeValue; N]) -> [NativeValue; N],
    ) -> [NativeValue; N] {
        Native.repeat(state, condition, step)
    }
}

fn random_floats(seed: u64) -> impl Iterator<Item = f32> {
    random_bits(seed).map(|bits| f32::from_bits(bits as u32))
}

fn common_path_lengths<F: Float>() -> String {
    let machine = Frugal { has_f64: F::TYPE == Type::F64, ..Frugal::default() };
    let [x, y] = [1.5, 0.7].map(|x| Expr::constant(&machine, F::from(x)));
    let length = |name: &str, _| format!("{name} {}", machine.operations.take());
    let unary = Function::ALL.map(|function| length(function.name(), function.expand(x)));
    let binary = [
        length("atan2", atan2(x, y)),
        length("hypot", hypot(x, y)),
        length("pow", pow(x, y)),
        length("fmod", fmod(x, y)),
        length("modulo", modulo(x, y)),
        length("floor_divide", floor_divide(x, y)),
    ];
    [&unary[..], &binary].concat().join(", ")
}

#[test]
fn common_paths_have_the_documented_lengths() {
    assert_eq!(
        common_path_lengths::<f32>(),
        "exp 20, exp2 19, expm1 25, log 20, log2 19, log10 22, log1p 26, sin 23, cos 24, tan 19, \
         atan 19, tanh 29, erf 33, sqrt 1, rsqrt 2, sigmoid 22, asin 32, acos 32, sinh 54, \
         cosh 22, asinh 37, acosh 37, atanh 39, cbrt 49, erfc 49, lgamma 81, atan2 29, hypot 21, pow 106, \
         fmod 16, modulo 23, floor_divide 33"
    );
    assert_eq!(
        common_path_lengths::<f64>(),
        "exp 25, exp2 24, expm1 30, log 32, log2 32, log10 34, log1p 38, sin 31, cos 32, tan 24, \
         atan 31, tanh 40, erf 53, sqrt 1, rsqrt 2, sigmoid 27, asin 44, acos 44, sinh 64, \
         cosh 27, asinh 49, acosh 49, atanh 51, cbrt 67, erfc 66, lgamma 108, atan2 41, hypot 21, pow 116, \
         fmod 16, modulo 23, floor_divide 33"
    );
}

#[test]
fn conversions_have_the_documented_lengths() {
    let machine = Frugal { has_f64: true, ..Frugal::default() };
    let (x, n) = (Expr::constant(&machine, 1.5_f32), Expr::constant(&machine, 3_i32));
    let length = |_| machine.operations.take();
    let lengths = [
        length(bf16_from_f32(x).value()),
        length(fp8_from_f32(x, Fp8::E4M3).value()),
        length(f32_from_fp8(n, Fp8::E4M3).value()),
        length(odd_f32_from_f64(x.lift(1.5)).value()),
        length(odd_f32_from_signed(n).value()),
        length(odd_f32_from_unsigned(n).value()),
    ];
    assert_eq!(lengths, [7, 17, 13, 29, 11, 12]);
}

#[test]
fn flushing_subnormals_changes_no_normal_result() {
    let near_underflow = (0..2_000).flat_map(|n| [-80.0, -120.0].map(|x| x - n as f32 / 256.0));
    for x in random_floats(5).take(5_000).chain(near_underflow) {
        for function in Function::ALL {
            // Their own operand would be flushed.
            if x.is_subnormal()
                && matches!(
                    function,
                    Function::Sqrt | Function::Rsqrt | Function::Cbrt | Function::Lgamma
                )
            {
                continue;
            }
            // Here x + 0.128x has a subnormal term.
            if function == Function::Erf && x.abs() < 8.0 * f32::MIN_POSITIVE {
                continue;
            }
            let expected = function.evaluate(x);
            let flushed: f32 = function.expand(Expr::constant(&Frugal::default(), x)).value().get();
            assert!(!expected.is_normal() || flushed == expected, "{function:?}({x:e})");
        }
    }
}

#[test]
fn flushing_subnormals_changes_no_normal_remainder() {
    let tiny = |seed| random_bits(seed).map(|bits| f32::from_bits((bits >> 36) as u32));
    let anywhere = random_floats(6).zip(random_floats(7)).take(5_000);
    for (x, y) in anywhere.chain(tiny(8).zip(tiny(9)).take(20_000)) {
        let expected = x % y;
        assert!(!expected.is_normal() || Frugal::default().fmod(x, y) == expected, "{x:e} % {y:e}");
    }
}

#[test]
fn flushing_subnormals_changes_no_normal_power() {
    let near_one = (1..1_000).map(|n| 1.0 + n as f32 * f32::EPSILON);
    for (x, n) in random_floats(10).take(5_000).chain(near_one).zip((0..256).cycle()) {
        let near_underflow = (n as f32 / 16.0 - 127.0) / x.log2();
        for y in [near_underflow, 0.5_f32.powi(n / 2)] {
            let expected = pow(Expr::constant(&Native, x), Expr::constant(&Native, y)).get();
            assert!(
                !expected.is_normal() || Frugal::default().pow(x, y) == expected,
                "{x:e} {y:e}"
            );
        }
    }
}
