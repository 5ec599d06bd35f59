// RUN: oven-opt %s --oven-outline-kernels --split-input-file --verify-diagnostics

// expected-note @below {{defined here}}
func.func @kernel() attributes {oven.kernel} {
  return
}
func.func @call_of_a_kernel() {
  // expected-error @below {{a kernel can only be launched, not called}}
  call @kernel() : () -> ()
  return
}

// -----

// expected-note @below {{defined here}}
llvm.mlir.global internal @counter(0 : i32) : i32
func.func @variable_on_both_sides() attributes {oven.kernel} {
  // expected-error @below {{host code and device code cannot share a variable}}
  %p = llvm.mlir.addressof @counter : !llvm.ptr
  return
}
func.func @host() {
  %p = llvm.mlir.addressof @counter : !llvm.ptr
  return
}

// -----

func.func private @barrier_that_the_host_reaches() {
  // expected-error @below {{'oven.barrier' op is for device code, but the host reaches it}}
  oven.barrier
  return
}
func.func @host(%n: index) {
  call @barrier_that_the_host_reaches() : () -> ()
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
      threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    gpu.terminator
  }
  return
}

// -----

module @op_outside_a_function {
  // expected-error @below {{can be lowered only in a function of the outermost module}}
  oven.barrier
}

// -----

module {
  module {
    func.func @op_in_a_nested_module() {
      // expected-error @below {{can be lowered only in a function of the outermost module}}
      oven.barrier
      return
    }
  }
}

// -----

func.func @mutual_recursion() {
  call @even() : () -> ()
  return
}
func.func private @even() {
  call @odd() : () -> ()
  return
}
func.func private @odd() {
  // expected-error @below {{device code cannot be recursive}}
  call @even() : () -> ()
  return
}

// -----

// expected-error @below {{a launch cannot pass parameter 1, of type !oven.array<4xf32, shared>}}
func.func @array_parameter(%i: i32, %a: !oven.array<4xf32, shared>) {
  return
}

// -----

// expected-error @below {{a launch cannot pass parameter 0, of type !llvm.ptr<3>}}
func.func @shared_pointer_parameter(%p: !llvm.ptr<3>) {
  return
}

// -----

func.func @returned_local() -> !llvm.ptr attributes {oven.device} {
  // expected-error @below {{a local array cannot outlive its function or its loop iteration}}
  %a = oven.local : !oven.array<4xf32, private>
  %p = oven.address %a : (!oven.array<4xf32, private>) -> !llvm.ptr
  // expected-note @below {{it may be carried on here}}
  return %p : !llvm.ptr
}

// -----

!array = !oven.array<4xf32, private>
func.func @local_yielded_to_the_next_iteration(%n: index) {
  %first = oven.local : !array
  %last = scf.for %i = %n to %n step %n iter_args(%previous = %first) -> !array {
    // expected-error @below {{a local array cannot outlive its function or its loop iteration}}
    %a = oven.local : !array
    // expected-note @below {{it may be carried on here}}
    scf.yield %a : !array
  }
  return
}

// -----

!array = !oven.array<4xf32, private>
func.func @local_carried_by_a_branch_back() {
  %first = oven.local : !array
  cf.br ^loop(%first : !array)
^loop(%previous: !array):
  // expected-error @below {{a local array cannot outlive its function or its loop iteration}}
  %a = oven.local : !array
  // expected-note @below {{it may be carried on here}}
  cf.br ^loop(%a : !array)
}

// -----

// expected-error @below {{a symbol's name must be UTF-8}}
func.func @"\FF"() {
  return
}

// -----

// expected-error @below {{device code cannot use the type f80}}
func.func @float_that_no_gpu_has(%x: f80) {
  return
}

// -----

// expected-error @below {{device code cannot use the type i256}}
func.func @integer_over_128_bits(%i: i256) {
  return
}

// -----

// expected-error @below {{device code cannot use the type vector<[4]xf32>}}
func.func @scalable_vector(%v: vector<[4]xf32>) {
  return
}

// -----

func.func @unknown_address_space() {
  // expected-error @below {{device code cannot use the type !llvm.ptr<9>}}
  %p = llvm.mlir.zero : !llvm.ptr<9>
  return
}

// -----

module attributes {gpu.container_module} {
  gpu.module @others {
    gpu.func @child() kernel {
      gpu.return
    }
  }
  func.func @kernel_that_launches(%n: index) attributes {oven.kernel} {
    // expected-error @below {{device code cannot launch a kernel}}
    gpu.launch_func @others::@child blocks in (%n, %n, %n) threads in (%n, %n, %n)
    return
  }
}
