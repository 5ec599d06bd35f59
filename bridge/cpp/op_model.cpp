// Forwards the hooks of a registered op to its definition in Rust.
#include "op_model.h"

#include "oven-bridge/src/ffi/dialect.rs.h"
#include "rust_text.h"
#include "syntax_state.h"

#include "mlir/CAPI/IR.h"

using namespace mlir;

namespace bridge {
namespace {

class OpModel final : public OperationName::Impl {
public:
  OpModel(Dialect &dialect, const OpDefinition &definition)
      : Impl(ref(definition.name()), &dialect, TypeID::getFromOpaquePointer(&definition),
             opInterfaces()),
        definition(definition), traits(traitIds(definition)) {}

  bool hasTrait(TypeID id) override { return llvm::is_contained(traits, id); }

  LogicalResult verifyInvariants(Operation *op) override {
    return success(definition.verify_hook(wrap(op), Stage::Fields) && succeeded(verifyTraits(op)) &&
                   definition.verify_hook(wrap(op), Stage::Op));
  }

  LogicalResult verifyRegionInvariants(Operation *op) override {
    if (definition.has(Trait::IsolatedFromAbove) &&
        failed(OpTrait::impl::verifyIsIsolatedFromAbove(op)))
      return failure();
    return success(definition.verify_hook(wrap(op), Stage::Regions));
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

  LogicalResult foldHook(Operation *op, ArrayRef<Attribute> constants,
                         SmallVectorImpl<OpFoldResult> &results) override {
    RawFolded folded = definition.fold_hook(wrap(op));
    if (Value value = unwrap(folded.value))
      results.push_back(value);
    else if (Attribute constant = unwrap(folded.constant))
      results.push_back(constant);
    else if (definition.has(Trait::Commutative))
      return OpTrait::impl::foldCommutative(op, constants, results);
    else
      return failure();
    return success();
  }

  void getCanonicalizationPatterns(RewritePatternSet &patterns, MLIRContext *) override {
    addPatterns(patterns, definition);
  }

  // These ops keep their attributes in the dictionary, and have no properties.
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
  const SmallVector<TypeID> traits;
};

} // namespace

void registerOp(Dialect &dialect, const OpDefinition &definition) {
  SmallVector<StringRef> attributeNames;
  for (size_t i = 0; i < definition.attribute_count(); ++i)
    attributeNames.push_back(ref(definition.attribute_name(i)));
  RegisteredOperationName::insert(std::make_unique<OpModel>(dialect, definition), attributeNames);
}

} // namespace bridge
