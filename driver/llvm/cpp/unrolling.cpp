// What is to be unrolled.
#include "passes.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace oven {
namespace {

using Loops = SmallSetVector<Loop *, 8>;

void addFlag(Loop &loop, StringRef name) {
  LLVMContext &context = loop.getHeader()->getContext();
  MDNode *flag = MDNode::get(context, MDString::get(context, name));
  loop.setLoopID(makePostTransformationMetadata(context, loop.getLoopID(), {}, flag));
}

bool hasHint(const Loop *loop) { return hasUnrollTransformation(loop) != TM_Unspecified; }

// Adds the loops whose counters the expression depends on. False if it depends on anything else but
// the array, or on a loop whose count is not settled by those around it.
bool addCounters(const SCEV *expression, const Value *array, ScalarEvolution &evolution, Loops &loops) {
  constexpr unsigned maxTrips = 256;
  return !SCEVExprContains(expression, [&](const SCEV *part) {
    if (auto *unknown = dyn_cast<SCEVUnknown>(part))
      return unknown->getValue() != array;
    auto *counter = dyn_cast<SCEVAddRecExpr>(part);
    if (!counter || !loops.insert(const_cast<Loop *>(counter->getLoop())))
      return false;
    const Loop *loop = counter->getLoop();
    const SCEV *count = evolution.getBackedgeTakenCount(loop);
    unsigned mostTrips = evolution.getSmallConstantMaxTripCount(loop);
    return hasHint(loop) || isa<SCEVCouldNotCompute>(count) || !mostTrips || mostTrips > maxTrips ||
           !addCounters(count, array, evolution, loops);
  });
}

// The instructions in these loops, once they and the loops with hints are unrolled.
uint64_t unrolledSize(const Loops &loops, const LoopInfo &nests, ScalarEvolution &evolution) {
  SmallPtrSet<const BasicBlock *, 32> blocks;
  for (Loop *loop : loops)
    blocks.insert_range(loop->blocks());
  uint64_t total = 0;
  for (const BasicBlock *block : blocks) {
    uint64_t size = block->size();
    for (Loop *loop = nests.getLoopFor(block); loop; loop = loop->getParentLoop()) {
      uint64_t copies = loops.contains(loop) ? evolution.getSmallConstantMaxTripCount(loop)
                                             : getIntLoopAttribute(loop, "llvm.loop.unroll.count", 1);
      size = SaturatingMultiply(size, copies);
    }
    total = SaturatingAdd(total, size);
  }
  return total;
}

} // namespace

PreservedAnalyses PlanLocalArrays::run(Function &function, FunctionAnalysisManager &analyses) {
  // LLVM does what the flag asks however large the result is.
  constexpr uint64_t maxInstructions = 20'000;
  struct Plan {
    Loops loops;
    bool isPossible = true;
  };
  MapVector<const Value *, Plan> plans;
  for (Instruction &instruction : function.getEntryBlock())
    if (auto *array = dyn_cast<AllocaInst>(&instruction))
      if (auto bytes = array->getAllocationSize(function.getDataLayout()); bytes && *bytes <= maxBytes)
        plans[array];
  if (plans.empty())
    return PreservedAnalyses::all();

  auto &evolution = analyses.getResult<ScalarEvolutionAnalysis>(function);
  for (BasicBlock &block : function)
    for (Instruction &instruction : block)
      if (Value *pointer = getLoadStorePointerOperand(&instruction))
        if (auto found = plans.find(getUnderlyingObject(pointer)); found != plans.end()) {
          auto &[array, plan] = *found;
          plan.isPossible &= addCounters(evolution.getSCEV(pointer), array, evolution, plan.loops);
        }
  Loops chosen;
  for (auto &[array, plan] : plans) {
    Loops more = chosen;
    if (plan.isPossible && more.set_union(plan.loops) &&
        unrolledSize(more, analyses.getResult<LoopAnalysis>(function), evolution) <= maxInstructions)
      chosen = std::move(more);
  }
  for (Loop *loop : chosen)
    addFlag(*loop, "llvm.loop.unroll.full");
  return PreservedAnalyses::all();
}

PreservedAnalyses PlanUnrolling::run(Function &function, FunctionAnalysisManager &analyses) {
  // Each takes time in proportion to the whole function.
  constexpr unsigned maxLoops = 64;
  auto loops = analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder();
  erase_if(loops, [](Loop *loop) { return !loop->isInnermost(); });
  stable_sort(loops, [](Loop *a, Loop *b) { return a->getLoopDepth() > b->getLoopDepth(); });
  for (Loop *loop : ArrayRef(loops).take_front(maxLoops)) {
    if (hasHint(loop) || loop->getExitingBlock() != loop->getLoopLatch())
      continue;
    unsigned size = 0;
    for (BasicBlock *block : loop->blocks())
      for (Instruction &instruction : *block) {
        auto *call = dyn_cast<CallBase>(&instruction);
        bool forbids = call && (call->isConvergent() || !isa<IntrinsicInst>(call));
        size += forbids ? budget : !isa<PHINode, CastInst>(instruction);
      }
    if (2 * size > budget ||
        !analyses.getResult<ScalarEvolutionAnalysis>(function).hasLoopInvariantBackedgeTakenCount(loop))
      continue;
    addStringMetadataToLoop(loop, "llvm.loop.unroll.count", 4 * size <= budget ? 4 : 2);
    // Without a follow-up, the result would be marked so that no later compiler unrolls it further.
    addFlag(*loop, "llvm.loop.unroll.followup_unrolled");
  }
  return PreservedAnalyses::all();
}

} // namespace oven
