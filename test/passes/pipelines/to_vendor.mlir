// Device code becomes llvm and the vendor's dialect, with no call to a library. The host's stays.

// DEFINE: %{check} = FileCheck %s \
// DEFINE:   --implicit-check-not='{{oven\.|arith\.|scf\.|vector\.|func\.|__nv_|__ock|__ocml|ciface}}'
// RUN: oven-opt %S/inputs/every_op.mlir --lower-oven-to-nvvm | %{check} --check-prefixes=NVVM,CHECK
// RUN: oven-opt %S/inputs/every_op.mlir --lower-oven-to-rocdl=chip=gfx1100 \
// RUN:   | %{check} --check-prefixes=ROCDL,CHECK

// NVVM:       gpu.module @kernels [#nvvm.target<O = 3, chip = "sm_75"
// ROCDL:      gpu.module @kernels [#rocdl.target<O = 3, chip = "gfx1100"
// CHECK:        llvm.func internal @stage({{.*}}convergent
// CHECK:        llvm.func @kernel({{.*}}convergent
// NVVM-SAME:      nvvm.kernel
// ROCDL-SAME:     rocdl.kernel
// CHECK:      func.func @host
// CHECK-NEXT:   math.erf
