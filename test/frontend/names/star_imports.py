# RUN: rm -rf %t && cp -r %S/inputs %t && cp %s %t/main.py
# RUN: oven %t/main.py -o - | oven-opt | FileCheck %s
# ruff: noqa: E402, F403, F405

SHOWN = HIDDEN = _SHOWN_TOO = SIDES = 9

from listed import *

if SHOWN == 1:
    from shapes import *


# CHECK: return %c1_i32, %c9_i32, %c3_i32, %c4_i32
def only_what_is_listed_is_imported():
    return SHOWN, HIDDEN, _SHOWN_TOO, SIDES
