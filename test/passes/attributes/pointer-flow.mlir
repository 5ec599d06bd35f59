// RUN: oven-opt %s --oven-outline-kernels --oven-lower-attributes | FileCheck %s

// Each kernel synchronises, so noalias marks the pointers that are known to be only read.

// CHECK: @loops(%arg0: !llvm.ptr {llvm.noalias}, %arg1: !llvm.ptr,
func.func @loops(%in: !llvm.ptr, %out: !llvm.ptr, %i: i32, %n: index, %c: i1)
    attributes {oven.kernel, oven.restrict} {
  %a:2 = affine.for %k = 0 to %n iter_args(%p = %in, %q = %out) -> (!llvm.ptr, !llvm.ptr) {
    affine.yield %p, %q : !llvm.ptr, !llvm.ptr
  }
  %b:2 = scf.while (%p = %a#0, %q = %a#1) : (!llvm.ptr, !llvm.ptr) -> (!llvm.ptr, !llvm.ptr) {
    scf.condition(%c) %q, %p : !llvm.ptr, !llvm.ptr
  } do {
  ^bb0(%q: !llvm.ptr, %p: !llvm.ptr):
    scf.yield %p, %q : !llvm.ptr, !llvm.ptr
  }
  oven.barrier
  oven.store %i, %b#0, %i : (i32, !llvm.ptr, i32)
  return
}

// CHECK: @affine_swap(%arg0: !llvm.ptr, %arg1: !llvm.ptr,
func.func @affine_swap(%x: !llvm.ptr, %y: !llvm.ptr, %i: i32, %n: index)
    attributes {oven.kernel, oven.restrict} {
  affine.for %k = 0 to %n iter_args(%p = %x, %q = %y) -> (!llvm.ptr, !llvm.ptr) {
    oven.store %i, %q, %i : (i32, !llvm.ptr, i32)
    oven.barrier
    affine.yield %q, %p : !llvm.ptr, !llvm.ptr
  }
  return
}

// CHECK: @branches(%arg0: !llvm.ptr {llvm.noalias}, %arg1: !llvm.ptr, %arg2: !llvm.ptr,
func.func @branches(%in: !llvm.ptr, %x: !llvm.ptr, %y: !llvm.ptr, %i: i32, %c: i1)
    attributes {oven.kernel, oven.restrict} {
  oven.barrier
  cf.cond_br %c, ^store(%in, %x : !llvm.ptr, !llvm.ptr), ^choose(%in : !llvm.ptr)
^choose(%p: !llvm.ptr):
  cf.switch %i : i32, [default: ^choose(%p : !llvm.ptr), 1: ^store(%p, %y : !llvm.ptr, !llvm.ptr)]
^store(%source: !llvm.ptr, %target: !llvm.ptr):
  oven.store %i, %target, %i : (i32, !llvm.ptr, i32)
  return
}

func.func private @crossed(%a: !llvm.ptr, %b: !llvm.ptr) -> (!llvm.ptr, !llvm.ptr) {
  return %b, %a : !llvm.ptr, !llvm.ptr
}

// CHECK: @calls(%arg0: !llvm.ptr {llvm.noalias}, %arg1: !llvm.ptr,
func.func @calls(%in: !llvm.ptr, %out: !llvm.ptr, %i: i32) attributes {oven.kernel, oven.restrict} {
  %a:2 = call @crossed(%in, %out) : (!llvm.ptr, !llvm.ptr) -> (!llvm.ptr, !llvm.ptr)
  %b:2 = call @crossed(%a#0, %a#1) : (!llvm.ptr, !llvm.ptr) -> (!llvm.ptr, !llvm.ptr)
  %c:2 = call @crossed(%b#0, %b#1) : (!llvm.ptr, !llvm.ptr) -> (!llvm.ptr, !llvm.ptr)
  oven.barrier
  oven.store %i, %c#0, %i : (i32, !llvm.ptr, i32)
  return
}

// CHECK: @atomic_load(%arg0: !llvm.ptr,
func.func @atomic_load(%flag: !llvm.ptr, %i: i32) attributes {oven.kernel, oven.restrict} {
  %x = oven.atomic_load %flag, %i : (!llvm.ptr, i32) -> i32
  return
}
