//! The ends of the `--help` pages. A test runs each command, on the README's kernel.

pub const COMPILE: &str = "\
Examples:
  oven saxpy.py --target sm_90              # PTX, in saxpy.ptx
  oven saxpy.py --target gfx942             # an AMD code object, in saxpy.hsaco
  oven saxpy.py --target gfx942 -o saxpy.s  # the ending chooses assembly
  oven saxpy.py -o -                        # MLIR, on standard output
  oven help run                             # each command has examples of its own";

pub const RUN: &str = "\
Examples:
  oven run saxpy.py --grid 4 --block 256 a=2 x=arange:1000 y=ones:1000 n=1000 --save out
  oven run saxpy.py --grid 4 --block 256 a=2 x=out/x.npy y=out/y.npy n=1000 --repeat 10";

pub const CHECK: &str = "\
Example:
  oven check saxpy.py --grid 4 --block 256 a=2 x=rand:1000 y=ones:1000 n=1000";

pub const BUILD: &str = "\
Example:
  oven build saxpy.py --target sm_90 --target gfx942 --target cpu -o out  # libsaxpy.so, saxpy.h";

pub const COMPLETIONS: &str = "\
Example:
  source <(oven completions bash)  # in ~/.bashrc";
