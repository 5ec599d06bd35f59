#include "ir.h"

#include "oven-bridge/src/ffi/ir.rs.h"
#include "rust_text.h"

#include "mlir/CAPI/IR.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

namespace bridge {

void emit_diagnostic(Severity severity, MlirLocation location, rust::Str message,
                     rust::Slice<const Note> notes) {
  InFlightDiagnostic diagnostic = severity == Severity::Error     ? emitError(unwrap(location))
                                  : severity == Severity::Warning ? emitWarning(unwrap(location))
                                                                  : emitRemark(unwrap(location));
  diagnostic << std::string(message);
  for (const Note &note : notes)
    diagnostic.attachNote(unwrap(note.location)) << std::string(note.message);
}

void omit_op_notes(MlirContext context) { unwrap(context)->printOpOnDiagnostic(false); }

MlirOperation parse_module(MlirContext context, rust::Slice<const uint8_t> source, rust::Str name) {
  // The copy adds the final null that the lexer needs, and the alignment that bytecode needs.
  StringRef bytes(reinterpret_cast<const char *>(source.data()), source.size());
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(bytes, ref(name)), SMLoc());
  ParserConfig config(unwrap(context), /*verifyAfterParse=*/false);
  return wrap(parseSourceFile<ModuleOp>(sources, config).release().getOperation());
}

MlirAttribute attribute_dictionary(MlirOperation op) {
  return wrap(unwrap(op)->getAttrDictionary());
}

bool set_properties(MlirOperation op, MlirAttribute dictionary) {
  auto error = [&] { return unwrap(op)->emitError(); };
  return succeeded(unwrap(op)->setPropertiesFromAttribute(unwrap(dictionary), error));
}

void detach_op(MlirOperation op) {
  unwrap(op)->dropAllReferences();
  unwrap(op)->remove();
}

void destroy_detached_op(MlirOperation op) {
  unwrap(op)->dropAllReferences();
  unwrap(op)->dropAllDefinedValueUses();
  unwrap(op)->destroy();
}

MlirBlock split_block_before(MlirOperation op) {
  return wrap(unwrap(op)->getBlock()->splitBlock(unwrap(op)));
}

void rename_symbol(MlirOperation op, rust::Str name, MlirOperation scope) {
  StringAttr renamed = StringAttr::get(unwrap(op)->getContext(), ref(name));
  // A use that cannot be replaced is left dangling, for the verifier to report.
  (void)SymbolTable::replaceAllSymbolUses(unwrap(op), renamed, unwrap(scope));
  SymbolTable::setSymbolName(unwrap(op), renamed);
}

rust::Vec<rust::String> referenced_symbols(MlirOperation op) {
  rust::Vec<rust::String> names;
  if (isa<SymbolUserOpInterface>(unwrap(op)))
    unwrap(op)->getAttrDictionary().walk<WalkOrder::PreOrder>([&](SymbolRefAttr symbol) {
      names.push_back(toRust(symbol.getRootReference().getValue()));
      return WalkResult::skip();
    });
  return names;
}

} // namespace bridge
