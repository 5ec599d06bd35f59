//! What a compiled kernel and the runtime expect of each other. `docs/cpu.md` describes it.

use std::ffi::c_char;
use std::sync::atomic::AtomicBool;

pub(super) const FORMAT_VERSION: u64 = 1;

/// `oven_kernel_SYMBOL`, which runs the gangs of one block from `first` up to but without `end`.
pub(super) type Entry =
    unsafe extern "C" fn(arguments: *const u64, context: *const Context, first: u32, end: u32);

/// Returns once the block's other gangs have reached a barrier too, or have ended.
pub(super) type Barrier = unsafe extern "C" fn(context: *const Context, barrier: u32, lanes: u32);

/// Ends the block for a thread's failed assertion, and never returns. Without a place, the gang only
/// gives up because another block has failed.
pub(super) type Fail = unsafe extern "C" fn(
    context: *const Context,
    place: *const c_char,
    message: *const c_char,
    x: u32,
    y: u32,
    z: u32,
);

/// An `oven.probe`. It does not return if the observer ends the launch.
pub(super) type Probe = unsafe extern "C" fn(
    context: *const Context,
    site: u32,
    gang: u32,
    lanes: u32,
    numbers: *const [i64; 32],
    data: *mut u8,
);

/// `oven_record_SYMBOL`. A later version keeps `version` first.
#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Record {
    pub(super) version: u64,
    pub(super) static_shared_bytes: u64,
    /// The local arrays of one gang, which lie on its stack.
    pub(super) private_bytes: u64,
    pub(super) parameters: u64,
    pub(super) lanes: u64,
    /// Zeros if the kernel takes any shape.
    pub(super) block: [u64; 3],
    pub(super) barriers: u64,
    /// Whether a gang keeps to one row of the block. If 0, it goes on in the next.
    pub(super) in_rows: u64,
}

impl Record {
    pub(super) fn gangs_in(&self, [x, y, z]: [u32; 3]) -> u32 {
        let lanes = self.lanes as u32;
        if self.in_rows != 0 { x.div_ceil(lanes) * y * z } else { (x * y * z).div_ceil(lanes) }
    }
}

#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Context {
    pub(super) block_id: [u32; 3],
    pub(super) block_size: [u32; 3],
    pub(super) grid_size: [u32; 3],
    /// The static arrays, followed by the launch-sized region.
    pub(super) shared: *mut u8,
    pub(super) barrier: Barrier,
    pub(super) fail: Fail,
    /// Whether any block of the launch has failed.
    pub(super) has_failed: *const AtomicBool,
    pub(super) probe: Probe,
    /// These two are for the functions above alone.
    pub(super) waiter: *const (),
    pub(super) observer: *mut (),
}
