// convert-scf-to-cf splits a block at each op in turn, moving all that follows: quadratic time, and
// as much memory for its undo log. From the last op to the first, each op moves once.
#include "pass.h"

#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Rewrite/PatternApplicator.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace mlir;

namespace bridge {
namespace {

constexpr StringLiteral argument = "convert-scf-to-cf-backwards";

// Tests the counter at the end, as LLVM would arrange at the cost of a new dominator tree for each loop.
LogicalResult lowerRotated(scf::ForOp loop, PatternRewriter &rewriter) {
  Location location = loop.getLoc();
  Block *before = loop->getBlock(), *body = loop.getBody();
  Block *after = rewriter.splitBlock(before, std::next(loop->getIterator()));
  for (Value result : loop.getResults())
    result.replaceAllUsesWith(after->addArgument(result.getType(), location));
  rewriter.inlineRegionBefore(loop.getRegion(), after);

  auto branch = [&](Value counter, ValueRange state) {
    auto below = loop.getUnsignedCmp() ? arith::CmpIPredicate::ult : arith::CmpIPredicate::slt;
    Value goesOn = arith::CmpIOp::create(rewriter, location, below, counter, loop.getUpperBound());
    SmallVector<Value> arguments{counter};
    llvm::append_range(arguments, state);
    return cf::CondBranchOp::create(rewriter, location, goesOn, body, arguments, after, state);
  };
  Operation *yield = body->getTerminator();
  rewriter.setInsertionPoint(yield);
  Value next = arith::AddIOp::create(rewriter, location, body->getArgument(0), loop.getStep());
  auto test = branch(next, yield->getOperands());
  rewriter.eraseOp(yield);
  auto isForLlvm = [](NamedAttribute it) { return it.getValue().getDialect().getNamespace() == "llvm"; };
  if (auto hints = llvm::filter_to_vector(loop->getAttrs(), isForLlvm); !hints.empty()) {
    // Those of a conditional branch would not reach LLVM.
    test.setSuccessor(rewriter.createBlock(after), 0);
    cf::BranchOp::create(rewriter, location, body, test.getTrueDestOperands())->setAttrs(hints);
    test.getTrueDestOperandsMutable().clear();
  }

  rewriter.setInsertionPoint(loop);
  branch(loop.getLowerBound(), loop.getInitArgs());
  rewriter.eraseOp(loop);
  return success();
}

struct Backwards final : PassWrapper<Backwards, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Backwards)

  StringRef getArgument() const override { return argument; }
  StringRef getDescription() const override { return "convert-scf-to-cf in linear time"; }

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<arith::ArithDialect, cf::ControlFlowDialect>();
  }

  void runOnOperation() override {
    SmallVector<Operation *> outerFirst;
    bool hasOthers = false;
    getOperation()->walk<WalkOrder::PreOrder, ReverseIterator>([&](Operation *op) {
      if (isa<scf::IfOp, scf::ForOp, scf::WhileOp>(op)) {
        outerFirst.push_back(op);
      } else if (op->getNumRegions() && op != getOperation() && !isa<FunctionOpInterface>(op)) {
        // Its regions may have to be single blocks.
        hasOthers = true;
        return WalkResult::skip();
      }
      return WalkResult::advance();
    });

    RewritePatternSet patterns(&getContext());
    populateSCFToControlFlowConversionPatterns(patterns);
    patterns.add(lowerRotated, /*benefit=*/2);
    FrozenRewritePatternSet frozen(std::move(patterns));
    PatternApplicator applicator(frozen);
    applicator.applyDefaultCostModel();
    PatternRewriter rewriter(&getContext());
    for (Operation *op : outerFirst)
      hasOthers |= failed(applicator.matchAndRewrite(op, rewriter));
    if (!hasOthers)
      return;

    OpPassManager stock(getOperation()->getName());
    stock.addPass(createSCFToControlFlowPass());
    if (failed(runPipeline(stock, getOperation())))
      signalPassFailure();
  }
};

} // namespace

void register_branch_pass() {
  // Another plugin that holds the bridge may have come first.
  if (!PassInfo::lookup(argument))
    PassRegistration<Backwards>();
}

} // namespace bridge
