# Finds MLIR 22 under OVEN_MLIR_PREFIX, and nowhere else: mlir-sys reads the same installation.
set(LLVM_DIR "${OVEN_MLIR_PREFIX}/lib/cmake/llvm")
set(MLIR_DIR "${OVEN_MLIR_PREFIX}/lib/cmake/mlir")
if(EXISTS "${MLIR_DIR}/MLIRConfig.cmake")
  find_package(MLIR CONFIG QUIET NO_DEFAULT_PATH)
endif()

if(NOT MLIR_FOUND OR NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR
    "There is no MLIR 22 under ${OVEN_MLIR_PREFIX}. "
    "Run `make` to install it, or name its prefix in MLIR_SYS_220_PREFIX.")
endif()
