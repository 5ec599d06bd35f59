// Without a chip, nothing of oven or of a vendor is left, and the stock mlir-opt takes the rest.

// RUN: oven-opt %S/inputs/every_op.mlir --lower-oven -o %t
// RUN: FileCheck %s --implicit-check-not='{{oven\.|nvvm|rocdl|amdgcn|inline_asm}}' < %t
// RUN: mlir-opt %t --convert-scf-to-cf --convert-gpu-to-nvvm | FileCheck %s --check-prefix=NVVM
// RUN: mlir-opt %t --convert-scf-to-cf --convert-gpu-to-rocdl=chipset=gfx942 \
// RUN:   | FileCheck %s --check-prefix=ROCDL

// CHECK:      module attributes {gpu.container_module}
// CHECK-NEXT:   gpu.module @kernels
// CHECK:          func.func private @stage
// CHECK:          gpu.func @kernel({{.*}}) kernel
// CHECK:      {{^  func.func}} @host

// NVVM:  llvm.func @kernel({{.*}} nvvm.kernel
// ROCDL: llvm.func @kernel({{.*}} rocdl.kernel
