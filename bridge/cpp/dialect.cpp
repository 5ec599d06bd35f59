#include "dialect.h"

#include "op_model.h"
#include "oven-bridge/src/ffi/dialect.rs.h"
#include "rust_text.h"
#include "syntax_state.h"

#include "mlir/CAPI/IR.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/DialectInterface.h"
#include "mlir/IR/ExtensibleDialect.h"

using namespace mlir;

namespace bridge {
namespace {

// MlirAttribute is a struct around the pointer that an Attribute holds.
rust::Slice<const MlirAttribute> toSlice(ArrayRef<Attribute> attributes) {
  static_assert(sizeof(Attribute) == sizeof(MlirAttribute));
  if (attributes.empty())
    return {};
  return {reinterpret_cast<const MlirAttribute *>(attributes.data()), attributes.size()};
}

class RustDialect final : public ExtensibleDialect {
public:
  RustDialect(MLIRContext *context, const DialectDefinition &definition)
      : ExtensibleDialect(ref(definition.name()), context,
                          TypeID::getFromOpaquePointer(&definition)),
        definition(definition) {
    for (rust::Str dependency : definition.dependencies())
      context->getOrLoadDialect(ref(dependency));
    for (size_t i = 0; i < definition.type_count(); ++i)
      registerType(definition.type_at(i));
    for (size_t i = 0; i < definition.op_count(); ++i)
      registerOp(*this, definition.op_at(i));
    addInterface(inlinerInterface(*this));
  }

  Type parseType(DialectAsmParser &parser) const override {
    StringRef name;
    Type type;
    if (failed(parser.parseKeyword(&name)))
      return {};
    OptionalParseResult result = parseOptionalDynamicType(name, parser, type);
    if (!result.has_value())
      parser.emitError(parser.getNameLoc(), "unknown type '!")
          << getNamespace() << "." << name << "'";
    return result.has_value() && succeeded(*result) ? type : Type();
  }

  void printType(Type type, DialectAsmPrinter &printer) const override {
    (void)printIfDynamicType(type, printer);
  }

  LogicalResult verifyOperationAttribute(Operation *op, NamedAttribute attribute) override {
    return verify(op, AttributeSite::Op, 0, attribute);
  }

  LogicalResult verifyRegionArgAttribute(Operation *op, unsigned, unsigned index,
                                         NamedAttribute attribute) override {
    return verify(op, AttributeSite::Argument, index, attribute);
  }

  LogicalResult verifyRegionResultAttribute(Operation *op, unsigned, unsigned index,
                                            NamedAttribute attribute) override {
    return verify(op, AttributeSite::Result, index, attribute);
  }

  Operation *materializeConstant(OpBuilder &builder, Attribute value, Type type,
                                 Location location) override {
    Dialect *constants = getContext()->getLoadedDialect(ref(definition.constants()));
    return constants ? constants->materializeConstant(builder, value, type, location) : nullptr;
  }

private:
  LogicalResult verify(Operation *op, AttributeSite site, size_t index, NamedAttribute attribute) {
    return success(definition.verify_attribute_hook(wrap(op), site, index,
                                                    toRust(attribute.getName().getValue()),
                                                    wrap(attribute.getValue())));
  }

  void registerType(const TypeDefinition &type) {
    auto verifier = [&type](function_ref<InFlightDiagnostic()> emitError,
                            ArrayRef<Attribute> parameters) -> LogicalResult {
      rust::String fault = type.verify_hook(toSlice(parameters));
      if (fault.empty())
        return success();
      return emitError() << std::string(fault);
    };
    auto parser = [&type](AsmParser &parser, SmallVectorImpl<Attribute> &parameters) {
      RawParser raw{parser, nullptr, nullptr, &parameters};
      return ParseResult(success(type.parse_hook(raw)));
    };
    auto printer = [&type](AsmPrinter &printer, ArrayRef<Attribute> parameters) {
      RawPrinter raw{printer, nullptr};
      type.print_hook(toSlice(parameters), raw);
    };
    registerDynamicType(
        DynamicTypeDefinition::get(ref(type.mnemonic()), this, verifier, parser, printer));
  }

  const DialectDefinition &definition;
};

} // namespace

void register_dialect(MlirDialectRegistry registry, const DialectDefinition &definition) {
  TypeID id = TypeID::getFromOpaquePointer(&definition);
  unwrap(registry)->insert(id, ref(definition.name()), [id, &definition](MLIRContext *context) {
    return context->getOrLoadDialect(ref(definition.name()), id, [&] {
      return std::make_unique<RustDialect>(context, definition);
    });
  });
}

MlirType get_type(MlirLocation location, const TypeDefinition &definition,
                  rust::Slice<const MlirAttribute> parameters) {
  auto error = [&] { return emitError(unwrap(location)); };
  auto *dialect = dyn_cast_if_present<ExtensibleDialect>(
      unwrap(location).getContext()->getOrLoadDialect(ref(definition.dialect())));
  auto *type = dialect ? dialect->lookupTypeDefinition(ref(definition.mnemonic())) : nullptr;
  if (!type) {
    error() << "the dialect '" << ref(definition.dialect()) << "' is not registered";
    return wrap(Type());
  }
  SmallVector<Attribute> unwrapped;
  return wrap(DynamicType::getChecked(error, type,
                                      unwrapList(parameters.size(), parameters.data(), unwrapped)));
}

bool is_type(MlirType type, const TypeDefinition &definition) {
  auto dynamic = dyn_cast<DynamicType>(unwrap(type));
  return dynamic && dynamic.getTypeDef()->getName() == ref(definition.mnemonic()) &&
         dynamic.getDialect().getNamespace() == ref(definition.dialect());
}

MlirAttribute type_parameter(MlirType type, size_t index) {
  auto dynamic = dyn_cast<DynamicType>(unwrap(type));
  bool present = dynamic && index < dynamic.getParams().size();
  return wrap(present ? dynamic.getParams()[index] : Attribute());
}

} // namespace bridge
