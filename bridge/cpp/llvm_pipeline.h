// Runs LLVM's optimiser and code generator with passes of the caller's choosing.
#pragma once

#include "rust/cxx.h"

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace bridge {

// Both return false if LLVM cannot build the pipeline.
bool optimise_module(llvm::Module &module, llvm::TargetMachine &machine, rust::Str passes,
                     uint32_t max_loops);
bool emit_module(llvm::Module &module, llvm::TargetMachine &machine, bool as_object,
                 rust::Slice<const rust::Str> skipped, rust::Vec<uint8_t> &code);

} // namespace bridge
