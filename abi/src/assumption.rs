//! What a kernel's code may take for granted of a launch, in place of checking its indices.

/// A number that is known when a launch starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Quantity {
    /// A signed integer among the code's arguments, where each field of a memref counts as one.
    Argument {
        /// Its position.
        position: usize,
        /// Its width.
        bits: u32,
    },
    /// The blocks along x, y or z.
    Grid(usize),
    /// The threads of a block along x, y or z.
    Block(usize),
    /// The product of those two.
    Threads(usize),
}

/// That `constant`, plus each quantity times its factor, is at most 0.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Assumption {
    /// The factors and their quantities.
    pub terms: Vec<(i64, Quantity)>,
    /// What is added to them.
    pub constant: i128,
}

impl Assumption {
    /// Whether it is true of a launch. `argument` gives the bits at a position, in the low end.
    pub fn holds(&self, argument: impl Fn(usize) -> u64, grid: [u32; 3], block: [u32; 3]) -> bool {
        let value = |quantity| match quantity {
            Quantity::Argument { position, bits } => {
                (argument(position) << (64 - bits)).cast_signed() >> (64 - bits)
            }
            Quantity::Grid(axis) => grid[axis].into(),
            Quantity::Block(axis) => block[axis].into(),
            Quantity::Threads(axis) => i64::from(grid[axis]).saturating_mul(block[axis].into()),
        };
        let add = |sum: i128, &(factor, quantity): &(i64, Quantity)| {
            sum.checked_add(i128::from(factor) * i128::from(value(quantity)))
        };
        self.terms.iter().try_fold(self.constant, add).is_some_and(|sum| sum <= 0)
    }
}
