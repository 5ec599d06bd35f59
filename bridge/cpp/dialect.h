// Registers a dialect whose ops and types are defined in Rust.
#pragma once

#include "mlir-c/IR.h"
#include "rust/cxx.h"

namespace bridge {

struct DialectDefinition;
struct TypeDefinition;

void register_dialect(MlirDialectRegistry registry, const DialectDefinition &definition);

// Null, after an error at `location`, if the parameters do not verify.
MlirType get_type(MlirLocation location, const TypeDefinition &definition,
                  rust::Slice<const MlirAttribute> parameters);
bool is_type(MlirType type, const TypeDefinition &definition);
// Null past the last parameter.
MlirAttribute type_parameter(MlirType type, size_t index);

} // namespace bridge
