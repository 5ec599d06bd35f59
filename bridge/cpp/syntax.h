// MLIR's parser and printer, as far as the syntax of ops and types needs them.
//
// A `parse_` function that returns false or null has reported an error.
#pragma once

#include "mlir-c/IR.h"
#include "rust/cxx.h"

namespace bridge {

struct RawParser;
struct RawPrinter;

MlirContext parser_context(const RawParser &parser);
void report_at_token(RawParser &parser, rust::Str message);
void report_at_name(RawParser &parser, rust::Str message);

// These consume nothing, and report nothing, where the input does not match.
bool accept_token(RawParser &parser, rust::Str token);
bool accept_keyword(RawParser &parser, rust::String &keyword);
MlirAttribute accept_string(RawParser &parser);
bool accept_operand(RawParser &parser);

bool parse_integer(RawParser &parser, int64_t &value);
bool parse_dimensions(RawParser &parser, rust::Vec<int64_t> &dimensions);
MlirType parse_type(RawParser &parser);
MlirAttribute parse_attribute(RawParser &parser);
bool parse_attribute_dictionary(RawParser &parser);
bool parse_region(RawParser &parser);
bool parse_successor(RawParser &parser);

bool resolve_operands(RawParser &parser, rust::Slice<const MlirType> types);
void add_result(RawParser &parser, MlirType type);
void add_attribute(RawParser &parser, rust::Str name, MlirAttribute value);
void add_parameter(RawParser &parser, MlirAttribute value);

void print_text(RawPrinter &printer, rust::Str text);
void print_type(RawPrinter &printer, MlirType type);
void print_attribute(RawPrinter &printer, MlirAttribute attribute);
void print_operand(RawPrinter &printer, MlirValue value);
void print_region(RawPrinter &printer, MlirRegion region);
void print_successor(RawPrinter &printer, MlirBlock block);
void print_attribute_dictionary(RawPrinter &printer, MlirOperation op,
                                rust::Slice<const rust::Str> elided);

} // namespace bridge
