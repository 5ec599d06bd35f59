# RUN: rm -rf %t && mkdir -p '%t/sö "called' && cp %s '%t/sö "called/k.py' && cd %t
# RUN: oven 'sö "called/k.py' --target sm_90 --line-info --save-temps -o out.cubin
# RUN: FileCheck %s < out.temps/kernel.ptx
# RUN: oven %s --target gfx942 --line-info --emit amdgcn -o - | FileCheck %s --check-prefix=AMD
# RUN: oven %s --target sm_90 -o - | not grep '\.loc'

import oven.language as ol


# CHECK: .target sm_90{{$}}
@ol.kernel
def each_use_of_a_function_has_its_own_line(x: ol.ptr):
    # CHECK:     .loc 1 [[#@LINE + 3]]
    # CHECK:     max.NaN
    # AMD:       .loc {{[01]}} [[#@LINE + 1]]
    x[0] = ol.exp(x[1])
    # CHECK:     .loc 1 [[#@LINE + 3]]
    # CHECK-NOT: .loc 1 [[#@LINE - 2]]
    # CHECK:     max.NaN
    x[2] = ol.exp(x[3])


# CHECK: .file 1 "/{{.*}}/s\303\266 \042called/k.py"
