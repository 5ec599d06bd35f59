// RUN: oven-opt %s --lower-oven-to-cpu --split-input-file --verify-diagnostics
// RUN: not oven-opt %s --lower-oven-to-cpu=cpu=sse 2>&1 | FileCheck %s
// CHECK: unknown CPU 'sse'; the known ones are avx512, avx2, neon, portable

func.func @branch() {
  // expected-error @below {{cannot be lowered for the CPU or beside tiles, which need scf ops}}
  llvm.br ^end
^end:
  return
}

// -----

func.func @vendors_op() {
  // expected-error @below {{cannot be lowered for the CPU}}
  %clock = nvvm.read.ptx.sreg.clock : i32
  return
}

// -----

func.func @exported() -> i32 {
  // expected-error @below {{on the CPU an exported function is a plain one}}
  %t = oven.thread_id x : i32
  return %t : i32
}

// -----

// expected-error @below {{a launch on the CPU cannot pass a vector<4xf32>}}
func.func @parameter(%v: vector<4xf32>) {
  return
}

// -----

func.func @large_local_array() {
  // expected-error @below {{the CPU has 524288}}
  %own = oven.local : !oven.array<200000xf32, private>
  return
}
