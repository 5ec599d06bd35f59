//! What a kernel for the CPU and the runtime expect of each other. `docs/cpu.md` describes it.

#![allow(missing_docs, reason = "the fields without a comment are named as their types or ops are")]

use std::ffi::c_char;
use std::sync::atomic::AtomicBool;

/// The version of [`Record`] and [`Context`] that the compiler writes.
pub const FORMAT_VERSION: u64 = 2;

/// `oven_kernel_SYMBOL`, which runs the gangs of one block from `first` up to but without `end`.
///
/// The words are the arguments, then for each of them the start and the bytes of the memory that it
/// may access, then the bytes of launch-sized shared memory. Version 1 reads only the arguments.
///
/// If no block waits for another, the call for one block may also run the next ones in x, whose own calls
/// then do nothing. It keeps the context's `block_id` up to date, and may use all 227 KiB at `shared`.
pub type Entry =
    unsafe extern "C" fn(words: *const u64, context: *mut Context, first: u32, end: u32);

/// Returns once the block's other gangs have reached a barrier too, or have ended.
pub type Barrier = unsafe extern "C" fn(context: *const Context, barrier: u32, lanes: u32);

/// Ends the block for a thread's failed assertion, and never returns. Version 1 also calls it
/// without a place, to give up once the launch is stopped.
pub type Fail = unsafe extern "C" fn(
    context: *const Context,
    place: *const c_char,
    message: *const c_char,
    x: u32,
    y: u32,
    z: u32,
);

/// An `oven.probe`. It does not return if the observer ends the launch.
pub type Probe = unsafe extern "C" fn(
    context: *const Context,
    site: u32,
    gang: u32,
    lanes: u32,
    numbers: *const [i64; 32],
    data: *mut u8,
);

/// Ends the block before an access that one of these lanes must not make, and never returns.
///
/// Lane `n` indexes `element + n * stride` in a memory of `length` bytes, or in a dimension of that
/// length. Each later round of a loop, if this stands for those too, adds `step`. `place` and `name`
/// are the numbers of texts.
pub type OutOfBounds = unsafe extern "C" fn(
    context: *const Context,
    gang: u32,
    place: u32,
    access: Access,
    lanes: u32,
    name: u32,
    length: i64,
    element: i64,
    stride: i64,
    step: i64,
);

/// What an access does to its memory.
#[repr(u16)]
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Action {
    Read,
    Write,
    Update,
}

/// It is passed as one 64-bit integer.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Access {
    /// What it does.
    pub action: Action,
    /// The elements that it touches, and the bytes of each. Both are 1 for a dimension.
    pub width: u16,
    pub element_bytes: u16,
    /// Counted from 1 in an array that has several, and else 0.
    pub dimension: u16,
}

impl Access {
    /// That integer, on a little-endian machine.
    pub fn packed(self) -> i64 {
        let fields = [self.action as u16, self.width, self.element_bytes, self.dimension];
        fields.into_iter().rfold(0, |word, field| word << 16 | i64::from(field))
    }
}

/// Called now and then in a long loop. It does not return if the launch is stopped.
pub type Poll = unsafe extern "C" fn(context: *const Context);

/// Ends the block because a print has failed and set `errno`, and never returns.
pub type LostLine = unsafe extern "C" fn(context: *const Context, place: u32);

/// Copies a misaligned element out for an atomic access, or back afterwards. One lock is held from
/// the first call to the second.
pub type LockedCopy =
    unsafe extern "C" fn(context: *const Context, to: *mut u8, from: *const u8, bytes: u32);

/// `oven_record_SYMBOL`. A later version keeps `version` first.
///
/// From version 2 on, the next word is the size of `oven_texts_SYMBOL`. That holds C strings one
/// after another, which start with the names of the parameters.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Record {
    pub version: u64,
    pub static_shared_bytes: u64,
    /// The local arrays of one gang, which lie on its stack.
    pub private_bytes: u64,
    pub parameters: u64,
    pub lanes: u64,
    /// Zeros if the kernel takes any shape.
    pub block: [u64; 3],
    pub barriers: u64,
    /// Whether a gang keeps to one row of the block. If 0, it goes on in the next.
    pub in_rows: u64,
}

impl Record {
    /// Its words, as they lie in memory.
    pub fn words(self) -> [u64; size_of::<Self>() / 8] {
        // SAFETY: it is `repr(C)`, and holds only `u64`.
        unsafe { std::mem::transmute(self) }
    }

    /// The only block shape that the kernel takes, if it fixes one.
    pub fn fixed_block(&self) -> Option<[u32; 3]> {
        (self.block != [0; 3]).then(|| self.block.map(|size| size as u32))
    }

    /// How many gangs run a block of this shape.
    pub fn gangs_in(&self, [x, y, z]: [u32; 3]) -> u32 {
        let lanes = self.lanes as u32;
        if self.in_rows != 0 { x.div_ceil(lanes) * y * z } else { (x * y * z).div_ceil(lanes) }
    }

    /// The position of the thread that a lane of a gang runs.
    pub fn thread_in(&self, [x, y, _]: [u32; 3], gang: u32, lane: u32) -> [u32; 3] {
        let lanes = self.lanes as u32;
        let width = if self.in_rows != 0 { x.next_multiple_of(lanes) } else { x };
        let number = gang * lanes + lane;
        [number % width, number / width % y, number / width / y]
    }
}

/// `oven_order_SYMBOL`: how the runtime should go through the blocks. Code without that symbol gets
/// [`ASCENDING`](Self::ASCENDING).
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct BlockOrder {
    /// The blocks along x and y of a tile of the grid, which are best run one after another. Unless
    /// these are 0, no block waits for another, so each thread may have tiles to itself.
    pub tile: [u32; 2],
}

impl BlockOrder {
    /// By their numbers across all threads, since a block may wait for an earlier one.
    pub const ASCENDING: Self = Self { tile: [0; 2] };
    /// Row after whole row.
    pub const ROWS: Self = Self { tile: [u32::MAX; 2] };

    /// The 64-bit integer that it is on a little-endian machine.
    pub fn packed(self) -> i64 {
        i64::from(self.tile[1]) << 32 | i64::from(self.tile[0])
    }
}

/// What a kernel is told of its launch, and the runtime's functions that it may call.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Context {
    pub block_id: [u32; 3],
    pub block_size: [u32; 3],
    pub grid_size: [u32; 3],
    /// How many threads share the blocks. It came with version 2, and 0 counts as 1.
    pub workers: u32,
    /// The static arrays, followed by the launch-sized region.
    pub shared: *mut u8,
    pub barrier: Barrier,
    pub fail: Fail,
    /// Whether the launch is being given up.
    pub is_stopped: *const AtomicBool,
    pub probe: Probe,
    /// These five came with version 2.
    pub out_of_bounds: OutOfBounds,
    pub poll: Poll,
    pub lost_line: LostLine,
    pub lock_and_copy: LockedCopy,
    pub copy_and_unlock: LockedCopy,
    /// The rest is for the functions above alone.
    pub waiter: *const (),
    pub observer: *mut (),
    pub work: *const (),
}
