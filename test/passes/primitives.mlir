// RUN: oven-opt %s --oven-outline-kernels --oven-lower-primitives \
// RUN:   | FileCheck %s --check-prefixes=CHECK,FENCED
// RUN: oven-opt %s --oven-outline-kernels --oven-lower-primitives=chip=gfx942 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,FENCED
// RUN: oven-opt %s --oven-outline-kernels --oven-lower-primitives=chip=sm_90 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,NVIDIA

// CHECK-LABEL: func @exact_ops_are_intrinsics
// CHECK-NEXT:  "llvm.sqrt"(%arg0)
// CHECK-NEXT:  "llvm.fma"(%arg1, %arg1, %arg1)
// CHECK-NEXT:  "llvm.fabs"
// CHECK-NEXT:  "llvm.copysign"
// CHECK-NEXT:  "llvm.floor"
// CHECK-NEXT:  "llvm.ceil"
// CHECK-NEXT:  "llvm.trunc"
// CHECK-NEXT:  "llvm.roundeven"
// CHECK-NEXT:  "llvm.minimumnum"
// CHECK-NEXT:  "llvm.maximumnum"
func.func @exact_ops_are_intrinsics(%x: f32, %v: vector<2xf64>) {
  %0 = math.sqrt %x : f32
  %1 = math.fma %v, %v, %v : vector<2xf64>
  %2 = math.absf %x : f32
  %3 = math.copysign %x, %x : f32
  %4 = math.floor %x : f32
  %5 = math.ceil %x : f32
  %6 = math.trunc %x : f32
  %7 = math.roundeven %x : f32
  %8 = arith.minnumf %x, %x : f32
  %9 = arith.maxnumf %x, %x : f32
  return
}

// CHECK-LABEL: func @conversion_to_integer_saturates
// CHECK-NEXT:  "llvm.fptosi.sat"(%arg0) : (f32) -> i32
// CHECK-NEXT:  "llvm.fptoui.sat"(%arg1) : (vector<2xf64>) -> vector<2xi8>
func.func @conversion_to_integer_saturates(%x: f32, %v: vector<2xf64>) {
  %0 = oven.to_integer %x : (f32) -> i32
  %1 = oven.to_integer %v {unsigned} : (vector<2xf64>) -> vector<2xi8>
  return
}

// CHECK-LABEL: func @bit_counts_are_intrinsics_defined_for_zero
// CHECK:       "llvm.ctlz"(%arg0, %false{{.*}})
// CHECK:       "llvm.cttz"(%arg0, %false{{.*}})
// CHECK-NEXT:  "llvm.ctpop"(%arg0)
func.func @bit_counts_are_intrinsics_defined_for_zero(%i: i32) {
  %0 = math.ctlz %i : i32
  %1 = math.cttz %i : i32
  %2 = math.ctpop %i : i32
  return
}

// CHECK-LABEL:   func @only_rounding_to_f16_is_fenced
// NVIDIA-NEXT:   arith.truncf %arg0 : f32 to f16
// FENCED-NEXT:   %[[FENCED:.+]] = llvm.call_intrinsic "llvm.canonicalize"(%arg0)
// FENCED-NEXT:   arith.truncf %[[FENCED]] : f32 to f16
// CHECK-NEXT:    arith.truncf %arg1 : f64 to f32
func.func @only_rounding_to_f16_is_fenced(%x: f32, %y: f64) {
  %0 = arith.truncf %x : f32 to f16
  %1 = arith.truncf %y : f64 to f32
  return
}

// CHECK-LABEL: func @host_code_stays
// CHECK-NEXT:  math.sqrt
func.func @host_code_stays(%x: f32) -> f32 {
  %y = math.sqrt %x : f32
  return %y : f32
}
