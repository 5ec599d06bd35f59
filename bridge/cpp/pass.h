// Registers passes and pipelines that are defined in Rust, and the stock ones that they build on.
#pragma once

#include "mlir-c/IR.h"
#include "rust/cxx.h"

namespace bridge {

struct PassDefinition;
struct RawPass;

void register_pass(const PassDefinition &definition);
void enable_pass_wrappers(MlirDialectRegistry registry);
// Registers convert-scf-to-cf-backwards.
void register_branch_pass();
// Registers the passes of expansions.cpp.
void register_expansion_passes();
bool run_nested_pipeline(RawPass &pass, rust::Str pipeline, MlirOperation op);

void register_kernel_dialects(MlirDialectRegistry registry);
void register_kernel_passes();
void register_host_dialects(MlirDialectRegistry registry);
void register_host_passes();

} // namespace bridge
