// RUN: oven %s --target gfx942 --emit amdgcn -o - | FileCheck %s

// The load has drained the counter, after which LLVM alone would not wait for the write-back.
// CHECK:      buffer_wbl2
// CHECK-NEXT: s_waitcnt vmcnt(0)
// CHECK:      global_store_dword
func.func @release_waits_for_its_write_back(%p: !llvm.ptr, %flag: !llvm.ptr, %i: i32) {
  %t = oven.thread_id x : i32
  oven.store %i, %p, %i : (i32, !llvm.ptr, i32)
  %wanted = oven.load %flag, %t : (!llvm.ptr, i32) -> i1
  scf.if %wanted {
    oven.atomic_store %flag, %i, %i {order = "release"} : (!llvm.ptr, i32, i32)
  }
  return
}
