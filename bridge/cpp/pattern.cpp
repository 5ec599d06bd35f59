#include "pattern.h"

#include "op_model.h"
#include "oven-bridge/src/ffi/dialect.rs.h"
#include "rust_text.h"

#include "mlir/CAPI/IR.h"
#include "mlir/IR/PatternMatch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace bridge {

// One run of one pattern.
struct RawRewriter {
  PatternRewriter &rewriter;
  // The nearest op that is isolated from above. Other threads may be rewriting what is outside it.
  Operation *scope;
  // These stay in place until the pattern has returned, when no handle to them is left.
  llvm::SetVector<Operation *> erased = {};
  bool changed = false;
};

namespace {

thread_local RawRewriter *running = nullptr;

// The rewriter that must hear of an edit to this op, if any.
PatternRewriter *noteEdit(Operation *op) {
  if (!running || !op || !running->scope->isAncestor(op))
    return nullptr;
  running->changed = true;
  return &running->rewriter;
}

struct RustPattern final : RewritePattern {
  RustPattern(MLIRContext *context, const OpDefinition &definition, size_t index)
      : RewritePattern(ref(definition.name()), /*benefit=*/1, context), index(index) {}

  LogicalResult matchAndRewrite(Operation *op, PatternRewriter &rewriter) const override {
    RawRewriter raw{rewriter, op};
    while (Operation *parent = raw.scope->getParentOp()) {
      raw.scope = parent;
      if (hasTrait(parent, Trait::IsolatedFromAbove))
        break;
    }
    llvm::SaveAndRestore<RawRewriter *> guard(running, &raw);
    definitionOf(op).pattern_hook(index, wrap(op), raw);
    while (!raw.erased.empty()) {
      Operation *next = raw.erased.front();
      next->walk([&](Operation *inner) { raw.erased.remove(inner); });
      if (!next->use_empty())
        next->emitOpError("is still in use, so a pattern cannot erase it");
      else if (noteEdit(next))
        rewriter.eraseOp(next);
    }
    return success(raw.changed);
  }

  size_t index;
};

} // namespace

void addPatterns(RewritePatternSet &patterns, const OpDefinition &definition) {
  for (size_t i = 0; i < definition.pattern_count(); ++i)
    patterns.add<RustPattern>(patterns.getContext(), definition, i);
}

void replace_results(RawRewriter &raw, MlirOperation op, rust::Slice<const MlirValue> values) {
  SmallVector<Value> unwrapped;
  if (noteEdit(unwrap(op)))
    raw.rewriter.replaceAllOpUsesWith(unwrap(op),
                                      unwrapList(values.size(), values.data(), unwrapped));
}

bool erase_later(RawRewriter &raw, MlirOperation op) {
  if (!raw.scope->isProperAncestor(unwrap(op)))
    return false;
  raw.erased.insert(unwrap(op));
  return true;
}

void notify_modified(MlirOperation op) {
  if (PatternRewriter *rewriter = noteEdit(unwrap(op)))
    rewriter->modifyOpInPlace(unwrap(op), [] {});
}

void replace_uses(MlirValue value, MlirValue replacement) {
  for (OpOperand &use : llvm::make_early_inc_range(unwrap(value).getUses())) {
    use.set(unwrap(replacement));
    notify_modified(wrap(use.getOwner()));
  }
}

void place_op(MlirOperation handle, MlirBlock block, MlirOperation before) {
  Operation *op = unwrap(handle);
  OpBuilder::InsertPoint previous;
  if (op->getBlock()) {
    previous = {op->getBlock(), std::next(op->getIterator())};
    op->remove();
  }
  auto place = unwrap(before) ? unwrap(before)->getIterator() : unwrap(block)->end();
  unwrap(block)->getOperations().insert(place, op);

  PatternRewriter *rewriter = noteEdit(op);
  OpBuilder::Listener *listener = rewriter ? rewriter->getListener() : nullptr;
  if (listener && previous.isSet())
    listener->notifyOperationInserted(op, previous);
  else if (listener)
    op->walk<WalkOrder::PreOrder>([&](Operation *o) { listener->notifyOperationInserted(o, {}); });
}

} // namespace bridge
