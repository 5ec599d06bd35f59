# RUN: rm -rf %t && cp -r %S/inputs %t && cp %s %t/main.py
# RUN: not oven %t/main.py 2>&1 | FileCheck %s --implicit-check-not=error:

import shapes
from shapes import HEIGHTS

shapes.SIDES = 3
shapes.WIDTHS.append(3)
HEIGHTS[0] = 5


# CHECK: error: `SIDES` has no value that is known without running the file
# CHECK: | shapes.SIDES = 3
def attribute_is_rebound(x: float):
    return shapes.area(x)


# CHECK: error: `WIDTHS` has no value
def list_is_changed_through_its_module(i: int):
    return shapes.WIDTHS[i]


# CHECK: error: `HEIGHTS` has no value
def list_is_changed_through_an_imported_name(i: int):
    return shapes.height(i)
