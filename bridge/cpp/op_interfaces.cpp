// MLIR's interfaces, answered from the definition of an op.
//
// To add one, write its `FallbackModel` here and insert that in `opInterfaces`.
#include "op_model.h"

#include "oven-bridge/src/ffi/dialect.rs.h"

#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Transforms/InliningUtils.h"

using namespace mlir;

namespace bridge {
namespace {

MemoryEffects::Effect *toMlir(EffectKind kind) {
  switch (kind) {
  case EffectKind::Allocate:
    return MemoryEffects::Allocate::get();
  case EffectKind::Read:
    return MemoryEffects::Read::get();
  default:
    return MemoryEffects::Write::get();
  }
}

struct EffectsModel : MemoryEffectOpInterface::FallbackModel<EffectsModel> {
  void getEffects(Operation *op, SmallVectorImpl<MemoryEffects::EffectInstance> &effects) const {
    for (const Effect &effect : definitionOf(op).effects()) {
      auto [subject, index] = effect.on;
      if (subject == SubjectKind::Operand && index < op->getNumOperands())
        effects.emplace_back(toMlir(effect.kind), &op->getOpOperand(index));
      else if (subject == SubjectKind::Result && index < op->getNumResults())
        effects.emplace_back(toMlir(effect.kind), op->getOpResult(index));
      else
        effects.emplace_back(toMlir(effect.kind));
    }
  }
};

struct SpeculationModel : ConditionallySpeculatable::FallbackModel<SpeculationModel> {
  Speculation::Speculatability getSpeculatability(Operation *op) const {
    if (!definitionOf(op).effects().empty())
      return Speculation::NotSpeculatable;
    if (definitionOf(op).has(Trait::RecursivelySpeculatable))
      return Speculation::RecursivelySpeculatable;
    // A region may never end.
    return op->getNumRegions() == 0 ? Speculation::Speculatable : Speculation::NotSpeculatable;
  }
};

struct Inliner : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Region *, Region *, bool, IRMapping &) const override { return true; }

  // An op means the same in any function, unless it ends the function's block or names its parent.
  bool isLegalToInline(Operation *op, Region *, bool, IRMapping &) const override {
    return !isa<CallableOpInterface>(op->getParentOp()) ||
           (!hasTrait(op, Trait::Terminator) && definitionOf(op).parents().empty());
  }
};

} // namespace

detail::InterfaceMap opInterfaces() {
  detail::InterfaceMap map;
  map.insertModels<EffectsModel, SpeculationModel>();
  return map;
}

std::unique_ptr<DialectInterface> inlinerInterface(Dialect &dialect) {
  return std::make_unique<Inliner>(&dialect);
}

} // namespace bridge
