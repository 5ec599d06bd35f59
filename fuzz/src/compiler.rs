//! What must hold for any source.

use oven::{Emit, Error, Options, Severity, Source};

pub(crate) fn python(text: &[u8]) -> bool {
    match compile(&Source::python("input.py", text), Emit::Mlir, "sm_90") {
        Ok(mlir) => {
            reads_back_and_lowers(mlir);
            true
        }
        Err(Error::Source(diagnostics)) => {
            for error in diagnostics.reports().iter().filter(|it| it.severity == Severity::Error) {
                assert!(!error.positions.is_empty(), "an error has no place: {diagnostics}");
                assert!(!error.message.starts_with("'oven."), "the IR is invalid: {diagnostics}");
                assert!(!error.message.starts_with("'arith."), "the IR is invalid: {diagnostics}");
                assert!(!error.message.starts_with("'scf."), "the IR is invalid: {diagnostics}");
            }
            false
        }
        Err(other) => panic!("{other}"),
    }
}

pub(crate) fn mlir(text: &[u8]) -> bool {
    let printed = compile(&Source::mlir("input.mlir", text), Emit::Mlir, "sm_90");
    printed.map(reads_back_and_lowers).is_ok()
}

/// The passes may refuse what the verifiers have accepted, but must not trip over it.
fn reads_back_and_lowers(mlir: Vec<u8>) {
    let (emit, target) = match mlir.len() % 8 {
        0 => (Emit::Llvm, "cpu-avx2"),
        1..=3 => (Emit::Gpu, "gfx942"),
        _ => (Emit::Gpu, "sm_90"),
    };
    let source = Source::mlir("printed.mlir", mlir);
    if compile(&source, emit, target).is_err()
        && let Err(error) = compile(&source, Emit::Mlir, target)
    {
        panic!("the output does not read back: {error}");
    }
}

fn compile(source: &Source, emit: Emit, target: &str) -> Result<Vec<u8>, Error> {
    let options = Options::new(emit).target(target.parse().expect("the target exists"));
    let outcome = oven::compile(source, &options);
    let shown = outcome.as_ref().map_or_else(Error::to_string, |it| it.warnings.to_string());
    // The bridge turns a panic in a hook into this, and the driver a fatal error of LLVM's.
    assert!(!shown.contains(": internal compiler error"), "{shown}");
    outcome.map(|compiled| compiled.bytes)
}
