# RUN: %{mlir} | FileCheck %s

import math
from math import sqrt as root

import oven
import oven.language
import oven.language as gpu
from oven import language
from oven.language import sqrt


# CHECK-COUNT-6: math.sqrt
def every_spelling_is_one_function(x: float):
    return root(math.sqrt(oven.language.sqrt(gpu.sqrt(language.sqrt(sqrt(x))))))
