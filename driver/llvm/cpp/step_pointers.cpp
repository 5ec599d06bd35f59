// LLVM's strength reduction stops at the extension of a 32-bit offset such as `i * n + column`, since
// ScalarEvolution seldom keeps an instruction's `nsw`. Here the flag can be trusted: an access through
// a poison offset is undefined, so any address may replace it.
#include "passes.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace oven {
namespace {

// Reads addresses as sums in the width of a pointer. What it cannot see into is an unknown.
struct AddressReader {
  static constexpr unsigned maxDepth = 8;

  Loop &loop;
  ScalarEvolution &evolution;
  Type *wide;

  // The integer, extended with its sign.
  const SCEV *offset(Value *value, unsigned depth) {
    Value *a, *b;
    const APInt *count;
    auto inner = [&](Value *operand) { return offset(operand, depth + 1); };
    // Taking an invariant apart would widen its arithmetic, which only a constant term is worth.
    bool isOpaque = loop.isLoopInvariant(value) && !match(value, m_AddLike(m_Value(), m_ConstantInt()));
    if (depth < maxDepth && !isOpaque) {
      if (match(value, m_SExtLike(m_Value(a))))
        return inner(a);
      if (isExact(value) && match(value, m_AddLike(m_Value(a), m_Value(b))))
        return evolution.getAddExpr(inner(a), inner(b));
      if (isExact(value) && match(value, m_Sub(m_Value(a), m_Value(b))))
        return evolution.getMinusSCEV(inner(a), inner(b));
      if (isExact(value) && match(value, m_Mul(m_Value(a), m_Value(b))))
        return evolution.getMulExpr(inner(a), inner(b));
      if (isExact(value) && match(value, m_Shl(m_Value(a), m_APInt(count))) && count->ult(63))
        return evolution.getMulExpr(inner(a), constant(int64_t(1) << count->getZExtValue()));
      if (Value *step = stepOf(value)) {
        Value *start = cast<PHINode>(value)->getIncomingValueForBlock(loop.getLoopPreheader());
        return evolution.getAddRecExpr(inner(start), inner(step), &loop, SCEV::FlagAnyWrap);
      }
    }
    if (auto *number = dyn_cast<ConstantInt>(value))
      return constant(number->getSExtValue());
    return evolution.getNoopOrSignExtend(evolution.getUnknown(value), wide);
  }

  const SCEV *address(Value *pointer, unsigned depth) {
    auto *element = dyn_cast<GetElementPtrInst>(pointer);
    SmallMapVector<Value *, APInt, 4> indices;
    unsigned bits = wide->getIntegerBitWidth();
    APInt bytes(bits, 0);
    auto fits = [&](auto &index) { return index.first->getType()->getScalarSizeInBits() <= bits; };
    if (!element || depth == maxDepth || !loop.contains(element) ||
        !element->collectOffset(element->getDataLayout(), bits, indices, bytes) ||
        !all_of(indices, fits))
      return evolution.getUnknown(pointer);
    SmallVector<const SCEV *> terms{address(element->getPointerOperand(), depth + 1),
                                    evolution.getConstant(bytes)};
    for (auto &[index, stride] : indices)
      terms.push_back(evolution.getMulExpr(offset(index, 0), evolution.getConstant(stride)));
    return evolution.getAddExpr(terms);
  }

  const SCEV *constant(int64_t number) { return evolution.getConstant(wide, number, true); }

  // Whether the operation gives the same number, or else poison, when done in the wide type.
  bool isExact(Value *value) {
    auto *overflowing = dyn_cast<OverflowingBinaryOperator>(value);
    return !overflowing || overflowing->hasNoSignedWrap() || value->getType() == wide;
  }

