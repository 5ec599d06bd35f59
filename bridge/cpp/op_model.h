// The parts of a registered op whose definition is in Rust.
#pragma once

#include "mlir/IR/Dialect.h"
#include "mlir/IR/Operation.h"

namespace bridge {

struct OpDefinition;
enum class Trait : uint8_t;

void registerOp(mlir::Dialect &dialect, const OpDefinition &definition);

// An op's TypeID is the address of its definition, which is a Rust static.
inline const OpDefinition &definitionOf(mlir::Operation *op) {
  return *static_cast<const OpDefinition *>(op->getName().getTypeID().getAsOpaquePointer());
}

// op_traits.cpp
llvm::SmallVector<mlir::TypeID> traitIds(const OpDefinition &definition);
mlir::LogicalResult verifyTraits(mlir::Operation *op);
// For an op of any dialect. The bridge must not use MLIR's `hasTrait<>`: `row` says why.
bool hasTrait(mlir::Operation *op, Trait trait);

// op_interfaces.cpp
mlir::detail::InterfaceMap opInterfaces();
std::unique_ptr<mlir::DialectInterface> inlinerInterface(mlir::Dialect &dialect);

// pattern.cpp
void addPatterns(mlir::RewritePatternSet &patterns, const OpDefinition &definition);

} // namespace bridge
