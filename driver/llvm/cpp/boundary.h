// Keeps LLVM's failures from ending the process.
#pragma once

#include "oven-llvm/src/lib.rs.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"

#include <shared_mutex>

namespace oven {

template <class Text> llvm::StringRef view(const Text &text) { return {text.data(), text.size()}; }

// Shared by whatever uses LLVM's global options, which lld resets, or its locks, which a fork copies.
inline std::shared_mutex globalState;

// The last resort. A fatal error skips the frames of the work, so all that they own is leaked, and so
// is the module, which they may have left in any state.
void guarded(std::unique_ptr<Module> &module, llvm::function_ref<void()> work);

// Does the work on a copy of this process, and returns or throws what it does.
std::string inChild(llvm::function_ref<std::string()> work);

} // namespace oven
