// RUN: oven-opt %s --oven-to-llvm | mlir-translate --mlir-to-llvmir | opt -O3 -S | FileCheck %s
// RUN: oven-opt %s --lower-oven-to-rocdl=chip=gfx942 --oven-extract-device-code=chip=gfx942 \
// RUN:   | mlir-translate --mlir-to-llvmir | opt -O3 -S | FileCheck %s

// CHECK-LABEL: define {{.*}} @jump_threading_does_not_clone_a_barrier(
// CHECK:       call void @llvm.{{.*}}barrier
// CHECK-NOT:   call void @llvm.{{.*}}barrier
func.func @jump_threading_does_not_clone_a_barrier(%p: !llvm.ptr, %q: !llvm.ptr, %n: i32)
    attributes {oven.kernel} {
  %t = oven.thread_id x : i32
  %inside = arith.cmpi slt, %t, %n : i32
  scf.if %inside {
    oven.store %t, %p, %t : (i32, !llvm.ptr, i32)
  }
  oven.barrier
  scf.if %inside {
    oven.store %t, %q, %t : (i32, !llvm.ptr, i32)
  }
  return
}

// CHECK-LABEL: define {{.*}} @jump_threading_does_not_clone_a_call(
// CHECK:       call void @synchronise()
// CHECK-NOT:   call void @synchronise()
func.func @jump_threading_does_not_clone_a_call(%p: !llvm.ptr, %q: !llvm.ptr, %n: i32)
    attributes {oven.kernel} {
  %t = oven.thread_id x : i32
  %inside = arith.cmpi slt, %t, %n : i32
  scf.if %inside {
    oven.store %t, %p, %t : (i32, !llvm.ptr, i32)
  }
  call @synchronise() : () -> ()
  scf.if %inside {
    oven.store %t, %q, %t : (i32, !llvm.ptr, i32)
  }
  return
}
func.func private @synchronise()

// CHECK-LABEL: define {{.*}} @restricted_store_is_not_forwarded_or_dropped(
// CHECK:       store i32
// CHECK:       call void @llvm.{{.*}}barrier
// CHECK:       load i32
// CHECK:       call void @llvm.{{.*}}barrier
// CHECK:       store i32
func.func @restricted_store_is_not_forwarded_or_dropped(%p: !llvm.ptr, %i: i32)
    attributes {oven.kernel, oven.restrict} {
  oven.store %i, %p, %i : (i32, !llvm.ptr, i32)
  oven.barrier
  %x = oven.load %p, %i : (!llvm.ptr, i32) -> i32
  oven.barrier
  %y = arith.muli %x, %x : i32
  oven.store %y, %p, %i : (i32, !llvm.ptr, i32)
  return
}

// CHECK-LABEL: define {{.*}} @shared_store_is_not_forwarded(
// CHECK:       store i32 {{.*}} addrspace(3)
// CHECK:       call void @llvm.{{.*}}barrier
// CHECK:       load i32, ptr addrspace(3)
func.func @shared_store_is_not_forwarded(%p: !llvm.ptr, %i: i32) attributes {oven.kernel} {
  %a = oven.smem "a" : !oven.array<64xi32, shared>
  oven.store %i, %a, %i : (i32, !oven.array<64xi32, shared>, i32)
  oven.barrier
  %x = oven.load %a, %i : (!oven.array<64xi32, shared>, i32) -> i32
  oven.store %x, %p, %i : (i32, !llvm.ptr, i32)
  return
}

// CHECK-LABEL: define {{.*}} @adjacent_barriers_stay_two(
// CHECK-COUNT-2: call void @llvm.{{.*}}barrier
func.func @adjacent_barriers_stay_two() attributes {oven.kernel} {
  oven.barrier
  oven.barrier
  return
}
