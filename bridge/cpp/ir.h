// What MLIR's C API lacks for reading and editing IR.
#pragma once

#include "mlir-c/IR.h"
#include "rust/cxx.h"

namespace bridge {

struct Extent;
struct Note;
enum class Severity : uint8_t;

void emit_diagnostic(Severity severity, MlirLocation location, rust::Str message,
                     rust::Slice<const Note> notes);

void omit_op_notes(MlirContext context);
// Null, after an error, if the source is no module. It is not verified.
MlirOperation parse_module(MlirContext context, rust::Slice<const uint8_t> source, rust::Str name);

// The first op that reaches past `most`, if there is one. `reached` is then how far it does.
MlirOperation first_op_past(MlirOperation root, Extent most, Extent &reached);

MlirAttribute attribute_dictionary(MlirOperation op);
bool set_properties(MlirOperation op, MlirAttribute dictionary);
void detach_op(MlirOperation op);
void destroy_detached_op(MlirOperation op);
MlirBlock split_block_before(MlirOperation op);
void rename_symbol(MlirOperation op, rust::Str name, MlirOperation scope);
rust::Vec<rust::String> referenced_symbols(MlirOperation op);

} // namespace bridge
