//! From the `llvm` dialect to a target's code.

mod amd;
mod llvm;
mod machine;
mod passes;
pub(crate) mod tools;

use oven_bridge::Failed;
use oven_bridge::ir::{Module, Op};
use oven_lowering::target::{Chip, nvidia};

use crate::{Emit, Options, Target, signature};
pub use llvm::LlvmModule;
use llvm::{Failure, FileKind};
use machine::Machine;
pub(crate) use machine::llvm_version;

/// The versions of PTX from sm_75's on, as ten times their number.
const PTX_VERSIONS: &[u32] =
    &[63, 64, 65, 70, 71, 72, 73, 74, 75, 76, 77, 78, 80, 81, 82, 83, 84, 85, 86, 87, 88, 90];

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
    let (Machine { triple, cpu, features, passes }, llvm) = (Machine::of(target), llvm_version());
    let ir =
        if options.line_info { module.to_text_with_locations() } else { module.root().to_string() };
    let key = format!("{llvm:?} {triple} {cpu} {features} {passes:?} {emit}\n{ir}");
    if let Some(code) = cache.get(key.as_bytes()) {
        return Ok(code);
    }
    generate(module, target, emit).inspect(|code| cache.put(key.as_bytes(), code))
}

/// Generates one of the outputs that follow MLIR, for a target that can give it.
pub(crate) fn generate(module: &Module<'_>, target: Target, emit: Emit) -> Result<Vec<u8>, Failed> {
    let code = |kind| machine_code(module, &Machine::of(target), kind);
    let output = match (emit, target) {
        (Emit::Ptx, Target::Gpu(chip)) => ptx(module, chip),
        (Emit::Cubin, Target::Gpu(chip)) => {
            ptx(module, chip).and_then(|ptx| Ok(tools::ptxas(&ptx, chip)?))
        }
        (Emit::Amdgcn, _) => code(FileKind::Assembly),
        (Emit::Hsaco | Emit::So, _) => {
            code(FileKind::Object).and_then(|object| Ok(tools::link(&object, target)?))
        }
        _ => return optimise(module, target).map(|ir| ir.to_string().into()),
    };
    output.map_err(|failure| report(module, target, failure))
}

pub(crate) fn optimise(module: &Module<'_>, target: Target) -> Result<LlvmModule, Failed> {
    LlvmModule::optimised(module, &Machine::of(target))
        .map_err(|failure| report(module, target, failure))
}

fn machine_code(
    module: &Module<'_>,
    machine: &Machine,
    kind: FileKind,
) -> Result<Vec<u8>, Failure> {
    LlvmModule::optimised(module, machine)?.emit(kind)
}

/// PTX of the lowest version that will do, so that the oldest drivers load it.
///
/// Only LLVM knows which version an intrinsic needs, and it tells by failing.
fn ptx(module: &Module<'_>, chip: Chip) -> Result<Vec<u8>, Failure> {
    let at = |version: u32| {
        let machine =
            Machine { features: format!("+ptx{version}"), ..Machine::of(Target::Gpu(chip)) };
        let code = machine_code(module, &machine, FileKind::Assembly)?;
        Ok([with_safe_file_names(code), signature::as_ptx_comment(module).into()].concat())
    };
    let Chip::Nvidia(&nvidia::Chip { ptx_version: oldest, .. }) = chip else {
        return Err(format!("{chip} has no PTX").into());
    };
    let failure = match at(oldest) {
        Err(Failure::Message(message)) => Failure::Message(message),
        done => return done,
    };
    let later = &PTX_VERSIONS[PTX_VERSIONS.partition_point(|&version| version <= oldest)..];
    let too_old = later.partition_point(|&version| at(version).is_err());
    later.get(too_old).map_or(Err(failure), |&version| at(version))
}

/// `ptxas` ends a string at a quotation mark, even an escaped one.
fn with_safe_file_names(ptx: Vec<u8>) -> Vec<u8> {
    let respell = |line: &str| match line.starts_with("\t.file\t") {
        true => line.replace(r"\\", r"\134").replace(r#"\""#, r"\042"),
        false => line.to_owned(),
    };
    String::from_utf8_lossy(&ptx).split_inclusive('\n').map(respell).collect::<String>().into()
}

/// LLVM and the tools know no places, but their messages name intrinsics and symbols.
fn report(module: &Module<'_>, target: Target, failure: Failure) -> Failed {
    let Failure::Message(message) = failure else { return Failed };
    let message = message.trim();
    let words: Vec<_> =
        message.split(|c: char| c.is_whitespace() || "'\"%@():,".contains(c)).collect();
    let is_named = |op: &Op<'_>, attribute| {
        let name = op.attribute(attribute).and_then(|name| name.as_str().or(name.as_symbol()));
        name.is_some_and(|name| words.contains(&name))
    };
    let ops = module.root().descendants();
    let culprit = ["intrin", "callee", "sym_name"]
        .into_iter()
        .find_map(|attribute| ops.iter().find(|op| is_named(op, attribute)))
        .or_else(|| ops.iter().find(|op| op.body().is_some()));
    let location = culprit.map_or(module.root().location(), |op| op.location());
    location.error(format!("cannot generate code for {target}: {message}"))
}
