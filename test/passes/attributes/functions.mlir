// RUN: oven-opt %s --oven-outline-kernels --oven-lower-attributes \
// RUN:   | FileCheck %s --check-prefixes=CHECK,PORTABLE --implicit-check-not=oven.
// RUN: oven-opt %s --oven-outline-kernels --oven-lower-attributes=chip=gfx942 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,AMD

// CHECK: @helper_is_convergent_and_internal() attributes {convergent, llvm.linkage = #llvm.linkage<internal>}
func.func private @helper_is_convergent_and_internal() {
  return
}

// CHECK: @declaration_is_convergent_and_external() attributes {convergent}
func.func private @declaration_is_convergent_and_external()

// CHECK: @export_is_convergent_and_external() attributes {convergent}
func.func @export_is_convergent_and_external() attributes {oven.device} {
  call @helper_is_convergent_and_internal() : () -> ()
  call @declaration_is_convergent_and_external() : () -> ()
  return
}

// CHECK: @fixed_block_is_known() kernel attributes {convergent, known_block_size = array<i32: 32, 2, 1>}
func.func @fixed_block_is_known() attributes {oven.kernel, oven.block = array<i32: 32, 2, 1>} {
  return
}

// PORTABLE: @free_block_may_be_the_largest() kernel attributes {convergent}
// AMD:      @free_block_may_be_the_largest() {{.*}} rocdl.max_flat_work_group_size = 1024
func.func @free_block_may_be_the_largest() attributes {oven.kernel} {
  return
}

// CHECK: @only_own_attributes_are_removed(%arg0: !llvm.ptr {llvm.align = 16 : i64}, %arg1: i32)
func.func @only_own_attributes_are_removed(
    %p: !llvm.ptr {oven.name = "p", oven.element = f32, llvm.align = 16},
    %n: i32 {oven.unsigned}) attributes {oven.kernel} {
  return
}

// CHECK: @host_loses_them_too(%arg0: i32) {
func.func @host_loses_them_too(%n: i32 {oven.name = "n"}) {
  return
}
