// DEFINE: %{expand} = oven-opt %s --oven-outline-kernels --oven-expand-tiles
// RUN: %{expand}=chip=sm_80   | FileCheck %s --check-prefix=AMPERE --implicit-check-not=tensor
// RUN: %{expand}=chip=gfx942  | FileCheck %s --check-prefix=CDNA --implicit-check-not=tensor
// RUN: %{expand}=chip=gfx1100 | FileCheck %s --check-prefix=RDNA3
// RUN: %{expand}=chip=gfx1201 | FileCheck %s --check-prefix=RDNA4
// RUN: %{expand}=chip=sm_75   | FileCheck %s --check-prefix=PLAIN --implicit-check-not=nvvm

// AMPERE:         llvm.nvvm.cp.async.cg.shared.global.16
// AMPERE:         llvm.nvvm.cp.async.commit.group
// AMPERE:         llvm.nvvm.cp.async.wait.group
// AMPERE:         llvm.nvvm.ldmatrix.sync.aligned.m8n8.x4.b16
// AMPERE:         llvm.nvvm.ldmatrix.sync.aligned.m8n8.x4.trans.b16
// AMPERE:         llvm.nvvm.mma.m16n8k16.row.col.bf16
// CDNA:           llvm.amdgcn.mfma.f32.16x16x16bf16.1k
// RDNA3:          llvm.amdgcn.wmma.f32.16x16x16.bf16{{.*}}vector<16xi16>
// RDNA4:          llvm.amdgcn.wmma.f32.16x16x16.bf16{{.*}}vector<8xi16>
// PLAIN:          math.fma
!factor = !oven.array<16x16xbf16, shared>
func.func @square(%p: !llvm.ptr, %out: !llvm.ptr, %i: i32)
    attributes {oven.kernel, oven.block = array<i32: 64, 1, 1>} {
  %a = oven.smem "a" : !factor
  oven.copy_tile %a, %p, %i, %i, %i, %i : (!factor, !llvm.ptr, i32, i32, i32, i32)
  oven.commit_copies
  oven.wait_copies {pending = 0 : i32}
  oven.barrier
  %zero = arith.constant dense<0.0> : tensor<16x16xf32>
  %sum = oven.mma %zero, %a, %a : (tensor<16x16xf32>, !factor, !factor) -> tensor<16x16xf32>
  oven.store_tile %sum, %out, %i, %i, %i, %i : (tensor<16x16xf32>, !llvm.ptr, i32, i32, i32, i32)
  return
}
