#include "syntax.h"

#include "rust_text.h"
#include "syntax_state.h"

#include "mlir/CAPI/IR.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;

namespace bridge {

MlirContext parser_context(const RawParser &parser) { return wrap(parser.parser.getContext()); }

static void report(RawParser &parser, SMLoc where, rust::Str message) {
  // After a malformed operand, MLIR has already said what is wrong.
  if (!parser.reportedError)
    parser.parser.emitError(where, std::string(message));
}

void report_at_token(RawParser &parser, rust::Str message) {
  report(parser, parser.parser.getCurrentLocation(), message);
}

void report_at_name(RawParser &parser, rust::Str message) {
  report(parser, parser.parser.getNameLoc(), message);
}

bool accept_token(RawParser &parser, rust::Str token) {
  auto punctuation = llvm::StringSwitch<ParseResult (AsmParser::*)()>(ref(token))
                         .Case(",", &AsmParser::parseOptionalComma)
                         .Case(":", &AsmParser::parseOptionalColon)
                         .Case("=", &AsmParser::parseOptionalEqual)
                         .Case("->", &AsmParser::parseOptionalArrow)
                         .Case("(", &AsmParser::parseOptionalLParen)
                         .Case(")", &AsmParser::parseOptionalRParen)
                         .Case("[", &AsmParser::parseOptionalLSquare)
                         .Case("]", &AsmParser::parseOptionalRSquare)
                         .Case("<", &AsmParser::parseOptionalLess)
                         .Case(">", &AsmParser::parseOptionalGreater)
                         .Default(nullptr);
  return succeeded(punctuation ? (parser.parser.*punctuation)()
                               : parser.parser.parseOptionalKeyword(ref(token)));
}

bool accept_keyword(RawParser &parser, rust::String &keyword) {
  StringRef found;
  if (failed(parser.parser.parseOptionalKeyword(&found)))
    return false;
  keyword = toRust(found);
  return true;
}

MlirAttribute accept_string(RawParser &parser) {
  std::string text;
  bool found = succeeded(parser.parser.parseOptionalString(&text));
  return wrap(found ? Attribute(StringAttr::get(parser.parser.getContext(), text)) : Attribute());
}

bool accept_operand(RawParser &parser) {
  if (!parser.opParser)
    return false;
  OpAsmParser::UnresolvedOperand operand;
  OptionalParseResult result = parser.opParser->parseOptionalOperand(operand);
  if (!result.has_value())
    return false;
  parser.reportedError |= failed(*result);
  parser.operands.push_back(operand);
  return succeeded(*result);
}

bool parse_integer(RawParser &parser, int64_t &value) {
  return succeeded(parser.parser.parseInteger(value));
}

bool parse_dimensions(RawParser &parser, rust::Vec<int64_t> &dimensions) {
  SmallVector<int64_t> found;
  if (failed(parser.parser.parseDimensionList(found, /*allowDynamic=*/false)))
    return false;
  llvm::copy(found, std::back_inserter(dimensions));
  return true;
}

MlirType parse_type(RawParser &parser) {
  Type type;
  return wrap(succeeded(parser.parser.parseType(type)) ? type : Type());
}

MlirAttribute parse_attribute(RawParser &parser) {
  Attribute attribute;
  return wrap(succeeded(parser.parser.parseAttribute(attribute)) ? attribute : Attribute());
}

bool parse_attribute_dictionary(RawParser &parser) {
  return !parser.op || succeeded(parser.parser.parseOptionalAttrDict(parser.op->attributes));
}

bool parse_region(RawParser &parser) {
  SmallVector<OpAsmParser::Argument> arguments;
  if (!parser.op || parser.opParser->parseArgumentList(
                        arguments, AsmParser::Delimiter::OptionalParen, /*allowType=*/true))
    return false;
  Region &region = *parser.op->addRegion();
  if (parser.opParser->parseRegion(region, arguments))
    return false;
  // An empty block is printed as `{ }`, which MLIR reads as no block.
  if (region.empty())
    region.emplaceBlock();
  return true;
}

bool parse_successor(RawParser &parser) {
  Block *block = nullptr;
  if (!parser.op || parser.opParser->parseSuccessor(block))
    return false;
  parser.op->addSuccessors(block);
  return true;
}

bool resolve_operands(RawParser &parser, rust::Slice<const MlirType> types) {
  SmallVector<Type> unwrapped;
  return parser.op && !parser.reportedError &&
         succeeded(parser.opParser->resolveOperands(
             parser.operands, unwrapList(types.size(), types.data(), unwrapped),
             parser.parser.getNameLoc(), parser.op->operands));
}

void add_result(RawParser &parser, MlirType type) {
  if (parser.op)
    parser.op->addTypes(unwrap(type));
}

void add_attribute(RawParser &parser, rust::Str name, MlirAttribute value) {
  if (parser.op)
    parser.op->addAttribute(ref(name), unwrap(value));
}

void add_parameter(RawParser &parser, MlirAttribute value) {
  if (parser.parameters)
    parser.parameters->push_back(unwrap(value));
}

void print_text(RawPrinter &printer, rust::Str text) { printer.printer << ref(text); }

void print_type(RawPrinter &printer, MlirType type) { printer.printer.printType(unwrap(type)); }

void print_attribute(RawPrinter &printer, MlirAttribute attribute) {
  printer.printer.printAttribute(unwrap(attribute));
}

void print_operand(RawPrinter &printer, MlirValue value) {
  if (printer.opPrinter)
    printer.opPrinter->printOperand(unwrap(value));
}

void print_region(RawPrinter &printer, MlirRegion region) {
  OpAsmPrinter *out = printer.opPrinter;
  if (!out)
    return;
  if (Region::BlockArgListType arguments = unwrap(region)->getArguments(); !arguments.empty()) {
    *out << "(";
    llvm::interleaveComma(arguments, *out, [&](BlockArgument a) { out->printRegionArgument(a); });
    *out << ") ";
  }
  out->printRegion(*unwrap(region), /*printEntryBlockArgs=*/false);
}

void print_successor(RawPrinter &printer, MlirBlock block) {
  if (printer.opPrinter)
    printer.opPrinter->printSuccessor(unwrap(block));
}

void print_attribute_dictionary(RawPrinter &printer, MlirOperation op,
                                rust::Slice<const rust::Str> elided) {
  SmallVector<StringRef> names;
  for (rust::Str name : elided)
    names.push_back(ref(name));
  if (printer.opPrinter)
    printer.opPrinter->printOptionalAttrDict(unwrap(op)->getAttrs(), names);
}

} // namespace bridge
