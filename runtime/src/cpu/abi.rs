//! What a compiled kernel and the runtime expect of each other. `docs/cpu.md` describes it.

pub(super) const FORMAT_VERSION: u64 = 1;

/// `oven_kernel_SYMBOL`, which runs the gangs of one block from `first` up to but without `end`.
pub(super) type Entry =
    unsafe extern "C" fn(arguments: *const u64, context: *const Context, first: u32, end: u32);

/// Returns once the block's other gangs have reached a barrier too, or have ended.
pub(super) type Barrier = unsafe extern "C" fn(context: *const Context, barrier: u32, lanes: u32);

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
    /// The gangs in a block, and its shape. Zeros if the kernel takes any shape.
    pub(super) gangs: u64,
    pub(super) block: [u64; 3],
    pub(super) barriers: u64,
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
    /// For `barrier` alone.
    pub(super) waiter: *const (),
}
