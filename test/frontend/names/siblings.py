# RUN: rm -rf %t && cp -r %S/inputs %t && cp %s %t/main.py
# RUN: oven %t/main.py -o - | FileCheck %s

import shapes
from package.scaling import scaled
from shapes import area as surface

SIDES = 100


# CHECK-LABEL: func @both_spellings_call_one_function
# CHECK-NEXT: call @area(
# CHECK-NEXT: call @area(
def both_spellings_call_one_function(x: float):
    return shapes.area(surface(x))


# CHECK-LABEL: func @package_imports_relatively
def package_imports_relatively(n: int):
    return scaled(n)


# A helper has its own file's globals and locations.
# CHECK-LABEL: func.func private @area
# CHECK-NEXT: arith.constant 4.0{{.*}}shapes.py"
# CHECK-LABEL: func.func private @scaled
# CHECK-NEXT: arith.constant 7 : i32
