//! `oven run`.

mod binding;
mod element;
mod npy;

use std::path::PathBuf;
use std::time::Instant;

use clap::{Args, ValueEnum};
use oven::{Emit, Kernel, Source, Target};
use oven_runtime::{Argument, Backend, Buffer, Device, Launch};

use crate::Failure;
use crate::arguments::{Input, Stream};
use binding::Bound;

const ADVICE: &str = "`oven check` with the same arguments looks for the cause";

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    input: Input,

    /// A number, or for a buffer FILE.npy, zeros:N, ones:N, arange:N or rand:N
    #[arg(value_name = "NAME=VALUE")]
    arguments: Vec<String>,

    /// The number of blocks
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = shape)]
    grid: [u32; 3],

    /// The threads of a block [default: the shape that the kernel fixes]
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = shape)]
    block: Option<[u32; 3]>,

    /// The size of the shared memory that ol.smem() without a shape gives
    #[arg(long, value_name = "BYTES")]
    shared: Option<u32>,

    /// Where to run
    #[arg(long, default_value = "cpu")]
    device: DeviceKind,

    /// What to compile for, such as cpu-avx2 or cpu-portable [default: the device]
    #[arg(long, value_name = "CHIP")]
    target: Option<Target>,

    /// Write each buffer to DIR/NAME.npy
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,

    /// Launch N more times, and print the median time
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    repeat: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum DeviceKind {
    Cpu,
    Cuda,
    Hip,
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
            DivergentBarrier(_) => Self::System(format!("{error}\n  {ADVICE}")),
            _ => Self::System(error.to_string()),
        }
    }
}

impl Run {
    pub fn execute(&self) -> Result<(), Failure> {
        let source = self.input.read()?;
        let (device, target) = self.open()?;
        let kernel = self.chosen_kernel(&source, target)?;
        self.launch(&source, &kernel, &device, target).map_err(|failure| match failure {
            Failure::CommandLine(fault) => {
                Failure::CommandLine(format!("{fault}\n  the kernel is {kernel}"))
            }
            other => other,
        })
    }

    fn chosen_kernel(&self, source: &Source, target: Target) -> Result<Kernel, Failure> {
        let mut kernels = oven::kernels(source, &self.input.options(Emit::Mlir, Some(target)))?;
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
        let block = self.block.or(kernel.block).ok_or("give the block's shape with --block")?;
        if let Some(fixed) = kernel.block.filter(|&fixed| fixed != block) {
            return Err(format!("the kernel fixes blocks of {fixed:?}, not {block:?}"));
        }
        if kernel.uses_launch_shared && self.shared.is_none() {
            return Err(
                "the kernel has shared memory that the launch sizes: give --shared BYTES".into()
            );
        }
        Ok(Launch::new(self.grid, block).with_shared_bytes(self.shared.unwrap_or(0)))
    }

    fn open(&self) -> Result<(Device, Target), Failure> {
        let device = match self.device {
            DeviceKind::Cpu => Device::open(Backend::Cpu, 0)?,
            DeviceKind::Cuda => Device::open(Backend::Cuda, 0)?,
            DeviceKind::Hip => {
                return Err(Failure::System("launching through HIP is not supported yet".into()));
            }
        };
        let own: Target = device.chip().parse().map_err(Failure::System)?;
        let target = self.target.unwrap_or(own);
        if target.loadable() != own.loadable()
            || matches!(target, Target::Cpu(set) if !set.is_available())
        {
            return Err(Failure::CommandLine(format!("this device cannot run code for {target}")));
        }
        Ok((device, target))
    }

