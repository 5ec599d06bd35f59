//! The way from a source to its output.

use std::sync::LazyLock;

use oven_bridge::Failed;
use oven_bridge::ir::{Context, Module, Op};
use oven_dialect::fast_math::allow_approximations;
use oven_dialect::ops::is_about_bounds;
use oven_frontend::Refusal;
use oven_lowering::pipelines::{self, Unmarked};
use oven_lowering::target::{Processor, cpu};
use oven_lowering::{EXTENSION, add_line_info, device_modules, settle_bounds, verify_barriers};
use oven_stock::gpu;

use crate::check::Instrumented;
use crate::indirect::{load_scalars, stack_launches};
use crate::kernel::Assumptions;
use crate::source::Kind;
use crate::specialise::{keep_only, specialise};
use crate::{
    Diagnostics, Emit, Error, InstructionSet, Kernel, LlvmModule, Options, Report, Source, Target,
    codegen, contexts, kernel, signature, workspace,
};

/// The tests ask for the verifier after each pass. It is too slow to be the default.
static VERIFY_EACH: LazyLock<bool> =
    LazyLock::new(|| std::env::var_os("OVEN_VERIFY").is_some_and(|value| value == "1"));

/// The result of compiling.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Compiled {
    /// The output: text or binary, as [`Emit`] says.
    pub bytes: Vec<u8>,
    /// The kernels in it. [`Emit::Mlir`] lists none, since it lays none out.
    pub kernels: Vec<Kernel>,
    /// What the compiler warns of.
    pub warnings: Diagnostics,
}

/// Compiles a source. Any number of threads may do so at once.
pub fn compile(source: &Source, options: &Options) -> Result<Compiled, Error> {
    options.check().map_err(Error::Options)?;
    let ((bytes, kernels), warnings) =
        with_module(source, options, |module| emit(module, source, options))?;
    Ok(Compiled { bytes, kernels, warnings })
}

/// Compiles a source as far as an optimised LLVM module, for the caller to take further.
///
/// The options need a target. Their [`Emit`] plays no part.
pub fn compile_to_llvm(source: &Source, options: &Options) -> Result<LlvmModule, Error> {
    let target =
        options.target.ok_or_else(|| Error::Options("an LLVM module needs a target".into()))?;
    let generate = |module: &mut Module<'_>| {
        lower_to_llvm_dialect(module, source, options)?;
        codegen::optimise(module, target)
    };
    Ok(with_module(source, options, generate)?.0)
}

/// Compiles the one kernel of a source, or the one that the options name, to be run under the checker.
///
/// The options' target is a CPU, or else the host. Their [`Emit`] plays no part.
pub fn instrument(source: &Source, options: &Options) -> Result<Instrumented, Error> {
    let target = options.target.unwrap_or(Target::Cpu(InstructionSet::Host));
    let options = &Options { emit: Emit::So, ..options.clone() }.target(target);
    options.check().map_err(Error::Options)?;
    let (instrumented, warnings) =
        with_module(source, options, |module| instrument_module(module, source, options))?;
    Ok(Instrumented { warnings, ..instrumented })
}

/// The result has no warnings, which the context keeps.
pub(crate) fn instrument_module(
    module: &mut Module<'_>,
    source: &Source,
    options: &Options,
) -> Result<Instrumented, Failed> {
    let kernels = <[_; 1]>::try_from(separate(module, source, options, true)?);
    let (Ok([kernel]), Some(target @ Target::Cpu(set))) = (kernels, options.target) else {
        return Err(module.root().location().error("a check needs exactly one kernel"));
    };
    module.run(pipelines::BEFORE_INSTRUMENTING)?;
    let mut plan = oven_lowering::instrument(module)?.remove(0);
    plan.is_mlir = source.is_mlir();
    module.run(&cpu::unguarded_to_cpu(set.simd()))?;
    signature::attach(module, std::slice::from_ref(&kernel));
    let code = codegen::generate_or_recall(module, target, Emit::So, options)?;
    Ok(Instrumented { kernel, warnings: Diagnostics::default(), code, plan })
}

