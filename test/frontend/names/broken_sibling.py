# A file that does not parse matters only to the kernels that use it.
# RUN: rm -rf %t && mkdir %t && cp %s %t/main.py && echo 'SIZE = = 4' > %t/broken.py
# RUN: oven %t/main.py --kernel does_without
# RUN: not oven %t/main.py 2>&1 | FileCheck %s

import broken


def does_without():
    pass


# CHECK: error: invalid syntax
# CHECK-NEXT: broken.py:1:8
def needs_it():
    return broken.SIZE
