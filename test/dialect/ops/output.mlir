// RUN: oven-opt %s | oven-opt | FileCheck %s
// RUN: oven-opt %s --mlir-print-op-generic | oven-opt | FileCheck %s
// RUN: oven-opt %s --emit-bytecode | oven-opt | FileCheck %s

// CHECK-LABEL: func @print
// CHECK-NEXT:  oven.print "100%%\0A" : ()
// CHECK-NEXT:  oven.print "%+4d %.3f %b" %arg0, %arg1, %arg2 : (i8, f64, i1)
func.func @print(%i: i8, %x: f64, %c: i1) {
  oven.print "100%%\0A" : ()
  oven.print "%+4d %.3f %b" %i, %x, %c : (i8, f64, i1)
  return
}
