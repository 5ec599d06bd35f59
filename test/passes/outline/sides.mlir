// RUN: oven-opt %s --oven-outline-kernels --split-input-file | FileCheck %s

// CHECK-LABEL: module @helper_of_both_sides_is_copied
// CHECK-NEXT:  gpu.module
// CHECK-NEXT:    func.func private @helper
// CHECK:         gpu.func @kernel
// CHECK:       {{^  func.func}} @helper
// CHECK:       {{^  func.func}} @host
module @helper_of_both_sides_is_copied {
  func.func @helper() {
    return
  }
  func.func @kernel() attributes {oven.kernel} {
    call @helper() : () -> ()
    return
  }
  func.func @host() {
    call @helper() : () -> ()
    return
  }
}

// -----

// CHECK-LABEL: module @indirect_helper_and_its_variable_move
// CHECK-NEXT:  gpu.module
// CHECK-NEXT:    llvm.mlir.global internal @counter
// CHECK-NEXT:    func.func private @inner
// CHECK:         func.func private @outer
// CHECK:         gpu.func @kernel
// CHECK-NOT:   {{func.func|llvm.mlir.global}}
module @indirect_helper_and_its_variable_move {
  llvm.mlir.global internal @counter(0 : i32) : i32
  func.func private @inner() {
    %p = llvm.mlir.addressof @counter : !llvm.ptr
    return
  }
  func.func private @outer() {
    call @inner() : () -> ()
    return
  }
  func.func @kernel() {
    call @outer() : () -> ()
    return
  }
}

// -----

// CHECK-LABEL: module @constant_of_both_sides_is_copied
// CHECK-NEXT:  gpu.module
// CHECK-NEXT:    llvm.mlir.global internal constant @seven
// CHECK:       {{^  llvm.mlir.global}} internal constant @seven
module @constant_of_both_sides_is_copied {
  llvm.mlir.global internal constant @seven(7 : i32) : i32
  func.func @kernel() attributes {oven.kernel} {
    %p = llvm.mlir.addressof @seven : !llvm.ptr
    return
  }
  func.func @host() {
    %p = llvm.mlir.addressof @seven : !llvm.ptr
    return
  }
}

// -----

// CHECK-LABEL: module @device_function_is_exported_and_no_kernel
// CHECK-NEXT:  gpu.module
// CHECK-NEXT:    func.func @exported
module @device_function_is_exported_and_no_kernel {
  func.func @exported() attributes {oven.device} {
    return
  }
}

// -----

// CHECK-LABEL: module @function_that_fits_only_a_device_goes_there
// CHECK-NEXT:  gpu.module
// CHECK-NEXT:    func.func @position
module @function_that_fits_only_a_device_goes_there {
  func.func @position() -> i32 {
    %i = oven.thread_id x : i32
    return %i : i32
  }
}

// -----

// CHECK-LABEL: module @launcher_and_its_caller_are_no_kernels
// CHECK-NEXT:  gpu.module
// CHECK-NEXT:    gpu.func @launcher_kernel
// CHECK:       {{^  func.func}} @main
// CHECK:       {{^  func.func}} private @launcher
module @launcher_and_its_caller_are_no_kernels {
  func.func @main(%n: index) {
    call @launcher(%n) : (index) -> ()
    return
  }
  func.func private @launcher(%n: index) {
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
        threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
      gpu.terminator
    }
    return
  }
}