/// The kernels of a source, as the CPU target would describe them, without generating code.
pub fn kernels(source: &Source, options: &Options) -> Result<Vec<Kernel>, Error> {
    Ok(with_module(source, options, |module| separate(module, source, options, false))?.0)
}

/// Turns the source into a module of the oven dialect, and lets `finish` make something of that.
pub(crate) fn with_module<T>(
    source: &Source,
    options: &Options,
    finish: impl FnOnce(&mut Module<'_>) -> Result<T, Failed>,
) -> Result<(T, Diagnostics), Error> {
    let work = |context: &Context| {
        let (mut reports, mut files) = (Vec::new(), Vec::new());
        let module = match &source.0 {
            Kind::Python(python) => {
                let outcome = python.compile(&options.frontend);
                (reports, files) = (outcome.reports, outcome.files);
                match outcome.program {
                    Ok(program) => program.to_module(context),
                    Err(Refusal::Source) => Err(Failed),
                    Err(Refusal::Options(message)) => return Err(Error::Options(message)),
                    Err(Refusal::Argument(message)) => return Err(Error::Argument(message)),
                }
            }
            _ if !options.frontend.defines.is_empty() => {
                return Err(Error::Options(
                    "only Python has constexpr parameters to define".into(),
                ));
            }
            _ if !options.frontend.argument_types.is_empty() => {
                return Err(Error::Options("only Python leaves its parameters' types open".into()));
            }
            _ if options.frontend.over.is_some() => {
                return Err(Error::Options("only Python can be compiled for a shape".into()));
            }
            Kind::Mlir(file) => {
                files.push(file.clone());
                Module::parse(context, &file.bytes, &file.name)
            }
            Kind::Built(program) => program.to_module(context),
        };
        // The kernel of a launch has no name before it is outlined.
        let module = module.and_then(|mut module| {
            let has_launch = || module.root().descendants().iter().any(|op| op.is::<gpu::Launch>());
            if source.is_mlir() && options.frontend.kernel.is_some() && has_launch() {
                module.run(&pipelines::separation(Unmarked::Exported))?;
            }
            Ok(module)
        });
        if let (Ok(module), Some(name)) = (&module, &options.frontend.kernel) {
            keep_only(module, name).map_err(Error::Options)?;
        }
        if let (Ok(module), true) = (&module, options.fast_math) {
            allow_approximations(module.root());
        }
        let result = module.and_then(|mut module| {
            module.set_verify_each(*VERIFY_EACH);
            finish(&mut module)
        });
        reports.extend(context.take_reports().into_iter().map(with_help_for_schedule));
        let diagnostics = Diagnostics::new(reports, files);
        match result {
            Ok(result) => Ok((result, diagnostics)),
            Err(Failed) => Err(Error::Source(diagnostics)),
        }
    };
    workspace::with(|| match source.0 {
        // It may hold resources, whose names a context keeps.
        Kind::Mlir(_) => work(&Context::with_host_dialects(&EXTENSION)),
        _ => contexts::with_used(work),
    })
}

/// The `transform` dialect and its extensions are too large to be here only to be dropped.
fn with_help_for_schedule(mut report: Report) -> Report {
    if report.message.starts_with("Dialect `transform' not found") {
        let help = "add `--oven-erase-schedules` after `--transform-interpreter`, in `oven-opt`";
        report.help = Some(help.into());
    }
    report
}

fn emit(
    module: &mut Module<'_>,
    source: &Source,
    options: &Options,
) -> Result<(Vec<u8>, Vec<Kernel>), Failed> {
    match (options.emit, options.target) {
        (Emit::Mlir, _) => {
            module.verify()?;
            verify_barriers(module, options.block)?;
            Ok(((module.to_text_with_locations() + "\n").into(), Vec::new()))
        }
        (Emit::Gpu, _) | (_, None) => {
            let kernels = lower_to_stock_ops(module, source, options, Unmarked::Host)?;
            module.verify()?;
            Ok((format!("{}\n", module.root()).into(), kernels))
        }
        (emit, Some(target)) => {
            let kernels = lower_to_llvm_dialect(module, source, options)?;
            Ok((codegen::generate_or_recall(module, target, emit, options)?, kernels))
        }
    }
}

/// Outlines the kernels, imports their stock ops, and applies what the options know of their launches.
fn open(
    module: &mut Module<'_>,
    source: &Source,
    options: &Options,
    unmarked: Unmarked,
    import: String,
) -> Result<Assumptions, Failed> {
    let has_view = |op: Op<'_>| op.defined_values().iter().any(|value| value.ty().is_memref());
    let has_checks = |op: Op<'_>| has_view(op) || is_about_bounds(op);
    let imports = matches!(source.0, Kind::Mlir(_))
        || module.root().descendants().into_iter().any(has_checks);
    let separation = pipelines::separation(unmarked);
    module.run(&if imports { format!("{separation},{import}") } else { separation })?;
    specialise(module, options)?;
    load_scalars(module, options)?;
    let assumptions = imports.then(|| settle_bounds(module, options.assume_bounds));
    stack_launches(module, options)?;
    Ok(assumptions.unwrap_or_default())
}

fn lower_to_stock_ops(
    module: &mut Module<'_>,
    source: &Source,
    options: &Options,
    unmarked: Unmarked,
) -> Result<Vec<Kernel>, Failed> {
    let chip = options.chip();
    let import = pipelines::import(chip.into(), false);
    let assumptions = open(module, source, options, unmarked, import)?;
    verify_barriers(module, None)?;
    // The expansion adds shared arrays, and accesses that are made only where they are aligned.
    let signatures = kernel::signatures(module);
    module.run(&pipelines::expansion(chip))?;
    let mut kernels = kernel::describe(module, chip.into(), signatures, assumptions)?;
    // Only our own code generator adds what printing on AMD needs.
    module.run(&pipelines::to_stock_ops(chip, options.emit != Emit::Gpu))?;
    for (kernel, function) in kernels.iter_mut().zip(kernel::outlined(module)) {
        kernel.symbol = function.symbol().into();
    }
    Ok(kernels)
}

/// Outlines the kernels and describes them as the CPU runs them, with every array static.
fn separate(
    module: &mut Module<'_>,
    source: &Source,
    options: &Options,
    for_check: bool,
) -> Result<Vec<Kernel>, Failed> {
    let any_cpu = Processor::Cpu(InstructionSet::Host.simd());
    let processor = options.target.map_or(any_cpu, |_| options.processor());
    let import = pipelines::import(processor, for_check);
    let assumptions = open(module, source, options, Unmarked::Exported, import)?;
    let mut kernels = kernel::describe(module, any_cpu, kernel::signatures(module), assumptions)?;
    let symbols = cpu::symbols_of(kernels.iter().map(|kernel| kernel.name.as_str()));
    for (kernel, symbol) in kernels.iter_mut().zip(symbols) {
        kernel.symbol = symbol;
    }
    Ok(kernels)
}

pub(crate) fn lower_to_llvm_dialect(
    module: &mut Module<'_>,
    source: &Source,
    options: &Options,
) -> Result<Vec<Kernel>, Failed> {
    let (kernels, rest) = match options.processor() {
        Processor::Gpu(chip) => (
            lower_to_stock_ops(module, source, options, Unmarked::Exported)?,
            [pipelines::to_vendor_ops(chip), pipelines::extraction(chip)].join(","),
        ),
        Processor::Cpu(simd) => {
            let kernels = separate(module, source, options, false)?;
            verify_barriers(module, None)?;
            if matches!(options.target, Some(Target::Cpu(set)) if set.has_bf16_dot_products()) {
                cpu::allow_bf16_dot_products(module.root());
            }
            (kernels, cpu::to_cpu(simd))
        }
        Processor::AnyGpu => return Err(module.root().location().error("code needs a target")),
    };
    if device_modules(module).is_empty() {
        return Err(module.root().location().error("there is no kernel to compile"));
    }
    module.run(&rest)?;
    signature::attach(module, &kernels);
    if options.line_info {
        add_line_info(module, options.processor())?;
    }
    Ok(kernels)
}
