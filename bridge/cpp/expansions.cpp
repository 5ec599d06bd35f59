// MLIR's own expansions, as passes that touch no other op. The stock passes fold whatever they meet,
// and a math op on constants then gets the bits of the host's library.
#include "pass.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ComplexToStandard/ComplexToStandard.h"
#include "mlir/Conversion/ControlFlowToSCF/ControlFlowToSCF.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Transforms/Transforms.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Transforms/DialectConversion.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace bridge {
namespace {

LogicalResult convert(Operation *root, RewritePatternSet patterns, bool (*mustGo)(Operation *)) {
  ConversionTarget target(*root->getContext());
  // The driver folds only illegal ops.
  target.markUnknownOpDynamicallyLegal([=](Operation *op) { return !mustGo(op); });
  return applyPartialConversion(root, target, std::move(patterns));
}

LogicalResult expandAffine(Operation *root) {
  RewritePatternSet patterns(root->getContext());
  populateAffineToStdConversionPatterns(patterns);
  populateAffineToVectorConversionPatterns(patterns);
  affine::populateAffineExpandIndexOpsPatterns(patterns);
  return convert(root, std::move(patterns),
                 [](Operation *op) { return isa_and_present<affine::AffineDialect>(op->getDialect()); });
}

LogicalResult serialiseLoops(Operation *root) {
  RewritePatternSet patterns(root->getContext());
  populateSCFToControlFlowConversionPatterns(patterns);
  return convert(root, std::move(patterns),
                 [](Operation *op) { return isa<scf::ForallOp, scf::ParallelOp>(op); });
}

LogicalResult expandComplex(Operation *root) {
  RewritePatternSet patterns(root->getContext());
  populateComplexToStandardConversionPatterns(patterns);
  return convert(root, std::move(patterns), [](Operation *op) {
    using namespace complex;
    return isa_and_present<ComplexDialect>(op->getDialect()) &&
           !isa<BitcastOp, ConstantOp, CreateOp, ImOp, ReOp>(op);
  });
}

LogicalResult expandLinalg(Operation *root) {
  IRRewriter rewriter(root->getContext());
  auto expand = [&](linalg::LinalgOp op) {
    if (!op.hasPureBufferSemantics())
      return WalkResult(op.emitOpError("must be bufferised to be device code"));
    rewriter.setInsertionPoint(op);
    if (failed(linalg::linalgOpToLoops(rewriter, op)))
      return WalkResult(op.emitOpError("cannot be turned into loops"));
    rewriter.eraseOp(op);
    return WalkResult::advance();
  };
  return failure(root->walk(expand).wasInterrupted());
}

LogicalResult expandViews(Operation *root) {
  RewritePatternSet patterns(root->getContext());
  memref::populateExpandStridedMetadataPatterns(patterns);
  SmallVector<Operation *> views;
  root->walk([&](Operation *op) {
    if (isa<memref::SubViewOp, memref::CollapseShapeOp, memref::ExpandShapeOp>(op))
      views.push_back(op);
  });
  auto config = GreedyRewriteConfig().setStrictness(GreedyRewriteStrictness::ExistingAndNewOps);
  return applyOpPatternsGreedily(views, std::move(patterns), config);
}

// The stock one can end only a func.func.
struct Lifting final : ControlFlowToSCFTransformation {
  FailureOr<Operation *> createUnreachableTerminator(Location location, OpBuilder &builder,
                                                     Region &region) override {
    Operation *owner = region.getParentOp();
    auto function = dyn_cast<FunctionOpInterface>(owner);
    auto types = function ? TypeRange(function.getResultTypes()) : TypeRange(owner->getResults());
    OperationState state(location, function ? (owner->getName().getDialectNamespace() + ".return").str()
                                            : scf::YieldOp::getOperationName().str());
    for (Type type : types)
      state.addOperands(getUndefValue(location, builder, type));
    return builder.create(state);
  }
};

LogicalResult liftBranches(Operation *root) {
  IRRewriter rewriter(root->getContext());
  (void)eraseUnreachableBlocks(rewriter, root->getRegions());
  Lifting lifting;
  auto lift = [&](Operation *op) {
    if (!isa<FunctionOpInterface, scf::ExecuteRegionOp>(op))
      return WalkResult::advance();
    Region &region = op->getRegion(0);
    // Blocks can be joined only if they all leave the region by one kind of op.
    for (Block &block : region)
      if (auto end = dyn_cast<ub::UnreachableOp>(block.back())) {
        rewriter.setInsertionPoint(end);
        (void)lifting.createUnreachableTerminator(end.getLoc(), rewriter, region);
        rewriter.eraseOp(end);
      }
    DominanceInfo dominance;
    return WalkResult(LogicalResult(transformCFGToSCF(region, lifting, dominance)));
  };
  return failure(root->walk(lift).wasInterrupted());
}

struct Expansion {
  StringLiteral argument, description;
  LogicalResult (*run)(Operation *);
  void (*needs)(DialectRegistry &);
};

template <typename... Dialects> void needs(DialectRegistry &registry) {
  registry.insert<arith::ArithDialect, Dialects...>();
}

constexpr Expansion expansions[] = {
    {"expand-only-affine", "lower-affine, without folding other ops", expandAffine,
     needs<memref::MemRefDialect, scf::SCFDialect, vector::VectorDialect>},
    {"expand-only-complex", "convert-complex-to-standard, without folding other ops", expandComplex,
     needs<math::MathDialect>},
    {"expand-only-linalg", "convert-linalg-to-loops, without folding other ops", expandLinalg,
     needs<affine::AffineDialect, memref::MemRefDialect, scf::SCFDialect>},
    {"expand-only-views", "expand-strided-metadata, without folding other ops", expandViews,
     needs<affine::AffineDialect>},
    {"serialise-parallel-loops", "Turn scf.forall and scf.parallel into scf.for", serialiseLoops,
     needs<>},
    {"lift-branches", "lift-cf-to-scf, for a gpu.func too", liftBranches,
     needs<cf::ControlFlowDialect, scf::SCFDialect, ub::UBDialect>},
};

template <size_t row> struct ExpansionPass final : PassWrapper<ExpansionPass<row>, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ExpansionPass)

  StringRef getArgument() const override { return expansions[row].argument; }
  StringRef getDescription() const override { return expansions[row].description; }
  void getDependentDialects(DialectRegistry &all) const override { expansions[row].needs(all); }

  void runOnOperation() override {
    if (failed(expansions[row].run(this->getOperation())))
      this->signalPassFailure();
  }
};

template <size_t... rows> void registerRows(std::index_sequence<rows...>) {
  (PassRegistration<ExpansionPass<rows>>(), ...);
}

} // namespace

void register_expansion_passes() {
  // Another plugin that holds the bridge may have come first.
  if (!PassInfo::lookup(expansions[0].argument))
    registerRows(std::make_index_sequence<std::size(expansions)>());
}

} // namespace bridge
