//! The processor's rounding, its treatment of subnormals and its traps. Each thread has its own, and
//! other libraries change them.

use std::ffi::c_int;
use std::marker::PhantomData;

/// Room for C's `femode_t` on any architecture.
type Mode = [u64; 2];

/// `FE_DFL_MODE`
const DEFAULT: *const Mode = std::ptr::without_provenance(usize::MAX);

#[link(name = "m")]
unsafe extern "C" {
    fn fegetmode(mode: *mut Mode) -> c_int;
    fn fesetmode(mode: *const Mode) -> c_int;
}

/// While it lives, this thread computes as IEEE 754 does by default. It then gets its own mode back.
/// Launches and compilations do this by themselves.
pub struct DefaultFloatMode {
    before: Mode,
    _on_one_thread: PhantomData<*const ()>,
}

impl DefaultFloatMode {
    /// Sets the mode.
    #[must_use]
    pub fn enter() -> Self {
        let mut before = Mode::default();
        // SAFETY: there is room for the mode, and the default is the one that Rust assumes.
        unsafe { (fegetmode(&mut before), fesetmode(DEFAULT)) };
        Self { before, _on_one_thread: PhantomData }
    }
}

impl Drop for DefaultFloatMode {
    fn drop(&mut self) {
        // SAFETY: this thread had that mode.
        unsafe { fesetmode(&self.before) };
    }
}
