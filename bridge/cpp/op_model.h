#pragma once

#include "mlir/IR/Dialect.h"

namespace bridge {

struct OpDefinition;

void registerOp(mlir::Dialect &dialect, const OpDefinition &definition);

} // namespace bridge
