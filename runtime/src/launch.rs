//! The description of one launch.

use std::time::Duration;

use oven_abi::DType;

use crate::{Buffer, Layout, View};

/// The shape of a launch.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Launch {
    /// The blocks along x, y and z.
    pub grid: [u32; 3],
    /// The threads of a block along x, y and z.
    pub block: [u32; 3],
    /// The size of the launch-sized shared region. The kernel's own arrays are not counted here.
    pub shared_bytes: u32,
}

impl Launch {
    /// A launch with no launch-sized shared memory.
    pub fn new(grid: [u32; 3], block: [u32; 3]) -> Self {
        Self { grid, block, shared_bytes: 0 }
    }

    /// Sets the size of the launch-sized shared region.
    #[must_use]
    pub fn with_shared_bytes(self, shared_bytes: u32) -> Self {
        Self { shared_bytes, ..self }
    }
}

/// Says whether to give a launch up. On the CPU, the calling thread asks it every
/// [`INTERRUPT_INTERVAL`] until the launch has ended.
pub type Interrupt<'i> = dyn FnMut() -> bool + 'i;

/// How long an interruption may go unnoticed.
pub const INTERRUPT_INTERVAL: Duration = Duration::from_millis(50);

/// The memory that a pointer is into.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub(crate) start: u64,
    pub(crate) bytes: u64,
}

/// What a pointer has to do with a memref.
#[derive(Clone, Copy)]
pub(crate) enum Memref<'a> {
    None,
    /// The caller has given it with a view.
    Viewed(&'a View),
    /// It is among the fields that the code takes.
    AlignedPointer(&'a Layout),
}

/// A kernel's argument, made from a `&Buffer`, a `bool` or a number.
/// A 16-bit float is passed as the `u16` of its bits, and a raw pointer as a `u64`.
#[derive(Clone, Copy)]
pub struct Argument<'a> {
    /// Every device is little-endian, so a narrower value is the first `size` bytes of this.
    pub(crate) bits: u64,
    pub(crate) size: usize,
    pub(crate) buffer: Option<&'a Buffer>,
    pub(crate) extent: Option<Extent>,
    pub(crate) memref: Memref<'a>,
}

impl<'a> From<&'a Buffer> for Argument<'a> {
    fn from(buffer: &'a Buffer) -> Self {
        Self { buffer: Some(buffer), ..Self::memory(buffer.address(), buffer.size()) }
    }
}

impl<'a> Argument<'a> {
    /// A scalar of this type, whose bits are the low ones of `bits`.
    pub fn from_bits(bits: u64, dtype: DType) -> Self {
        let size = dtype.bytes();
        Self { size, ..Self::from(bits & (u64::MAX >> (64 - 8 * size))) }
    }

    /// A scalar's bits, or a pointer's address.
    pub fn bits(self) -> u64 {
        self.bits
    }

    /// A pointer this many bytes into a buffer.
    pub fn within(buffer: &'a Buffer, offset: usize) -> Self {
        Self::from(buffer).advanced(offset)
    }

    /// The argument for a memref parameter: a view of a `&Buffer`, or of the memory from any other
    /// pointer on. A launch refuses a view that the type does not admit, or that leaves the memory.
    ///
    /// A type that fixes its sizes and strides also takes the pointer alone.
    pub fn memref(pointer: impl Into<Self>, view: &'a View) -> Self {
        Self { memref: Memref::Viewed(view), ..pointer.into() }
    }

    /// The pointer this many bytes further on. The kernel may still access all of the same memory.
    #[must_use]
    pub fn advanced(self, bytes: usize) -> Self {
        Self { bits: self.bits.wrapping_add(bytes as u64), ..self }
    }

    /// A pointer to the start of this many bytes, which any library may have allocated. Unlike a raw
    /// pointer, it lets a launch check the kernel against the size.
    pub fn memory(address: u64, bytes: usize) -> Self {
        Self { extent: Some(Extent { start: address, bytes: bytes as u64 }), ..address.into() }
    }
}

impl From<bool> for Argument<'_> {
    fn from(value: bool) -> Self {
        u8::from(value).into()
    }
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl From<$number> for Argument<'_> {
            fn from(value: $number) -> Self {
                let (mut bytes, size) = ([0; 8], size_of::<$number>());
                bytes[..size].copy_from_slice(&value.to_le_bytes());
                let bits = u64::from_ne_bytes(bytes);
                Self { bits, size, buffer: None, extent: None, memref: Memref::None }
            }
        }
    )*};
}

numbers!(i8, i16, i32, i64, u8, u16, u32, u64, f32, f64);
