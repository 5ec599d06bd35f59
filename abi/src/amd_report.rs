//! The variable in which an AMD kernel reports a failure, since HIP answers a trap by aborting the
//! process. It has a header of 32-bit words, then texts that each end in a NUL.

use std::ffi::CStr;

/// Its name.
pub const SYMBOL: &CStr = c"oven.report";

/// The word that is 1 while the runtime waits for the kernel, to read the rest.
pub const IS_WATCHED: usize = 0;
/// The offset of the place and the message of the first assertion that failed, or 0.
pub const FAILED_ASSERTION: usize = 1;
/// The block that failed it, along x, y and z.
pub const BLOCK: usize = 2;
/// The thread, in the next three words.
pub const THREAD: usize = 5;
/// The offset of the place of a print that found HIP's buffer full, or 0.
pub const LOST_LINE: usize = 8;

/// The words before the texts.
pub type Header = [u32; 9];
