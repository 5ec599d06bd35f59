// RUN: oven-opt %s | oven-opt | FileCheck %s
// RUN: oven-opt %s --mlir-print-op-generic | oven-opt | FileCheck %s
// RUN: oven-opt %s --emit-bytecode | oven-opt | FileCheck %s

// CHECK: @spaces(!oven.array<1xf32, shared>, !oven.array<2xf32, private>, !oven.array<3xf32, constant>)
func.func private @spaces(
    !oven.array<1xf32, shared>, !oven.array<2xf32, private>, !oven.array<3xf32, constant>)

// CHECK: @elements(!oven.array<2xi1, shared>, !oven.array<2xindex, shared>, !oven.array<2xf8E4M3FN, shared>)
func.func private @elements(
    !oven.array<2xi1, shared>, !oven.array<2xindex, shared>, !oven.array<2xf8E4M3FN, shared>)

// CHECK: @most_dimensions(!oven.array<1x2x3x4x5x6x7x8xi8, private>)
func.func private @most_dimensions(!oven.array<1x2x3x4x5x6x7x8xi8, private>)

// CHECK: @most_bytes(!oven.array<2147483647xi8, private>)
func.func private @most_bytes(!oven.array<2147483647xi8, private>)
