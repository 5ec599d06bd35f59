//! The primitives that every target computes identically.

/// The type of a machine value. Integers have no sign: operations give them one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// The result of a comparison.
    Bool,
    /// A 32-bit integer.
    I32,
    /// A 64-bit integer.
    I64,
    /// IEEE binary32.
    F32,
    /// IEEE binary64.
    F64,
}

impl Type {
    /// The width in bits.
    #[inline(always)]
    pub const fn width(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::I32 | Self::F32 => 32,
            Self::I64 | Self::F64 => 64,
        }
    }
}

/// An operation whose result has the type of its one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    /// Flips a float's sign.
    Neg,
    /// Clears a float's sign.
    Abs,
    /// The correctly rounded square root.
    Sqrt,
    /// The nearest whole float, with ties to even.
    RoundEven,
    /// An integer's leading zeros: its width if it is zero.
    LeadingZeros,
}

/// An operation whose two operands and result have one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    /// The float sum.
    AddF,
    /// The float difference.
    SubF,
    /// The float product.
    MulF,
    /// The correctly rounded float quotient.
    DivF,
    /// The first float with the sign of the second.
    CopySign,
    /// The wrapping sum.
    AddI,
    /// The wrapping difference.
    SubI,
    /// The wrapping product.
    MulI,
    /// Bitwise and, of integers or bools.
    And,
    /// Bitwise or, of integers or bools.
    Or,
    /// Bitwise exclusive or, of integers or bools.
    Xor,
    /// Shifts left by less than the width.
    Shl,
    /// Shifts right by less than the width, copying the sign.
    ShrSigned,
    /// Shifts right by less than the width, filling with zeros.
    ShrUnsigned,
}

/// A test of two values of one type. The float tests are false if either is NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    /// `a == b` on floats.
    EqualF,
    /// `a < b` on floats.
    LessF,
    /// `a == b` on integers.
    EqualI,
    /// `a < b` on signed integers.
    LessSigned,
    /// `a < b` on unsigned integers.
    LessUnsigned,
}

/// A change of type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Conversion {
    /// Reinterprets a float as an integer of its width, or the reverse.
    Bitcast,
    /// Truncates a float to a signed integer, which must be able to hold it.
    FloatToSigned,
    /// Rounds a signed integer to the nearest float.
    SignedToFloat,
    /// Widens an integer with zeros.
    ZeroExtend,
    /// Keeps an integer's low bits.
    Truncate,
}

/// Something that performs the primitives, or emits code that will.
///
/// Float operations round once, to nearest even, and must not be fused or reordered. In return,
/// no function passes an operand that an operation rules out, even if it discards the result.
pub trait Machine {
    /// A value of any [`Type`].
    type Value: Copy;

    /// The value of type `ty` with the given bit pattern, which is zero-extended.
    fn constant(&self, ty: Type, bits: u64) -> Self::Value;

    /// Applies `op` to `a`.
    fn unary(&self, op: Unary, a: Self::Value) -> Self::Value;

    /// Applies `op` to `a` and `b`.
    fn binary(&self, op: Binary, a: Self::Value, b: Self::Value) -> Self::Value;

    /// Compares `a` with `b`, giving a bool.
    fn compare(&self, op: Comparison, a: Self::Value, b: Self::Value) -> Self::Value;

    /// `a * b + c`, rounded once.
    fn fma(&self, a: Self::Value, b: Self::Value, c: Self::Value) -> Self::Value;

    /// `a` if `condition` holds, else `b`.
    fn select(&self, condition: Self::Value, a: Self::Value, b: Self::Value) -> Self::Value;

    /// The greater of two floats, or some NaN if `a` is one. `floor` is neither zero nor NaN.
    #[inline(always)]
    fn raise(&self, a: Self::Value, floor: Self::Value) -> Self::Value {
        self.select(self.compare(Comparison::LessF, a, floor), floor, a)
    }

    /// Likewise the lesser.
    #[inline(always)]
    fn lower(&self, a: Self::Value, ceiling: Self::Value) -> Self::Value {
        self.select(self.compare(Comparison::LessF, ceiling, a), ceiling, a)
    }

    /// Converts `a` to the type `to`.
    fn convert(&self, op: Conversion, a: Self::Value, to: Type) -> Self::Value;

    /// `if condition { rare() } else { usual }`, as a real branch that is seldom taken.
    /// The results have the types of `usual`.
    fn branch<const N: usize>(
        &self,
        condition: Self::Value,
        rare: impl FnOnce() -> [Self::Value; N],
        usual: [Self::Value; N],
    ) -> [Self::Value; N];

    /// `while condition(state) { state = step(state) }`, giving the final state.
    fn repeat<const N: usize>(
        &self,
        state: [Self::Value; N],
        condition: impl Fn([Self::Value; N]) -> Self::Value,
        step: impl Fn([Self::Value; N]) -> [Self::Value; N],
    ) -> [Self::Value; N];
}
