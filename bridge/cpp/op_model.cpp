// Forwards the hooks of a registered op to its definition in Rust.
#include "op_model.h"

#include "oven-bridge/src/ffi/dialect.rs.h"
#include "rust_text.h"
#include "syntax_state.h"

#include "mlir/CAPI/IR.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;

namespace bridge {
namespace {

// An op's TypeID is the address of its definition, which is a Rust static.
const OpDefinition &definitionOf(Operation *op) {
  return *static_cast<const OpDefinition *>(op->getName().getTypeID().getAsOpaquePointer());
}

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
    return definitionOf(op).effects().empty() ? Speculation::Speculatable
                                              : Speculation::NotSpeculatable;
  }
};

detail::InterfaceMap interfaces() {
  detail::InterfaceMap map;
  map.insertModels<EffectsModel, SpeculationModel>();
  return map;
}

class OpModel final : public OperationName::Impl {
public:
  OpModel(Dialect &dialect, const OpDefinition &definition)
      : Impl(ref(definition.name()), &dialect, TypeID::getFromOpaquePointer(&definition),
             interfaces()),
        definition(definition) {}

  LogicalResult verifyInvariants(Operation *op) override {
    return success(definition.verify_hook(wrap(op)));
  }

  OperationName::ParseAssemblyFn getParseAssemblyFn() override {
    return [this](OpAsmParser &parser, OperationState &state) -> ParseResult {
      RawParser raw{parser, &parser, &state, nullptr};
      return success(definition.parse_hook(raw));
    };
  }

  void printAssembly(Operation *op, OpAsmPrinter &printer, StringRef defaultDialect) override {
    StringRef spelling = name.getValue();
    if (defaultDialect == dialect->getNamespace())
      spelling = spelling.drop_front(defaultDialect.size() + 1);
    printer << spelling;
    RawPrinter raw{printer, &printer};
    definition.print_hook(wrap(op), raw);
  }

  LogicalResult foldHook(Operation *op, ArrayRef<Attribute>,
                         SmallVectorImpl<OpFoldResult> &results) override {
    RawFolded folded = definition.fold_hook(wrap(op));
    if (Value value = unwrap(folded.value))
      results.push_back(value);
    else if (Attribute constant = unwrap(folded.constant))
      results.push_back(constant);
    else
      return failure();
    return success();
  }

  // These ops have no regions, traits or canonicalization patterns.
  LogicalResult verifyRegionInvariants(Operation *) override { return success(); }
  bool hasTrait(TypeID) override { return false; }
  void getCanonicalizationPatterns(RewritePatternSet &, MLIRContext *) override {}

  // They keep their attributes in the dictionary, and have no properties.
  std::optional<Attribute> getInherentAttr(Operation *op, StringRef name) override {
    return op->getDiscardableAttr(name);
  }
  void setInherentAttr(Operation *op, StringAttr name, Attribute value) override {
    op->setDiscardableAttr(name, value);
  }
  void populateDefaultAttrs(const OperationName &, NamedAttrList &) override {}
  void populateInherentAttrs(Operation *, NamedAttrList &) override {}
  LogicalResult verifyInherentAttrs(OperationName, NamedAttrList &,
                                    function_ref<InFlightDiagnostic()>) override {
    return success();
  }
  int getOpPropertyByteSize() override { return 0; }
  void initProperties(OperationName, OpaqueProperties, OpaqueProperties) override {}
  void deleteProperties(OpaqueProperties) override {}
  void populateDefaultProperties(OperationName, OpaqueProperties) override {}
  LogicalResult setPropertiesFromAttr(OperationName, OpaqueProperties, Attribute,
                                      function_ref<InFlightDiagnostic()> emitError) override {
    return emitError() << "this op has no properties; write its attributes in { }";
  }
  Attribute getPropertiesAsAttr(Operation *) override { return {}; }
  void copyProperties(OpaqueProperties, OpaqueProperties) override {}
  bool compareProperties(OpaqueProperties, OpaqueProperties) override { return true; }
  llvm::hash_code hashProperties(OpaqueProperties) override { return llvm::hash_code(0); }

private:
  const OpDefinition &definition;
};

} // namespace

void registerOp(Dialect &dialect, const OpDefinition &definition) {
  SmallVector<StringRef> attributeNames;
  for (size_t i = 0; i < definition.attribute_count(); ++i)
    attributeNames.push_back(ref(definition.attribute_name(i)));
  RegisteredOperationName::insert(std::make_unique<OpModel>(dialect, definition), attributeNames);
}

} // namespace bridge
