//! How the compiler reorders the rows of an array that feeds a product.

/// Within each row, the number of a chunk is combined with a key by exclusive or. One chunk of eight
/// rows then lies in all the banks, and so do two neighbouring chunks of four rows.
#[derive(Debug, Clone, Copy)]
pub struct Swizzle {
    row_bytes: usize,
}

impl Swizzle {
    /// The size of a chunk, whose bytes stay together.
    pub const CHUNK_BYTES: usize = 16;

    /// A hexadecimal digit for each of eight rows: its number with the three bits reversed.
    pub const KEYS: u32 = 0x7351_6240;

    /// An odd number of chunks needs none.
    pub fn for_rows_of(row_bytes: usize) -> Option<Self> {
        row_bytes.is_multiple_of(2 * Self::CHUNK_BYTES).then_some(Self { row_bytes })
    }

    /// How many neighbouring chunks trade places. A key counts modulo this.
    pub fn chunks(self) -> usize {
        1 << (self.row_bytes / Self::CHUNK_BYTES).trailing_zeros().min(3)
    }

    /// Where a byte lies, in an array of matrices that have so many rows.
    pub fn moved(self, offset: usize, rows: usize) -> usize {
        let key = Self::KEYS as usize >> (offset / self.row_bytes % rows % 8 * 4);
        offset ^ (key % self.chunks() * Self::CHUNK_BYTES)
    }
}
