// RUN: oven-opt %s --oven-extract-device-code=chip=gfx942 \
// RUN:   | FileCheck %s --implicit-check-not=gpu. --implicit-check-not=@host

// CHECK:      module attributes {llvm.data_layout = "e-A5", llvm.target_triple = "amdgcn-amd-amdhsa"}
// CHECK-NEXT:   llvm.func @first
// CHECK-NEXT:   llvm.func @second
module attributes {gpu.container_module} {
  gpu.module @one attributes {llvm.data_layout = "e-A5"} {
    llvm.func @first()
  }
  func.func private @host()
  gpu.module @another {
    llvm.func @second()
  }
}
