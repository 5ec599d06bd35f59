// `mlir-opt` and `mlir-lsp-server` with more dialects. These are outside the cxx bridges, so that a
// program that calls neither does not link every dialect of MLIR.
#include "mlir/CAPI/IR.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Target/LLVMIR/Dialect/All.h"
#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

static mlir::DialectRegistry &withAllDialects(MlirDialectRegistry raw) {
  mlir::DialectRegistry &registry = *unwrap(raw);
  mlir::registerAllDialects(registry);
  mlir::registerAllExtensions(registry);
  mlir::registerAllGPUToLLVMIRTranslations(registry);
  return registry;
}

extern "C" int bridge_opt_main(int argc, char **argv, const char *overview,
                               MlirDialectRegistry raw) {
  mlir::registerAllPasses();
  return mlir::asMainReturnCode(mlir::MlirOptMain(argc, argv, overview, withAllDialects(raw)));
}

extern "C" int bridge_lsp_main(int argc, char **argv, MlirDialectRegistry raw) {
  return mlir::asMainReturnCode(mlir::MlirLspServerMain(argc, argv, withAllDialects(raw)));
}
