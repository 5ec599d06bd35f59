//! What `oven run` and `oven check` share: the description of a launch.

mod binding;
mod check;
mod memrefs;
mod npy;
mod program;
mod run;

use std::time::Instant;

use crate::{Emit, Kernel, Source, Target};
use clap::Args;
use oven_abi::limits;
use oven_runtime::{Argument, Buffer, Device, Launch, View};

use crate::cli::Failure;
use crate::cli::arguments::{Input, Stream};
use binding::Bound;
pub use check::Check;
use memrefs::Placement;
pub use run::Run;

const NO_GRID: &str = "give the number of blocks with --grid";

#[derive(Args)]
struct Launching {
    #[command(flatten)]
    input: Input,

    /// A number, or for a buffer FILE.npy, zeros:N, ones:N, arange:N, rand:N or another's NAME[+N]
    #[arg(value_name = "NAME=VALUE")]
    arguments: Vec<String>,

    /// The number of blocks [default: run the file's host code, which launches its kernels]
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = shape)]
    grid: Option<[u32; 3]>,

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
    options: crate::Options,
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
        let kernel = self.chosen_kernel(&source, target)?;
        let signature = kernel.to_string();
        let understood = || {
            let launch = self.geometry(&kernel).map_err(Failure::CommandLine)?;
            let (bound, placements) =
                binding::bind(&kernel, &self.arguments).map_err(Failure::CommandLine)?;
            let options = self
                .input
                .options(target.loadable(), Some(target))
                .kernel(&kernel.name)
                .block(launch.block);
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

    fn chosen_kernel(&self, source: &Source, target: Target) -> Result<Kernel, Failure> {
        let mut kernels = crate::kernels(source, &self.input.options(Emit::Mlir, Some(target)))?;
        let names: Vec<_> = kernels.iter().map(|kernel| kernel.name.as_str()).collect();
        match names.len() {
            0 => Err(Failure::System(format!("{} has no kernel", self.input.file))),
            1 => Ok(kernels.remove(0)),
            _ => Err(Failure::CommandLine(format!(
                "choose one of {} with --kernel",
                names.join(", ")
            ))),
        }
    }

    fn geometry(&self, kernel: &Kernel) -> Result<Launch, String> {
        let grid = self.grid.ok_or(NO_GRID)?;
        let block = self.block.or(kernel.block).ok_or("give the block's shape with --block")?;
        limits::check_fixed_block(block, kernel.block)
            .map_err(|fault| format!("the kernel {fault}"))?;
        if kernel.uses_launch_shared && self.shared.is_none() {
            return Err(
                "the kernel has shared memory that the launch sizes: give --shared BYTES".into()
            );
        }
        Ok(Launch::new(grid, block).with_shared_bytes(self.shared.unwrap_or(0)))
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

impl Prepared {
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
