// Runs patterns that are written in Rust, and tells MLIR's rewriter of their edits.
#pragma once

#include "mlir-c/IR.h"
#include "rust/cxx.h"

namespace bridge {

struct RawRewriter;

void replace_results(RawRewriter &rewriter, MlirOperation op, rust::Slice<const MlirValue> values);
// False if the op is beyond the pattern's reach.
bool erase_later(RawRewriter &rewriter, MlirOperation op);

// Handles make every edit through these, which notify the pattern that runs on this thread, if any.
void notify_modified(MlirOperation op);
void replace_uses(MlirValue value, MlirValue replacement);
void place_op(MlirOperation op, MlirBlock block, MlirOperation before);

} // namespace bridge
