// RUN: oven-opt %s --lower-oven=chip=sm_90 --verify-diagnostics | FileCheck %s --check-prefix=NVIDIA
// RUN: oven-opt %s --lower-oven=chip=gfx942 | FileCheck %s --check-prefix=AMD \
// RUN:   --implicit-check-not=extra_shared_bytes
// RUN: oven-opt %s --oven-to-llvm | mlir-translate --mlir-to-llvmir | llc -mcpu=sm_90 -o %t.ptx
// RUN: ptxas --gpu-name=sm_90 %t.ptx -o %t.cubin

// NVIDIA:      llvm.mlir.global external constant @kernel_extra_shared_bytes(4112 : i32)
// NVIDIA:      gpu.func @kernel
// NVIDIA-NEXT: dynamic_smem_size
// NVIDIA:      cf.assert %{{.+}}, "the launch must add 4112 bytes of dynamic shared memory"
// NVIDIA-NEXT: addressof @__oven_shared_fits
// NVIDIA-NEXT: addressof @__oven_launch_region
// NVIDIA-NEXT: arith.constant 0 : i32
// NVIDIA:      addressof @__oven_launch_region
// NVIDIA-NEXT: arith.constant 16 : i32
// NVIDIA:      addressof @__oven_launch_region
// NVIDIA-NEXT: arith.constant 4112 : i32

// AMD:      gpu.func @kernel
// AMD-NEXT: addressof @__oven_shared_fits
// AMD-NEXT: addressof @__oven_shared_padded
// AMD-NEXT: addressof @__oven_shared_last
// AMD-NEXT: addressof @__oven_launch_region

// expected-warning @below {{the static shared arrays exceed 49152 bytes, so a launch must add 4112 bytes of dynamic shared memory; the constant 'kernel_extra_shared_bytes' records that}}
func.func @kernel(%x: i8, %i: i32) {
  %fits = oven.smem "fits" : !oven.array<49152xi8, shared>
  %padded = oven.smem "padded" : !oven.array<3xi8, shared>
  %last = oven.smem "last" : !oven.array<4096xi8, shared>
  %region = oven.smem : !llvm.ptr<3>
  oven.store %x, %fits, %i : (i8, !oven.array<49152xi8, shared>, i32)
  oven.store %x, %padded, %i : (i8, !oven.array<3xi8, shared>, i32)
  oven.store %x, %last, %i : (i8, !oven.array<4096xi8, shared>, i32)
  oven.store %x, %region, %i : (i8, !llvm.ptr<3>, i32)
  return
}
