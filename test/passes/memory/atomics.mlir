// RUN: oven-opt %s --lower-oven=chip=sm_90 | FileCheck %s -DGLOBAL=device -DSHARED=block
// RUN: oven-opt %s --lower-oven=chip=gfx942 | FileCheck %s -DGLOBAL=agent -DSHARED=workgroup

// CHECK-LABEL: func @relaxed_access_has_its_memorys_scope_and_no_fence
// CHECK-NOT:   llvm.fence
// CHECK:       llvm.atomicrmw umax {{.*}} syncscope("[[GLOBAL]]") monotonic
// CHECK-NOT:   llvm.fence
// CHECK:       llvm.cmpxchg {{.*}} syncscope("[[SHARED]]") monotonic monotonic
// CHECK-NOT:   llvm.fence
func.func @relaxed_access_has_its_memorys_scope_and_no_fence(%p: !llvm.ptr, %i: i32) {
  %s = oven.smem : !llvm.ptr<3>
  %0 = oven.atomic_update max %p, %i, %i {unsigned} : (!llvm.ptr, i32, i32) -> i32
  %1 = oven.atomic_cas %s, %i, %i, %0 : (!llvm.ptr<3>, i32, i32, i32) -> i32
  return
}

// CHECK-LABEL: func @fences_give_the_order
// CHECK:       llvm.fence syncscope("[[GLOBAL]]") release
// CHECK:       llvm.atomicrmw add {{.*}} monotonic
// CHECK-NEXT:  llvm.fence syncscope("[[GLOBAL]]") acquire
// CHECK-NEXT:  llvm.fence syncscope("[[GLOBAL]]") seq_cst
func.func @fences_give_the_order(%p: !llvm.ptr, %i: i32) {
  %0 = oven.atomic_update add %p, %i, %i {order = "acq_rel"} : (!llvm.ptr, i32, i32) -> i32
  oven.fence
  return
}
