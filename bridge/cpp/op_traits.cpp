// Which of MLIR's traits each `Trait` stands for, and how it is verified.
#include "op_model.h"

#include "oven-bridge/src/ffi/dialect.rs.h"

#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;

namespace bridge {
namespace {

using Verifier = LogicalResult (*)(Operation *);

struct Row {
  Trait trait;
  std::array<TypeID, 2> ids;
  Verifier verify;
};

struct Names : detail::FallbackTypeIDResolver {
  using FallbackTypeIDResolver::registerImplicitTypeID;
};

// MLIR knows a trait by its compiler's spelling of a type, so a row has the IDs for Clang and GCC.
// Never use `TypeID::get` or `hasTrait<>` for a trait in the bridge. They give this compiler's ID,
// which the linker then shares with MLIR's C API, so that it too no longer finds the trait.
template <template <typename> class Stock> Row row(Trait trait, Verifier verify = nullptr) {
  std::string name = llvm::getTypeName<Stock<void>>().split('<').first.str();
  // MLIR keeps pointers to these.
  static const std::string byClang = name + "<Empty>";
  static const std::string byGcc = name + "<mlir::TypeID::get<" + name + ">()::Empty>";
  return {trait,
          {Names::registerImplicitTypeID(byClang), Names::registerImplicitTypeID(byGcc)},
          verify};
}

LogicalResult verifySingleBlock(Operation *op) {
  for (Region &region : op->getRegions())
    if (!region.hasOneBlock())
      return op->emitOpError("expects region #") << region.getRegionNumber() << " to have 1 block";
  return success();
}

LogicalResult verifyReturnLike(Operation *op) {
  return success(succeeded(OpTrait::impl::verifyZeroResults(op)) &&
                 succeeded(OpTrait::impl::verifyZeroSuccessors(op)));
}

ArrayRef<Row> rows() {
  using namespace OpTrait;
  static const Row table[] = {
      row<IsTerminator>(Trait::Terminator, OpTrait::impl::verifyIsTerminator),
      row<IsTerminator>(Trait::ReturnLike, OpTrait::impl::verifyIsTerminator),
      row<ReturnLike>(Trait::ReturnLike, verifyReturnLike),
      row<NoTerminator>(Trait::NoTerminator),
      row<SingleBlock>(Trait::SingleBlock, verifySingleBlock),
      // The op's model verifies this one after the regions.
      row<IsIsolatedFromAbove>(Trait::IsolatedFromAbove),
      row<IsCommutative>(Trait::Commutative),
      row<SameOperandsAndResultType>(Trait::SameOperandsAndResultType,
                                     OpTrait::impl::verifySameOperandsAndResultType),
      row<Elementwise>(Trait::Elementwise, OpTrait::impl::verifyElementwise),
      row<Scalarizable>(Trait::Scalarizable),
      row<Vectorizable>(Trait::Vectorizable),
      row<Tensorizable>(Trait::Tensorizable),
      row<HasRecursiveMemoryEffects>(Trait::RecursiveMemoryEffects),
      row<RecursivelySpeculatableImplTrait>(Trait::RecursivelySpeculatable),
  };
  return table;
}

} // namespace

SmallVector<TypeID> traitIds(const OpDefinition &definition) {
  SmallVector<TypeID> ids;
  for (const Row &row : rows())
    if (definition.has(row.trait))
      llvm::append_range(ids, row.ids);
  return ids;
}

LogicalResult verifyTraits(Operation *op) {
  for (const Row &row : rows())
    if (row.verify && definitionOf(op).has(row.trait) && failed(row.verify(op)))
      return failure();
  return success();
}

bool hasTrait(Operation *op, Trait trait) {
  return llvm::all_of(rows(), [&](const Row &row) {
    return row.trait != trait ||
           llvm::any_of(row.ids, [&](TypeID id) { return op->getName().hasTrait(id); });
  });
}

} // namespace bridge
