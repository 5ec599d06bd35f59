//! The way from a source to its output.

use oven_bridge::Failed;
use oven_bridge::ir::{Context, Module};
use oven_dialect::passes::device_modules;
use oven_dialect::passes::pipelines::{self, Unmarked};
use oven_dialect::{Chip, EXTENSION};

use crate::{Diagnostics, Emit, Error, Kernel, Options, Source, codegen, kernel};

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
    let context = Context::new(&EXTENSION);
    let diagnostics = || Diagnostics::new(context.take_reports(), vec![source.clone()]);

    let mut module = Module::parse(&context, &source.bytes, &source.name)
        .map_err(|Failed| Error::Source(diagnostics()))?;
    if let Some(name) = &options.kernel {
        kernel::keep_only(&module, name).map_err(Error::Options)?;
    }
    match emit(&mut module, options) {
        Ok((bytes, kernels)) => Ok(Compiled { bytes, kernels, warnings: diagnostics() }),
        Err(Failed) => Err(Error::Source(diagnostics())),
    }
}

fn emit(module: &mut Module<'_>, options: &Options) -> Result<(Vec<u8>, Vec<Kernel>), Failed> {
    match (options.emit, options.chip()) {
        (Emit::Mlir, _) => Ok(((module.to_text_with_locations() + "\n").into(), Vec::new())),
        (Emit::Gpu, chip) | (_, chip @ None) => {
            let kernels = lower_to_stock_ops(module, chip, Unmarked::Host)?;
            module.verify()?;
            Ok((format!("{}\n", module.root()).into(), kernels))
        }
        (emit, Some(chip)) => {
            let kernels = lower_to_llvm_dialect(module, chip)?;
            Ok((codegen::generate(module, chip, emit)?, kernels))
        }
    }
}

fn lower_to_stock_ops(
    module: &mut Module<'_>,
    chip: Option<Chip>,
    unmarked: Unmarked,
) -> Result<Vec<Kernel>, Failed> {
    module.run(&pipelines::outlining(chip, unmarked))?;
    let mut kernels = kernel::describe(module, chip)?;
    module.run(&pipelines::to_stock_ops(chip))?;
    for (kernel, function) in kernels.iter_mut().zip(kernel::outlined(module)) {
        kernel.symbol = function.symbol().into();
    }
    Ok(kernels)
}

fn lower_to_llvm_dialect(module: &mut Module<'_>, chip: Chip) -> Result<Vec<Kernel>, Failed> {
    let kernels = lower_to_stock_ops(module, Some(chip), Unmarked::Exported)?;
    if device_modules(module).is_empty() {
        return Err(module.root().location().error("there is no kernel to compile"));
    }
    module.run(&[pipelines::to_vendor_ops(chip), pipelines::extraction(chip)].join(","))?;
    Ok(kernels)
}
