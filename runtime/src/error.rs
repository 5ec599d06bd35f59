//! What can go wrong.

/// The result of a call to the runtime.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a call to the runtime failed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The driver is not installed, or lacks a function.
    #[error("no usable GPU driver: {0}")]
    NoDriver(String),

    /// The driver refused a call. A kernel's fault is reported by a later call that waits for it.
    #[error("{call} failed with {name} ({code}): {description}")]
    Driver {
        /// The driver's function.
        call: &'static str,
        /// The driver's number for the error.
        code: u32,
        /// The driver's name for it, such as `CUDA_ERROR_ILLEGAL_ADDRESS`.
        name: String,
        /// The driver's words for it.
        description: String,
    },

    /// The driver could not compile or load the code.
    #[error("{cause}\n{log}")]
    Load {
        /// The driver's error.
        cause: Box<Error>,
        /// What the driver's compiler said.
        log: String,
    },

    /// The module has no kernel of this name.
    #[error("the module has no kernel '{0}'")]
    NoKernel(String),

    /// A block needs more shared memory than the device has.
    #[error("a block needs {needed} bytes of shared memory, but the device has {available}")]
    SharedMemory {
        /// The kernel's static arrays and the launch-sized region together.
        needed: u64,
        /// The most that a block can have.
        available: u64,
    },

    /// On the CPU, the threads of a block did not all reach the same barrier.
    #[error("the threads of block {0:?} do not all reach the same barrier")]
    DivergentBarrier([u32; 3]),

    /// On the CPU or an AMD GPU, a thread failed an assertion.
    #[error("{place}: assertion failed in block {block:?}, thread {thread:?}: {message}")]
    Assertion {
        /// Its file, line and column.
        place: String,
        /// Its message, or else its condition.
        message: String,
        /// The block's position in the grid.
        block: [u32; 3],
        /// The thread's position in the block.
        thread: [u32; 3],
    },

    /// On the CPU, a thread was about to access something outside its argument or array.
    #[error("{place}: out of bounds in block {block:?}, thread {thread:?}: {message}")]
    OutOfBounds {
        /// The access's file, line and column, and then those of the calls that led there.
        place: String,
        /// What the thread would have done, and how much there is.
        message: String,
        /// The name of the argument or the array.
        array: String,
        /// The element, or the index in one dimension.
        index: i64,
        /// The block's position in the grid.
        block: [u32; 3],
        /// The thread's position in the block.
        thread: [u32; 3],
    },

    /// On the CPU or an AMD GPU, the line of a `print` could not be written.
    #[error("{place}: cannot print: {cause}")]
    Output {
        /// The file, line and column of the `print`.
        place: String,
        /// Why not.
        cause: String,
    },

    /// The caller's [`Interrupt`](crate::Interrupt) has ended the launch.
    #[error("the launch was interrupted")]
    Interrupted,

    /// The operating system refused memory, or a library.
    #[error("{0}")]
    System(String),

    /// The caller's arguments do not fit the kernel or the buffer.
    #[error("{0}")]
    Mismatch(String),
}
