// RUN: oven-opt %s --oven-attach-target=chip=sm_90 | FileCheck %s --check-prefix=NVIDIA
// RUN: oven-opt %s --oven-attach-target=chip=gfx942 | FileCheck %s --check-prefix=CDNA
// RUN: oven-opt %s --oven-attach-target=chip=gfx1100 | FileCheck %s --check-prefix=RDNA

// NVIDIA: [#nvvm.target<O = 3, chip = "sm_90", features = "+ptx78">]
// CDNA:   [#rocdl.target<O = 3, chip = "gfx942", features = "+wavefrontsize64", abi = "500">]
// RDNA:   [#rocdl.target<O = 3, chip = "gfx1100", features = "+wavefrontsize32,+cumode", abi = "500", flags = {no_wave64}>]
gpu.module @device {
  llvm.func @function() {
    llvm.return
  }
}
