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

    unsafe extern "C++" {
        include!("llvm_pipeline.h");

        #[namespace = "llvm"]
        type Module;
        #[namespace = "llvm"]
        type TargetMachine;

        fn optimise_module(
            module: Pin<&mut Module>,
            machine: Pin<&mut TargetMachine>,
            passes: &str,
            max_loops: u32,
        ) -> bool;
        fn emit_module(
            module: Pin<&mut Module>,
            machine: Pin<&mut TargetMachine>,
            as_object: bool,
            skipped: &[&str],
            code: &mut Vec<u8>,
        ) -> bool;
    }

    extern "Rust" {
        type Job<'a>;
        fn run(self: &mut Job);
    }
}
