# Running this file prints a tree of calls, as deep as its argument says, whose result meets an f64.
# RUN: %{python} %s 12 | oven - -o %t.mlir
# RUN: %{python} %s 40 | not oven - 2>&1 | FileCheck %s

# CHECK: error: finding the floats that meet an f64 takes over the limit of 8000000 steps

import sys

depth = int(sys.argv[1])
print("import oven.language as ol")
print("def kernel(p: ol.ptr[ol.f64], n: int):\n p[0] = f0(1 / n)")
for level in range(depth):
    print(f"def f{level}(x):\n return f{level + 1}(f{level + 1}(x))")
print(f"def f{depth}(x): return x / 3")
