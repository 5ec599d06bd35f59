//! What `oven run` and `oven check` share: the description of a launch.

mod binding;
mod check;
mod memrefs;
mod npy;
mod program;
mod run;
mod types;

use std::time::Instant;

use crate::{Cover, Emit, Kernel, Options, Source, Target};
use clap::Args;
use oven_abi::limits;
use oven_abi::over::is_always_flat;
use oven_frontend::Declaration;
use oven_runtime::{Argument, Buffer, Device, Launch, View};

use crate::cli::Failure;
use crate::cli::arguments::{Input, Stream};
use binding::Bound;
pub use check::Check;
use memrefs::Placement;
pub use run::Run;

const NO_GRID: &str = "give the number of blocks with --grid, or a shape with --over";

#[derive(Args)]
struct Launching {
    #[command(flatten)]
    input: Input,

    /// A number, None, a tuple as A,B, or for a buffer FILE.npy, zeros:N, ones:N, arange:N, rand:N or another's NAME[+N]
    #[arg(value_name = "NAME=VALUE")]
    arguments: Vec<String>,

    /// The number of blocks [default: run the file's host code, which launches its kernels]
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = shape)]
    grid: Option<[u32; 3]>,

    /// Run one thread for each element of this shape, in place of a grid
    #[arg(long, value_name = "N[,N...]", value_parser = lengths, conflicts_with_all = ["grid", "entry"])]
    over: Option<Lengths>,

    /// The host function at which an MLIR program starts [default: main]
    #[arg(long, value_name = "NAME", conflicts_with = "grid")]
    entry: Option<String>,

    /// The threads of a block [default: the shape that the kernel fixes]
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = shape)]
    block: Option<[u32; 3]>,

    /// The size of the shared memory that ol.smem() without a shape gives
    #[arg(long, value_name = "BYTES")]
    shared: Option<u32>,

    /// What to compile for, such as cpu-avx2 or cpu-portable [default: the device]
    #[arg(long, value_name = "CHIP")]
    target: Option<Target>,

    /// Launch N more times, and print the median time
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    repeat: Option<u32>,
}

fn shape(text: &str) -> Result<[u32; 3], String> {
    let lengths: Option<Vec<u32>> =
        text.split(',').map(|length| length.trim().parse().ok().filter(|&n| n > 0)).collect();
    match lengths.as_deref() {
        Some(&[x]) => Ok([x, 1, 1]),
        Some(&[x, y]) => Ok([x, y, 1]),
        Some(&[x, y, z]) => Ok([x, y, z]),
        _ => Err("expected one to three positive numbers, with commas between them".into()),
    }
}

#[derive(Clone)]
struct Lengths(Vec<u64>);

fn lengths(text: &str) -> Result<Lengths, String> {
    let length = |text: &str| text.trim().parse::<i64>().ok()?.try_into().ok();
    let lengths: Option<Vec<_>> = text.split_terminator([',', 'x']).map(length).collect();
    let lengths = lengths.filter(|all| all.len() <= 8).map(Lengths);
    lengths.ok_or("expected up to eight lengths, with commas between them".into())
}

impl From<oven_runtime::Error> for Failure {
    fn from(error: oven_runtime::Error) -> Self {
        use oven_runtime::Error::*;
        match error {
            Mismatch(_) | SharedMemory { .. } => Self::CommandLine(error.to_string()),
            _ => Self::System(error.to_string()),
        }
    }
}

/// A launch whose command line has been understood.
struct Prepared {
    source: Source,
    /// They fix the kernel, its block shape and the target.
    options: Options,
    kernel: Kernel,
    launch: Launch,
    bound: Vec<Bound>,
    /// Those of the memrefs among them.
    placements: Vec<Option<Placement>>,
}

impl Launching {
    /// Gives the launch to `perform`. A fault in the arguments is shown with the kernel's signature.
    fn prepare(
        &self,
        device: &Device,
        perform: impl FnOnce(Prepared) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let (source, target) = (self.input.read()?, self.target_for(device)?);
        let mut options = self.input.options(target.loadable(), Some(target));
        let mut arguments = self.arguments.clone();
        if let Some(declared) = chosen_declaration(&source, &options)? {
            (options, arguments) = types::describe(&declared, &arguments, options);
        }
        if let Some(Lengths(shape)) = &self.over {
            if source.is_mlir() {
                return Err(Failure::CommandLine(
                    "a kernel in MLIR takes --grid, not --over".into(),
                ));
            }
            options = options.over(shape.len(), is_always_flat(shape.len()));
            arguments.extend(shape.iter().enumerate().map(|(at, it)| format!("over.{at}={it}")));
        }
        let kernel = self.chosen_kernel(&source, &options)?;
        if !source.is_mlir() {
            arguments.iter_mut().for_each(|argument| binding::count_records(&kernel, argument));
        }
        let signature = kernel.to_string();
        let understood = || {
            let (launch, is_flat) = self.geometry(&kernel).map_err(Failure::CommandLine)?;
            let (bound, placements) =
                binding::bind(&kernel, &arguments).map_err(Failure::CommandLine)?;
            let options =
                self.over.iter().fold(options, |it, shape| it.over(shape.0.len(), is_flat));
            let options = options.kernel(&kernel.name).block(launch.block);
            perform(Prepared { source, options, kernel, launch, bound, placements })
        };
        understood().map_err(|failure| match failure {
            Failure::CommandLine(fault) => {
                Failure::CommandLine(format!("{fault}\n  the kernel is {signature}"))
            }
            other => other,
        })
    }

