// RUN: oven-opt %s --oven-outline-kernels --split-input-file | FileCheck %s

// CHECK-LABEL: module @public_uncalled_functions_without_results_are_kernels
// CHECK-SAME:  attributes {gpu.container_module}
// CHECK-NEXT:  gpu.module @kernels
// CHECK-NEXT:    gpu.func @first() kernel
// CHECK:         gpu.func @second() kernel
// CHECK:         func.func private @called()
// CHECK:       {{^  func.func}} private @hidden
// CHECK:       {{^  func.func}} @with_result
module @public_uncalled_functions_without_results_are_kernels {
  func.func @first() {
    return
  }
  func.func @second() {
    call @called() : () -> ()
    return
  }
  func.func @called() {
    return
  }
  func.func private @hidden() {
    return
  }
  func.func @with_result(%i: i32) -> i32 {
    return %i : i32
  }
}

// -----

// CHECK-LABEL: module @one_mark_turns_inference_off
// CHECK-NEXT:  gpu.module @kernels
// CHECK-NEXT:    gpu.func @marked() kernel {
// CHECK:       {{^  func.func}} @unmarked
module @one_mark_turns_inference_off {
  func.func @unmarked() {
    return
  }
  func.func @marked() attributes {oven.kernel} {
    return
  }
}

// -----

// CHECK-LABEL: module @every_return_is_converted
// CHECK:       cf.cond_br
// CHECK-COUNT-2: gpu.return
module @every_return_is_converted {
  func.func @kernel(%which: i1) {
    cf.cond_br %which, ^one, ^other
  ^one:
    return
  ^other:
    return
  }
}

// -----

// CHECK-LABEL: module @module_takes_a_free_name
// CHECK-NEXT:  gpu.module @kernels_{{[0-9]+}}
// CHECK-NEXT:    gpu.func @kernels()
module @module_takes_a_free_name {
  func.func @kernels() {
    return
  }
}

// -----

// CHECK-LABEL: module @no_device_code_gives_no_gpu_module {
// CHECK-NEXT:  func.func @host
module @no_device_code_gives_no_gpu_module {
  func.func @host(%i: i32) -> i32 {
    return %i : i32
  }
}
