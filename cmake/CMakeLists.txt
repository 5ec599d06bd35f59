# Builds the C++ half of the bridge. bridge/build.rs runs this and sets the OVEN_* variables.
cmake_minimum_required(VERSION 3.20)
project(oven-bridge LANGUAGES C CXX)

include(FindMLIR22.cmake)

file(GLOB sources CONFIGURE_DEPENDS "${OVEN_BRIDGE_DIR}/cpp/*.cpp")
add_library(oven_bridge STATIC ${sources})
set_target_properties(oven_bridge PROPERTIES
  CXX_STANDARD 17
  CXX_STANDARD_REQUIRED ON
  POSITION_INDEPENDENT_CODE ON)
target_include_directories(oven_bridge PRIVATE "${OVEN_BRIDGE_DIR}/cpp")
target_include_directories(oven_bridge SYSTEM PRIVATE
  "${OVEN_CXX_INCLUDE_DIR}" ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
target_compile_options(oven_bridge PRIVATE -O1 -Wall -Wno-maybe-uninitialized)
if(NOT LLVM_ENABLE_RTTI)
  target_compile_options(oven_bridge PRIVATE -fno-rtti)
endif()
if(LLVM_ENABLE_ASSERTIONS)
  target_compile_options(oven_bridge PRIVATE -UNDEBUG)
endif()
install(TARGETS oven_bridge ARCHIVE DESTINATION lib)

include(Linking.cmake)
