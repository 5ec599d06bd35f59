// LLVM's code generation and linker, made safe to call from a process that must live on.
#pragma once

#include "rust/cxx.h"

namespace bridge {

struct Job;

// Returns false, with the reason, if LLVM reports a fatal error during the job.
bool run_until_fatal_error(Job &job, rust::String &reason);
// Runs ld.lld. Returns false, with its messages, if it fails.
bool link_elf(rust::Slice<const rust::Slice<const uint8_t>> arguments, rust::String &messages);
void exit_on_crash(rust::Str message);

} // namespace bridge