    fn launch(
        &self,
        source: &Source,
        kernel: &Kernel,
        device: &Device,
        target: Target,
    ) -> Result<(), Failure> {
        let launch = self.geometry(kernel).map_err(Failure::CommandLine)?;
        let mut bound = binding::bind(kernel, &self.arguments).map_err(Failure::CommandLine)?;
        self.check_saving(kernel, &bound).map_err(Failure::CommandLine)?;
        let options = self.input.options(target.loadable(), Some(target));
        let compiled = oven::compile(source, &options.kernel(&kernel.name).block(launch.block))?;
        crate::tell(&format!("{:#}", compiled.warnings));
        let loaded = device.load(&compiled.bytes)?.kernel(&compiled.kernels[0].symbol)?;

        let upload = |bound: &mut Bound| {
            bound.array().map(|array| device.upload(&std::mem::take(&mut array.bytes))).transpose()
        };
        let buffers: Vec<Option<Buffer>> =
            bound.iter_mut().map(upload).collect::<Result<_, _>>()?;
        let pairs = bound.iter().zip(&buffers);
        let arguments: Vec<_> = pairs
            .filter_map(|(bound, buffer)| buffer.as_ref().map(Argument::from).or(bound.scalar()))
            .collect();
        let timed_launch = || {
            let start = Instant::now();
            // SAFETY: the arguments have the parameters' types. A kernel that leaves its buffers
            // faults in the guards around them, which ends the process with a message.
            unsafe { loaded.launch(&launch, &arguments) }
                .and_then(|()| device.synchronize())
                .map(|()| start.elapsed())
        };
        oven_bridge::backend::exit_on_crash(
            "error: the kernel faulted, probably by reading or writing outside its memory\n  \
             `oven check` with the same arguments looks for the cause\n",
        );
        timed_launch()?;
        self.report(kernel, &mut bound, &buffers)?;

        let Some(repeat) = self.repeat else { return Ok(()) };
        let mut times = (0..repeat).map(|_| timed_launch()).collect::<Result<Vec<_>, _>>()?;
        times.sort();
        let median = (times[(times.len() - 1) / 2] + times[times.len() / 2]) / 2;
        crate::write(
            &Stream::Standard,
            format!("median {:.3} ms\n", median.as_secs_f64() * 1e3).as_bytes(),
        )
    }

    fn saved_as(&self, name: &str) -> Option<PathBuf> {
        Some(self.save.as_ref()?.join(format!("{name}.npy")))
    }

    fn check_saving(&self, kernel: &Kernel, bound: &[Bound]) -> Result<(), String> {
        let inputs: Vec<_> = bound
            .iter()
            .filter_map(Bound::file)
            .filter_map(|file| file.canonicalize().ok())
            .collect();
        for (parameter, _) in
            kernel.parameters.iter().zip(bound).filter(|(_, bound)| bound.scalar().is_none())
        {
            let Some(file) = self.saved_as(&parameter.name) else { break };
            if parameter.name.contains('/') {
                return Err(format!("'{}' cannot be saved, as it is no file name", parameter.name));
            }
            if file.canonicalize().is_ok_and(|file| inputs.contains(&file)) {
                return Err(format!(
                    "--save would replace the input {}; choose another folder",
                    file.display()
                ));
            }
        }
        Ok(())
    }

    /// Saves the buffers, and prints a line on each that the kernel writes.
    fn report(
        &self,
        kernel: &Kernel,
        bound: &mut [Bound],
        buffers: &[Option<Buffer>],
    ) -> Result<(), Failure> {
        if !kernel.parameters.iter().any(|parameter| parameter.is_written) {
            crate::tell(&format!("{} writes no buffer\n", kernel.name));
        }
        for ((parameter, bound), buffer) in kernel.parameters.iter().zip(bound).zip(buffers) {
            let file = self.saved_as(&parameter.name);
            let Some((array, buffer)) = bound.array().zip(buffer.as_ref()) else { continue };
            if file.is_none() && !parameter.is_written {
                continue;
            }
            let result = npy::Array { bytes: buffer.read()?, ..array.clone() };
            if let Some(file) = file {
                let bytes = result.to_file().map_err(|error| Failure::System(error.to_string()))?;
                crate::write(&Stream::File(file), &bytes)?;
            }
            if parameter.is_written {
                crate::write(
                    &Stream::Standard,
                    format!("{}: {result}\n", parameter.name).as_bytes(),
                )?;
            }
        }
        Ok(())
    }
}