    fn target_for(&self, device: &Device) -> Result<Target, Failure> {
        let own: Target = device.chip().parse().map_err(Failure::System)?;
        let target = self.target.unwrap_or(own);
        if target.loadable() != own.loadable()
            || matches!(target, Target::Cpu(set) if !set.is_available())
        {
            return Err(Failure::CommandLine(format!("this device cannot run code for {target}")));
        }
        Ok(target)
    }

    fn chosen_kernel(&self, source: &Source, options: &Options) -> Result<Kernel, Failure> {
        let mut kernels = crate::kernels(source, &options.clone().emit(Emit::Mlir))?;
        let names: Vec<_> = kernels.iter().map(|kernel| kernel.name.as_str()).collect();
        match names.len() {
            0 => Err(Failure::System(format!("{} has no kernel", self.input.file))),
            1 => Ok(kernels.remove(0)),
            _ => Err(several(&names)),
        }
    }

    /// The launch, and whether it is flat.
    fn geometry(&self, kernel: &Kernel) -> Result<(Launch, bool), String> {
        let block = self.block.or(kernel.block);
        let Cover { grid, block, is_flat } = match &self.over {
            Some(Lengths(shape)) => Cover::new(shape, block)?,
            None => Cover {
                grid: self.grid.ok_or(NO_GRID)?,
                block: block.ok_or("give the block's shape with --block")?,
                is_flat: false,
            },
        };
        limits::check_fixed_block(block, kernel.block)
            .map_err(|fault| format!("the kernel {fault}"))?;
        if kernel.uses_launch_shared && self.shared.is_none() {
            return Err(
                "the kernel has shared memory that the launch sizes: give --shared BYTES".into()
            );
        }
        Ok((Launch::new(grid, block).with_shared_bytes(self.shared.unwrap_or(0)), is_flat))
    }

    /// Launches again as often as `--repeat` says. Returns the line that gives the median time.
    fn median(
        &self,
        mut launch: impl FnMut() -> oven_runtime::Result<()>,
    ) -> Result<Option<String>, Failure> {
        let Some(repeat) = self.repeat else { return Ok(None) };
        let timed = |_| {
            let start = Instant::now();
            launch().map(|()| start.elapsed())
        };
        let mut times = (0..repeat).map(timed).collect::<Result<Vec<_>, _>>()?;
        times.sort();
        let median = (times[(times.len() - 1) / 2] + times[times.len() / 2]) / 2;
        Ok(Some(format!("median {:.3} ms\n", median.as_secs_f64() * 1e3)))
    }
}

fn several(names: &[&str]) -> Failure {
    Failure::CommandLine(format!("choose one of {} with --kernel", names.join(", ")))
}

/// The Python kernel to launch. If there is none, compiling tells why.
fn chosen_declaration(source: &Source, options: &Options) -> Result<Option<Declaration>, Failure> {
    let mut declared = source.declarations().unwrap_or_default();
    declared.retain(|it| options.frontend.kernel.as_ref().is_none_or(|name| *name == it.name));
    if declared.len() > 1 {
        return Err(several(&Vec::from_iter(declared.iter().map(|it| it.name.as_str()))));
    }
    Ok(declared.pop())
}

impl Prepared {
    /// Whether its shape has no element, so that there is nothing to launch.
    fn is_empty(&self) -> bool {
        self.launch.grid.contains(&0)
    }

    /// A buffer for each parameter that has one of its own.
    fn upload(&mut self, device: &Device) -> oven_runtime::Result<Vec<Option<Buffer>>> {
        let upload = |bound: &mut Bound| {
            bound.array().map(|array| device.upload(&std::mem::take(&mut array.bytes))).transpose()
        };
        self.bound.iter_mut().map(upload).collect()
    }

    /// Makes something of each argument: a scalar, or a buffer, an offset in bytes and any view.
    fn arguments<'b, T>(
        &'b self,
        buffers: &'b [Option<Buffer>],
        scalar: impl Fn(Argument<'static>) -> T,
        pointer: impl Fn(&'b Buffer, usize, Option<&'b View>) -> T,
    ) -> Vec<T> {
        let view = |position: usize| self.placements[position].as_ref().map(|it| &it.view);
        let argument = |(position, bound): (usize, &Bound)| match *bound {
            Bound::Scalar(argument) => Some(scalar(argument)),
            Bound::Buffer(..) => Some(pointer(buffers[position].as_ref()?, 0, view(position))),
            Bound::Within { owner, offset } => {
                Some(pointer(buffers[owner].as_ref()?, offset, view(position)))
            }
        };
        self.bound.iter().enumerate().filter_map(argument).collect()
    }
}

fn print(text: &str) -> Result<(), Failure> {
    crate::cli::write(&Stream::Standard, text.as_bytes())
}
