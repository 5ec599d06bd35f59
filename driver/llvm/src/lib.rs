//! LLVM's optimiser, code generator and linker, for a process that must live on. It knows no target.

use oven_bridge as _;

pub use ffi::*;

#[allow(clippy::missing_safety_doc, reason = "cxx moves the comments out of Clippy's sight")]
#[cxx::bridge(namespace = "oven")]
mod ffi {
    /// A processor, in LLVM's words, and the passes that suit it.
    #[derive(Debug)]
    struct Machine {
        /// As for `llc -mtriple`.
        triple: String,
        /// As for `llc -mcpu`.
        cpu: String,
        /// As for `llc -mattr`.
        features: String,
        /// As for `llc -O`.
        level: u8,
    }

    /// Which passes run.
    #[derive(Debug)]
    struct Passes {
        /// As for `opt --passes`, with those of `cpp/passes.h` too.
        optimiser: &'static str,
        /// The most loops of one function that a pass visits.
        max_loops: u32,
        /// Whether the optimiser may take `i64` to be as cheap as `i32`.
        widens_to_i64: bool,
        /// Optimisations that the code generator leaves out, as in `llc -debug-pass=Arguments`.
        skipped: &'static str,
    }

    /// Something in a module that a code generator may be unable to handle.
    #[derive(Debug)]
    struct Construct {
        /// Such as `llvm.fabs.f32`, `addrspace(3)` or `va_arg`.
        name: String,
        /// An intrinsic's name without its types, or else the name again.
        family: String,
    }

    unsafe extern "C++" {
        include!("module.h");

        /// An LLVM module, with a context and a target machine of its own.
        type Module;

        /// An empty one.
        fn new_module(machine: &Machine) -> Result<UniquePtr<Module>>;
        /// Changes the machine for one with the same data layout.
        fn set_machine(self: Pin<&mut Module>, machine: &Machine) -> Result<()>;
        /// Its `LLVMContextRef`.
        fn raw_context(self: &Module) -> *mut u8;
        /// Its `LLVMModuleRef`.
        fn raw(self: &Module) -> *mut u8;
        /// Verifies new contents, and takes them: an `LLVMModuleRef` in its context, with no owner.
        unsafe fn adopt(self: Pin<&mut Module>, contents: *mut u8) -> Result<()>;
        /// Reads new contents from LLVM's text.
        fn parse(self: Pin<&mut Module>, text: &str) -> Result<()>;
        /// Its text.
        fn print(self: &Module) -> String;
        /// Adds a module flag, unless it is there.
        fn add_flag(self: Pin<&mut Module>, key: &str, value: u32);
        /// Lists the global strings whose names have this prefix, in named metadata.
        fn list_strings(self: Pin<&mut Module>, prefix: &str, metadata: &str);
        /// All that it has beyond plain arithmetic, memory accesses and control flow.
        fn constructs(self: &Module) -> Vec<Construct>;

        /// Runs the optimiser. A fatal error leaks the module.
        fn optimise(module: UniquePtr<Module>, passes: &Passes) -> Result<UniquePtr<Module>>;
        /// Generates an object or assembly. A fatal error leaks the module.
        fn emit(module: UniquePtr<Module>, passes: &Passes, as_object: bool) -> Result<Vec<u8>>;
        /// The same in a child process, so no failure, not even a crash, leaves a trace in this one.
        fn emit_in_child(module: &Module, passes: &Passes, as_object: bool) -> Result<Vec<u8>>;

        /// Runs `ld.lld`. The error holds its messages.
        fn link_elf(arguments: &[&str]) -> Result<()>;
        /// From now on, a crash ends the process with this message and status 1. For programs only.
        fn exit_on_crash(message: &'static str);
    }
}
