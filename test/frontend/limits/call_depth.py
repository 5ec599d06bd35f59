# Running this file prints a chain of as many calls as its argument says.
# RUN: %{python} %s 1000 | oven - -o %t.mlir
# RUN: %{python} %s 1001 | not oven - 2>&1 | FileCheck %s

# CHECK: error: calls are nested over the limit of 1000 deep

import sys

depth = int(sys.argv[1])
for level in range(depth):
    print(f"def f{level}(): f{level + 1}()")
print(f"def f{depth}(): pass")
