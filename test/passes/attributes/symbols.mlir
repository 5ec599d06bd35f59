// RUN: oven-opt %s --lower-oven | FileCheck %s --check-prefixes=CHECK,PTX
// RUN: oven-opt %s --lower-oven=chip=gfx942 | FileCheck %s --check-prefixes=CHECK,AMD
// RUN: oven-opt %s --oven-to-llvm | mlir-translate --mlir-to-llvmir | llc -mcpu=sm_90 -o %t.ptx
// RUN: ptxas --gpu-name=sm_90 %t.ptx -o %t.cubin

// CHECK: gpu.func @plain$_1()
func.func @plain$_1() {
  return
}

// CHECK: gpu.func @with_u002edot()
func.func @with.dot() {
  return
}

// PTX: gpu.func @caf_u00e9()
// AMD: gpu.func @"caf\C3\A9"()
func.func @"café"() {
  return
}

// CHECK: gpu.func @__2d()
func.func @"2d"() {
  return
}

// PTX: gpu.func @__WARP_SZ()
// AMD: gpu.func @WARP_SZ()
func.func @WARP_SZ() {
  return
}

// CHECK: gpu.func @taken_u002e_{{[0-9]+}}()
// CHECK: gpu.func @taken_u002e()
func.func @taken.() {
  return
}
func.func @taken_u002e() {
  return
}

// PTX:        func.func private @__param0(
// PTX:        gpu.func @calls_follow_the_new_name
// PTX-NEXT:   call @__param0(
func.func private @param0(%i: i32) {
  return
}
func.func @calls_follow_the_new_name(%i: i32) {
  call @param0(%i) : (i32) -> ()
  return
}
