#include "passes.h"

#include "llvm/IR/Function.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace oven {

PreservedAnalyses SplitBlocks::run(Function &function, FunctionAnalysisManager &) {
  SmallVector<Instruction *> cuts;
  for (BasicBlock &block : function) {
    unsigned count = 0;
    for (Instruction &instruction : make_range(block.getFirstNonPHIIt(), block.end())) {
      // An allocation is static only in the first block.
      if (isa<AllocaInst>(instruction) && block.isEntryBlock())
        cuts.clear();
      else if (++count > length && !instruction.mayReadOrWriteMemory()) {
        cuts.push_back(&instruction);
        count = 0;
      }
    }
  }
  for (Instruction *cut : reverse(cuts))
    cut->getParent()->splitBasicBlock(cut);
  return cuts.empty() ? PreservedAnalyses::all() : PreservedAnalyses::none();
}

} // namespace oven
