# Writes the linker scripts that let each program choose its MLIR, although Cargo builds the crates
# below it only once.
#
# The bridge links `-loven-mlir` ahead of the libraries that mlir-sys names. That script asks for
# `-loven-mlir-libraries`, which is found in `static/` unless the program puts `-L shared/` on its
# link line: a SEARCH_DIR ranks below every -L.

function(install_script path text)
  file(CONFIGURE OUTPUT "${CMAKE_BINARY_DIR}/${path}" CONTENT "${text}\n" @ONLY)
  get_filename_component(folder "${path}" DIRECTORY)
  install(FILES "${CMAKE_BINARY_DIR}/${path}" DESTINATION "${folder}")
endfunction()

# Sets `result` to the quoted paths of the libraries that match the patterns.
function(quoted_libraries result)
  list(TRANSFORM ARGN PREPEND "${LLVM_LIBRARY_DIR}/")
  file(GLOB paths ${ARGN})
  list(TRANSFORM paths REPLACE "(.+)" "\"\\1\"")
  list(JOIN paths "\n" text)
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

quoted_libraries(c_api libMLIRCAPI*.a)
quoted_libraries(linker liblldELF.a liblldCommon.a)
quoted_libraries(shared libMLIR.so libLLVM.so)
quoted_libraries(static libMLIR*.a libLLVM*.a)

# lld registers every back end, and Polly, for link-time optimisation, which Oven never asks of it.
# Empty stand-ins, ahead of LLVM's archives, keep all those out of a static program.
set(unused_targets ${LLVM_TARGETS_TO_BUILD})
list(REMOVE_ITEM unused_targets NVPTX AMDGPU AArch64 X86 ${LLVM_NATIVE_ARCH})
set(stand_ins "void getPollyPluginInfo() asm(\"_Z18getPollyPluginInfov\");\n")
string(APPEND stand_ins "void getPollyPluginInfo() { __builtin_trap(); }\n")
foreach(target IN LISTS unused_targets)
  foreach(part TargetInfo Target TargetMC AsmPrinter AsmParser)
    string(APPEND stand_ins "extern \"C\" void LLVMInitialize${target}${part}() {}\n")
  endforeach()
endforeach()
file(CONFIGURE OUTPUT stand_ins.cpp CONTENT "${stand_ins}" @ONLY)
add_library(oven_stand_ins STATIC "${CMAKE_BINARY_DIR}/stand_ins.cpp" arc4random.c)
set_target_properties(oven_stand_ins PROPERTIES POSITION_INDEPENDENT_CODE ON)
install(TARGETS oven_stand_ins ARCHIVE DESTINATION lib)

execute_process(
  COMMAND "${LLVM_TOOLS_BINARY_DIR}/llvm-config" --link-static --system-libs
  OUTPUT_VARIABLE system OUTPUT_STRIP_TRAILING_WHITESPACE
  COMMAND_ERROR_IS_FATAL ANY)

install_script(lib/liboven-mlir.so
  "SEARCH_DIR(\"${CMAKE_INSTALL_PREFIX}/static\")\nINPUT(-loven-mlir-libraries)")
install_script(static/liboven-mlir-libraries.so
  "GROUP(-loven_stand_ins\n${linker}\n${static}\nAS_NEEDED(${system}))")
install_script(shared/liboven-mlir-libraries.so "GROUP(${c_api}\n${linker}\n${shared})")

# Empty scripts take the place of the shared libraries that mlir-sys names. Were the linker to see
# those, a static program would export every symbol that they have too, and another LLVM in the
# process, such as a GPU driver's, would call ours.
foreach(library MLIR MLIR-C LLVM-${LLVM_VERSION_MAJOR} LLVM)
  install_script(lib/lib${library}.so "/* See liboven-mlir.so. */")
endforeach()
