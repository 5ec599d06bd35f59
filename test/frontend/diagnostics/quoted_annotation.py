# RUN: %{refused}

from typing import TypeVar

import oven.language as ol

T = TypeVar("T")


# CHECK: error: a kernel cannot use `typing.TypeVar`
# CHECK: note: `T` is needed here
# CHECK-NEXT: quoted_annotation.py:[[#@LINE+1]]:15
def kernel(p: "ol.ptr[T]"):
    pass
