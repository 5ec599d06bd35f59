// RUN: oven-opt %s --oven-outline-kernels --oven-instrument --split-input-file \
// RUN:   --verify-diagnostics | FileCheck %s

// CHECK-LABEL: func @accesses_become_probes
// CHECK-NOT:   oven.load
// CHECK:       %[[X:.+]] = oven.probe {{.*}} {site = 0 : i32} : (i64, f32) -> f32
// CHECK:       oven.probe %{{.+}}, %[[X]] {site = 1 : i32}
// CHECK-NOT:   oven.store
func.func @accesses_become_probes(%p: !llvm.ptr, %i: i32) {
  %x = oven.load %p, %i : (!llvm.ptr, i32) -> f32
  oven.store %x, %p, %i : (f32, !llvm.ptr, i32)
  return
}

// CHECK-LABEL: func @atomic_runs_between_two_probes
// CHECK:       %[[REAL:.+]] = oven.probe
// CHECK-NEXT:  %[[POINTER:.+]] = llvm.inttoptr %[[REAL]]
// CHECK:       oven.atomic_update add %[[POINTER]]
// CHECK:       oven.probe
func.func @atomic_runs_between_two_probes(%p: !llvm.ptr, %i: i32) {
  %old = oven.atomic_update add %p, %i, %i : (!llvm.ptr, i32, i32) -> i32
  return
}

// -----

func.func private @elsewhere(!llvm.ptr)

func.func @pointer_leaves_the_kernel(%p: !llvm.ptr) {
  // expected-error @below {{uses a pointer in a way that oven check cannot follow}}
  func.call @elsewhere(%p) : (!llvm.ptr) -> ()
  return
}

// -----

func.func @probe_keeps_its_type(%n: i64) {
  // expected-error @below {{must give its data's type i64, not i32}}
  %answer = oven.probe %n, %n {site = 0 : i32} : (i64, i64) -> i32
  return
}
