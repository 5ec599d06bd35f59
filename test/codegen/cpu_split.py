# RUN: oven %s --emit mlir -o - | oven-opt --lower-oven-to-cpu=cpu=avx2 | FileCheck %s

import oven.language as ol


# A local array outlives the piece, so it stays in the function that is split.
# CHECK-LABEL: llvm.func internal @deep_piece
# CHECK-NOT:   llvm.alloca
# CHECK-LABEL: llvm.func @deep(
# CHECK:       llvm.alloca
# CHECK:       llvm.call @deep_piece
@ol.device
def deep(n: int) -> int:
    counts, v = ol.local(4, dtype=ol.i32), n
    for _ in range(n):
        for _ in range(n):
            for _ in range(n):
                for _ in range(n):
                    for _ in range(n):
                        for _ in range(n):
                            for _ in range(n):
                                for _ in range(n):
                                    for _ in range(n):
                                        for _ in range(n):
                                            v = v * 5 + 1
                                            counts[v & 3] += 1
    return counts[n & 3]
