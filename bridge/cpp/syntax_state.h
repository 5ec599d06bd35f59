// The bodies of the types that syntax.h keeps opaque.
#pragma once

#include "mlir/IR/OpImplementation.h"

namespace bridge {

// Parses one op, with `opParser` and `op` set, or one type, with `parameters` set.
struct RawParser {
  mlir::AsmParser &parser;
  mlir::OpAsmParser *opParser;
  mlir::OperationState *op;
  llvm::SmallVectorImpl<mlir::Attribute> *parameters;
  llvm::SmallVector<mlir::OpAsmParser::UnresolvedOperand> operands = {};
  bool reportedError = false;
};

// Prints one op, with `opPrinter` set, or one type.
struct RawPrinter {
  mlir::AsmPrinter &printer;
  mlir::OpAsmPrinter *opPrinter;
};

} // namespace bridge
