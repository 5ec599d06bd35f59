pub use bridge::*;

use crate::backend::Job;

#[cxx::bridge(namespace = "bridge")]
pub(crate) mod bridge {
    unsafe extern "C++" {
        include!("backend.h");

        /// A fatal error skips the frames of the job without unwinding them.
        unsafe fn run_until_fatal_error(job: &mut Job, reason: &mut String) -> bool;
        fn link_elf(arguments: &[&[u8]], messages: &mut String) -> bool;
        fn exit_on_crash(message: &'static str);
    }

    extern "Rust" {
        type Job<'a>;
        fn run(self: &mut Job);
    }
}
