# Running this file prints a tree of calls, as deep as its argument says, that make arrays.
# RUN: %{python} %s 12 | oven - -o %t.mlir
# RUN: %{python} %s 40 | not oven - 2>&1 | FileCheck %s

# CHECK: error: following the shared arrays takes over the limit of 20000000 steps

import sys

depth = int(sys.argv[1])
for level in range(depth):
    print(f"def f{level}():\n f{level + 1}()\n f{level + 1}()")
print(f"def f{depth}(): ol.smem(1)[0] = 1")
