//! What the compiler tells the checker about an instrumented kernel.
//!
//! Such a kernel has no pointers. An address is a number that holds its region, so an access out
//! of bounds is still known to be one of that region, wherever it would have landed.

const OFFSET_BITS: u32 = 48;

/// The address of the start of a region. Offsets of either sign stay within its window.
pub const fn start_of(region: usize) -> i64 {
    (region as i64).wrapping_add(1) << OFFSET_BITS
}

/// The address that the kernel gives an access whose fault it has reported already.
pub const NOWHERE: i64 = 0;

/// The number of a thread that comes to the probe of a fault without having it.
pub const NO_FAULT: i64 = i64::MIN;

/// The most regions that addresses can tell apart.
pub const MAX_REGIONS: usize = (1 << (62 - OFFSET_BITS)) - 1;

/// The region and the offset of an address. No region has the window of [`NOWHERE`].
pub fn split(address: i64) -> (usize, i64) {
    let window = address.wrapping_add(1 << (OFFSET_BITS - 1)) >> OFFSET_BITS;
    ((window - 1) as usize, address.wrapping_sub(window << OFFSET_BITS))
}

/// An instrumented kernel.
#[derive(Debug, Clone, Default)]
pub struct Plan {
    /// Each probe, by its number.
    pub probes: Vec<Probe>,
    /// The memory that it can address.
    pub regions: Vec<Region>,
    /// Where the kernel is defined, if it promises that its arguments do not overlap.
    pub restrict: Option<Vec<Place>>,
    /// Whether the source is MLIR, so that advice names its ops.
    pub is_mlir: bool,
}

/// A position in a source file.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    /// The file's name.
    pub file: String,
    /// From 1.
    pub line: u32,
    /// From 1, in bytes.
    pub column: u32,
}

/// An argument or an array.
#[derive(Debug, Clone)]
pub struct Region {
    /// What the source calls it.
    pub name: String,
    /// Where it lies.
    pub home: Home,
    /// An array's dimensions. It is empty where only the launch gives the size.
    pub shape: Vec<u64>,
    /// The size of an array's elements.
    pub element_bytes: u32,
    /// Whether a GPU would have the array's rows in the order of a [`Swizzle`](crate::Swizzle).
    pub is_swizzled: bool,
}

/// Where a region lies.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Home {
    /// Behind a pointer parameter.
    Argument {
        /// Which of the kernel's parameters.
        position: usize,
        /// Whether the kernel may write through it.
        is_written: bool,
    },
    /// In a block's shared memory.
    Shared,
    /// In each thread's own memory.
    Local,
    /// In the kernel's constants.
    Table,
}

/// A probe in the kernel.
#[derive(Debug, Clone)]
pub struct Probe {
    /// What it stands for.
    pub event: Event,
    /// Its position, then the calls that lead there.
    pub places: Vec<Place>,
}

/// What a probe stands for, and what each thread's number and data are.
#[derive(Debug, Clone)]
pub enum Event {
    /// An access at the address that is the number. The checker itself moves the data of a plain
    /// one. For an atomic one, it sets the data to the real address, for the kernel to use.
    Access(Access),
    /// The atomic access of the previous probe has happened. The data is 0 if it wrote nothing.
    AtomicDone,
    /// A fence.
    Fence,
    /// The threads close their groups of copies.
    Commit,
    /// They wait for their groups.
    Wait {
        /// How many of the latest they leave.
        pending: u32,
    },
    /// The checker sets the data to the real address, whose alignment the kernel asks for.
    Alignment,
    /// The threads come to an operation in which they all take part.
    Arrival(Collective),
    /// They leave that of the previous probe.
    Departure,
    /// They have reconverged at the end of a branch or a loop that holds a block-wide collective.
    Reconvergence {
        /// The same probe of the enclosing branch or loop.
        within: Option<usize>,
    },
    /// They come to a polling loop, which only a change of memory can end.
    LoopStart {
        /// It is less than 32, and differs from that of any such loop around this one.
        depth: u32,
    },
    /// They start a round of that loop.
    Round {
        /// The loop's.
        depth: u32,
    },
    /// The local array at this address is made anew.
    Clear,
    /// The table at this address really lies at the data.
    Table,
    /// The data is one of the indices before the last, for the `BadIndex` that follows.
    Index,
    /// An index lies outside its dimension of the array at this address, or outside a vector. The
    /// data is the last index.
    BadIndex {
        /// The dimensions that are indexed, and any that follow them.
        shape: Vec<i64>,
    },
    /// An index lies outside its dimension of a memref. Where they are known, the index and the
    /// dimension's length have come as an `Index` each.
    BadMemrefIndex {
        /// Such as "dimension 1 of `%a`".
        dimension: String,
    },
    /// A signed sum or product has overflowed on its way to an offset from this address.
    Overflow {
        /// The width of the offset.
        bits: u32,
    },
    /// An integer is divided by zero.
    Division,
    /// An assertion has failed, with this message.
    Assertion(String),
}

impl Event {
    /// Whether threads may come to it with [`NO_FAULT`].
    pub fn is_conditional(&self) -> bool {
        use Event::*;
        matches!(self, Index | BadIndex { .. } | BadMemrefIndex { .. })
            || matches!(self, Overflow { .. } | Division | Assertion(_))
    }
}

/// A load, a store or an atomic operation.
#[derive(Debug, Clone, Copy)]
pub struct Access {
    /// What it does.
    pub action: Action,
    /// Its size.
    pub bytes: u32,
    /// The size of one of its elements.
    pub element_bytes: u32,
    /// What its address must be a multiple of.
    pub alignment: u32,
    /// Whether an atomic one acquires.
    pub acquires: bool,
    /// Whether an atomic one releases.
    pub releases: bool,
    /// A bit for the depth of each polling loop whose end it bears on.
    pub decides: u32,
    /// Whether one of those loops does nothing to end itself.
    pub is_wait: bool,
    /// Whether it is the store of a copy, which ends only when the thread waits for it.
    pub is_deferred: bool,
    /// Whether a GPU would make it too, so that its cost counts.
    pub is_measured: bool,
}

/// What an access does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    /// A load.
    Read,
    /// A store.
    Write,
    /// An atomic load.
    AtomicRead,
    /// An atomic store.
    AtomicWrite,
    /// An atomic exchange, whose new value owes nothing to the old.
    AtomicExchange,
    /// Any other atomic operation.
    AtomicUpdate,
}

impl Action {
    /// Whether it is neither a plain load nor a plain store.
    pub fn is_atomic(self) -> bool {
        !matches!(self, Self::Read | Self::Write)
    }
}

/// An operation that all live threads of a group take part in.
#[derive(Debug, Clone, Copy)]
pub struct Collective {
    /// Whether the group is the block, and not a warp.
    pub is_block_wide: bool,
    /// Whether it orders accesses.
    pub is_barrier: bool,
    /// For a block-wide one, the [`Event::Reconvergence`] of the innermost branch or loop around it.
    pub within: Option<usize>,
}
