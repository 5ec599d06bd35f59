// RUN: not oven-opt %s --oven-attach-target 2>&1 | FileCheck %s --check-prefix=MISSING
// RUN: not oven-opt %s --oven-extract-device-code 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: error: this pass needs chip=

// RUN: not oven-opt %s --oven-lower-memory=chip=sm_20 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// RUN: not oven-opt %s --lower-oven=chip=sm_20 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: option 'chip': unknown chip 'sm_20'; the known ones are sm_75, {{.*}}, gfx1201

// RUN: not oven-opt %s --lower-oven-to-nvvm=chip=gfx942 2>&1 | FileCheck %s --check-prefix=NVIDIA
// RUN: not oven-opt %s --oven-to-llvm=chip=gfx942 2>&1 | FileCheck %s --check-prefix=NVIDIA
// NVIDIA: chip= must name an NVIDIA chip: sm_75, {{[^g]*$}}

// RUN: not oven-opt %s --lower-oven-to-rocdl 2>&1 | FileCheck %s --check-prefix=AMD
// RUN: not oven-opt %s --lower-oven-to-rocdl=chip=sm_90 2>&1 | FileCheck %s --check-prefix=AMD
// AMD: lower-oven-to-rocdl: chip= must name an AMD chip: gfx90a, gfx942,

// RUN: not oven-opt %s --oven-outline-kernels=export-unmarked=maybe 2>&1 \
// RUN:   | FileCheck %s --check-prefix=BOOL
// BOOL: error: option 'export-unmarked': provided string was not `true` or `false`

// RUN: not oven-opt %s --lower-oven=gpu=sm_90 2>&1 | FileCheck %s --check-prefix=OPTION
// OPTION: no such option gpu

module {}
