#pragma once

#include "rust/cxx.h"
#include "llvm/ADT/StringRef.h"

namespace bridge {

inline llvm::StringRef ref(rust::Str text) { return {text.data(), text.size()}; }

// MLIR's strings may hold any bytes, and Rust's may not.
inline rust::String toRust(llvm::StringRef text) {
  return rust::String::lossy(text.data(), text.size());
}

} // namespace bridge
