//! `mlir-opt` with the `oven` dialect and its passes.

use std::process::ExitCode;

fn main() -> ExitCode {
    oven_bridge::opt_main(c"MLIR's optimizer driver, with Oven\n", &oven_dialect::EXTENSION)
}