  // What each iteration adds, if the value is one of the loop's counters.
  Value *stepOf(Value *value) {
    auto *phi = dyn_cast<PHINode>(value);
    if (!phi || phi->getParent() != loop.getHeader())
      return nullptr;
    Value *next = phi->getIncomingValueForBlock(loop.getLoopLatch()), *step;
    bool counts = match(next, m_c_Add(m_Specific(phi), m_Value(step))) && isExact(next);
    return counts && loop.isLoopInvariant(step) ? step : nullptr;
  }
};

struct Access {
  Use *pointer;
  ConstantInt *displacement;
};

// By first address and step.
using Streams = MapVector<std::pair<const SCEV *, const SCEV *>, SmallVector<Access>>;

Use *pointerOf(Instruction &instruction) {
  if (isa<LoadInst>(instruction))
    return &instruction.getOperandUse(LoadInst::getPointerOperandIndex());
  if (isa<StoreInst>(instruction))
    return &instruction.getOperandUse(StoreInst::getPointerOperandIndex());
  return nullptr;
}

Streams streamsOf(Loop &loop, ScalarEvolution &evolution) {
  Streams streams;
  for (BasicBlock *block : loop.blocks())
    for (Instruction &instruction : *block) {
      Use *pointer = pointerOf(instruction);
      // A pointer to a local array would keep that out of registers, should the loop be unrolled.
      if (!pointer || isa<AllocaInst>(getUnderlyingObject(*pointer)))
        continue;
      Type *wide = evolution.getEffectiveSCEVType(pointer->get()->getType());
      auto *moving = dyn_cast<SCEVAddRecExpr>(AddressReader{loop, evolution, wide}.address(*pointer, 0));
      if (!moving || moving->getLoop() != &loop || !moving->isAffine())
        continue;
      auto *sum = dyn_cast<SCEVAddExpr>(moving->getStart());
      auto *displacement = dyn_cast_or_null<SCEVConstant>(sum ? sum->getOperand(0) : nullptr);
      displacement = displacement ? displacement : cast<SCEVConstant>(evolution.getZero(wide));
      const SCEV *start = evolution.getMinusSCEV(moving->getStart(), displacement);
      streams[{start, moving->getOperand(1)}].push_back({pointer, displacement->getValue()});
    }
  return streams;
}

void stepPointers(Loop &loop, ScalarEvolution &evolution, const Streams &streams) {
  SCEVExpander expander(evolution, "stream");
  Instruction *entry = loop.getLoopPreheader()->getTerminator();
  IRBuilder<> builder(entry);
  SmallVector<WeakTrackingVH> replaced;
  for (auto &[stream, accesses] : streams) {
    Value *start = expander.expandCodeFor(stream.first, nullptr, entry);
    Value *step = expander.expandCodeFor(stream.second, nullptr, entry);
    PHINode *pointer = PHINode::Create(start->getType(), 2, "stream", loop.getHeader()->begin());
    builder.SetInsertPoint(loop.getLoopLatch()->getTerminator());
    pointer->addIncoming(start, entry->getParent());
    pointer->addIncoming(builder.CreatePtrAdd(pointer, step), loop.getLoopLatch());
    for (auto [use, displacement] : accesses) {
      builder.SetInsertPoint(cast<Instruction>(use->getUser()));
      replaced.push_back(use->get());
      use->set(displacement->isZero() ? pointer : builder.CreatePtrAdd(pointer, displacement));
    }
  }
  expander.clear();
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(replaced);
  DeleteDeadPHIs(loop.getHeader());
}

} // namespace

PreservedAnalyses StepPointers::run(Function &function, FunctionAnalysisManager &analyses) {
  for (Loop *loop : analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder()) {
    if (!loop->isInnermost() || !loop->isLoopSimplifyForm())
      continue;
    auto &evolution = analyses.getResult<ScalarEvolutionAnalysis>(function);
    Streams streams = streamsOf(*loop, evolution);
    if (!streams.empty() && streams.size() <= maxStreams)
      stepPointers(*loop, evolution, streams);
  }
  PreservedAnalyses preserved;
  preserved.preserveSet<CFGAnalyses>();
  preserved.preserve<ScalarEvolutionAnalysis>();
  return preserved;
}

} // namespace oven
