// Function passes that LLVM lacks. A pipeline names each with its one number: `split-blocks<1000>`.
#pragma once

#include "llvm/IR/PassManager.h"

namespace oven {

// Cuts each block into pieces of about this many instructions. Several passes take time that is
// quadratic in the length of a block.
struct SplitBlocks : llvm::PassInfoMixin<SplitBlocks> {
  unsigned length;
  llvm::PreservedAnalyses run(llvm::Function &function, llvm::FunctionAnalysisManager &analyses);
};

// Asks for loops to be unrolled fully where that makes the indices of a local array constant, if the
// array has at most this many bytes and the code stays small. It can then live in registers.
struct PlanLocalArrays : llvm::PassInfoMixin<PlanLocalArrays> {
  unsigned maxBytes;
  llvm::PreservedAnalyses run(llvm::Function &function, llvm::FunctionAnalysisManager &analyses);
};

// Asks for four or two copies of each innermost counted loop, within this many instructions. LLVM would
// make eight of a short loop, which are slow to compile, and none of one with some arithmetic, which
// leaves a single load in flight.
struct PlanUnrolling : llvm::PassInfoMixin<PlanUnrolling> {
  unsigned budget;
  llvm::PreservedAnalyses run(llvm::Function &function, llvm::FunctionAnalysisManager &analyses);
};

// Gives each stream of accesses in an innermost loop a pointer, which one addition advances. That takes
// two registers, so a loop with more streams than this is left alone.
struct StepPointers : llvm::PassInfoMixin<StepPointers> {
  unsigned maxStreams;
  llvm::PreservedAnalyses run(llvm::Function &function, llvm::FunctionAnalysisManager &analyses);
};

} // namespace oven
