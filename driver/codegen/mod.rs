//! From the `llvm` dialect to a target's code.

mod amd;
mod backend;
mod cpu;
mod llvm;
mod nvidia;
pub(crate) mod tools;

use oven_bridge::Failed;
use oven_bridge::ir::{Module, Op};

use crate::{Chip, Emit, Options, Target};
use backend::Backend;
pub use llvm::LlvmModule;
pub(crate) use llvm::llvm_version;

fn backend(target: Target) -> Box<dyn Backend> {
    match target {
        Target::Gpu(Chip::Nvidia(chip)) => {
            Box::new(nvidia::Nvidia { chip, ptx_version: chip.ptx_version })
        }
        Target::Gpu(Chip::Amd(chip)) => Box::new(amd::Amd(chip)),
        Target::Cpu(set) => Box::new(cpu::Cpu(set)),
    }
}

/// Like [`generate`], through a cache. The key is the lowered module itself, so it holds whatever the
/// source and the options have done to the code.
pub(crate) fn generate_or_recall(
    module: &Module<'_>,
    target: Target,
    emit: Emit,
    options: &Options,
) -> Result<Vec<u8>, Failed> {
    // A cubin depends on a program that is not ours.
    let Some(cache) = options.cache.as_ref().filter(|_| emit != Emit::Cubin) else {
        return generate(module, target, emit);
    };
    let backend = backend(target);
    let (llvm, machine, passes) = (llvm_version(), backend.machine(), backend.passes());
    let ir =
        if options.line_info { module.to_text_with_locations() } else { module.root().to_string() };
    let key = format!("{llvm:?} {machine:?} {passes:?} {emit}\n{ir}");
    if let Some(code) = cache.get(key.as_bytes()) {
        return Ok(code);
    }
    generate(module, target, emit).inspect(|code| cache.put(key.as_bytes(), code))
}

/// Generates one of the outputs that follow MLIR, for a target that can give it.
fn generate(module: &Module<'_>, target: Target, emit: Emit) -> Result<Vec<u8>, Failed> {
    let (optimised, backend) = (optimise(module, target)?, backend(target));
    if emit == Emit::Llvm {
        return Ok(optimised.to_string().into());
    }
    backend.generate(optimised, module, emit).map_err(|message| report(module, target, &message))
}

pub(crate) fn optimise(module: &Module<'_>, target: Target) -> Result<LlvmModule, Failed> {
    LlvmModule::optimised(module, &*backend(target), |message| report(module, target, &message))
}

/// LLVM and the tools know no places, but their messages name intrinsics and symbols.
fn report(module: &Module<'_>, target: Target, message: &str) -> Failed {
    let message = message.trim();
    let words: Vec<_> =
        message.split(|c: char| c.is_whitespace() || "'\"%@():,".contains(c)).collect();
    let is_named = |op: &Op<'_>, attribute| {
        let name = op.attribute(attribute).and_then(|name| name.as_str().or(name.as_symbol()));
        name.is_some_and(|name| words.contains(&name))
    };
    let ops = module.root().descendants();
    let named = |attribute| ops.iter().find(|op| is_named(op, attribute));
    let culprit = named("intrin")
        .or_else(|| ops.iter().find(|op| words.contains(&intrinsic_of(op.name()).as_str())))
        .or_else(|| named("callee"))
        .or_else(|| named("sym_name"))
        .or_else(|| ops.iter().find(|op| op.body().is_some()));
    let location = culprit.map_or(module.root().location(), |op| op.location());
    location.error(format!("cannot generate code for {target}: {message}"))
}

/// Most ops that stand for an intrinsic are named after it.
fn intrinsic_of(op: &str) -> String {
    format!("llvm.{}", op.trim_start_matches("llvm.intr.").replace("rocdl.", "amdgcn."))
}

#[test]
fn what_oven_emits_needs_no_child_process() {
    let kernels = "atomics bits collectives floats integers library narrow streams".split(' ');
    let kernels = kernels.map(|name| format!("test/execution/kernels/{name}.py"));
    let others = ["examples/03_mandelbrot", "bench/oven/softmax", "bench/oven/matmul_naive"];
    let mut targets = ["sm_75", "gfx942", "cpu", "sm_90", "gfx1201"].into_iter().cycle();
    for file in kernels.chain(others.map(|name| format!("{name}.py"))) {
        for target in targets.by_ref().take(2).map(|name| name.parse().unwrap()) {
            let (source, options) = (crate::Source::read(&file).unwrap(), Options::new(Emit::Llvm));
            let module = crate::compile_to_llvm(&source, &options.target(target)).unwrap();
            let unknowns = module.unknowns(&*backend(target));
            assert!(unknowns.is_empty(), "{file} for {target}: {unknowns:?}");
        }
    }
}
