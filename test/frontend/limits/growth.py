# Running this file prints a source of a shape that must not take exponential or quadratic time.
# RUN: %{python} %s loops pass | timeout 60 oven - -o %t.mlir
# RUN: %{python} %s loops missing | not timeout 60 oven - 2>&1 | FileCheck %s
# RUN: %{python} %s calls | not timeout 60 oven - 2>&1 | FileCheck %s
# RUN: %{python} %s jumps break | timeout 60 oven - -o %t.mlir
# RUN: %{python} %s jumps 'return i' | timeout 60 oven - -o %t.mlir
# RUN: %{python} %s clauses | timeout 60 oven - -o %t.mlir

# CHECK: error: `missing` is not defined
# CHECK-NOT: error:

import sys


def loops(innermost, depth=20):
    for level in range(depth):
        indent = " " * (level + 1)
        print(f"{indent}i{level} = 0\n{indent}while i{level} < n:\n{indent} i{level} += 1")
    print(f"{indent} p[{' + '.join(f'i{level}' for level in range(depth))}] = 0; {innermost}")


def calls(depth=40):
    print(" f0()")
    for level in range(depth):
        print(f"def f{level}():\n f{level + 1}()\n f{level + 1}()")
    print(f"def f{depth}(): missing")


def jumps(jump):
    print(" p[0] = search(p, n)\ndef search(p, n):")
    print(f" for i in ol.static_range(10_000):\n  if p[i] < 0: {jump}\n  n += 1\n return n")


def clauses():
    print(" if n < 0: pass")
    for number in range(10_000):
        print(f" elif n == {number}: p[0] = {number}")


print("def kernel(p: ol.ptr, n):")
{shape.__name__: shape for shape in (loops, calls, jumps, clauses)}[sys.argv[1]](*sys.argv[2:])
