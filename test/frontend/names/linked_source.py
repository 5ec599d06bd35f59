# RUN: rm -rf %t && mkdir %t && cp -r %S/inputs %t/real && cp %s %t/real/main.py
# RUN: ln -s real/main.py %t/link.py && oven %t/link.py -o - | FileCheck %s

import shapes


# CHECK: arith.constant 4 : i32
def imports_from_beside_the_real_file():
    return shapes.SIDES
