# Running this file prints a loop in which a float reaches one more variable with each pass.
# RUN: %{python} %s 8 | oven - -o %t.mlir
# RUN: %{python} %s 40 | not oven - 2>&1 | FileCheck %s

# CHECK: error: the types of this loop's variables do not settle within the limit of 32 passes

import sys

names = [f"v{number}" for number in range(int(sys.argv[1]))]
print("def k(n, x: float):")
print(f"    {' = '.join(names)} = n")
print(f"    for _ in range(n): {', '.join(names)} = {', '.join(names[1:])}, x")
