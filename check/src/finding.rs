//! What a check reports.

use oven_abi::plan::Place;

macro_rules! kinds {
    ($($(#[$doc:meta])+ $variant:ident = $name:literal,)+) => {
        /// What kind of thing was found.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Kind {
            $($(#[$doc])+ $variant,)+
        }

        impl Kind {
            /// Every kind.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// Its name in reports.
            pub fn name(self) -> &'static str {
                [$($name),+][self as usize]
            }
        }
    };
}

kinds! {
    /// An access outside its argument or array, or an index outside its dimension.
    OutOfBounds = "out-of-bounds",
    /// An access at an address that is no multiple of its size.
    Misaligned = "misaligned",
    /// Two accesses that nothing orders, one of them a write.
    Race = "race",
    /// A race of two writes that store the same value.
    SameValue = "same-value",
    /// Arguments of a `restrict` kernel that overlap.
    Restrict = "restrict",
    /// A read of shared memory that its block has not written.
    Uninitialised = "uninitialised",
    /// An access to the destination of a copy that has not been waited for.
    UnfinishedCopy = "unfinished-copy",
    /// A barrier or a warp operation that only some live threads reach.
    Divergence = "divergence",
    /// A wait for the thread's own block, or for one that has not started.
    Spin = "spin",
    /// Signed overflow in an offset.
    Overflow = "overflow",
    /// An integer division by zero.
    Division = "division",
    /// A failed assertion.
    Assertion = "assertion",
    /// Shared accesses that a warp makes in more passes than it must.
    BankConflict = "bank-conflict",
    /// Global accesses that move far more memory than they use.
    Uncoalesced = "uncoalesced",
}

impl Kind {
    /// Whether it makes the kernel wrong, and not only slow.
    pub fn is_fault(self) -> bool {
        !matches!(self, Self::BankConflict | Self::Uncoalesced)
    }
}

/// One fault of the source, however often the launch met it. The details are the first occurrence's.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Finding {
    /// Its kind.
    pub kind: Kind,
    /// What happened.
    pub message: String,
    /// The likely fix.
    pub help: String,
    /// How often a thread met it. For the cost of accesses, how often a warp made one.
    pub count: u64,
    /// The argument or array involved.
    pub array: Option<String>,
    /// The element's index, with a number for each dimension where that is known.
    pub index: Vec<i64>,
    /// Where it was met, and then the other access or operation involved.
    pub witnesses: Vec<Witness>,
    /// Whether the launch could not go on, so that the rest of it is unchecked.
    pub stopped_launch: bool,
}

/// A thread at a place in the source.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Witness {
    /// What it does there, such as "thread 3 of block 0 writes".
    pub deed: String,
    /// The place, then the calls that lead there.
    pub places: Vec<Place>,
    /// The positions of the block and of the thread, unless it stands for all threads.
    pub thread: Option<[[u32; 3]; 2]>,
}
