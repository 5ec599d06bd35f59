//! `oven run`.

use std::io;
use std::path::PathBuf;

use crate::{Compiled, Kernel};
use clap::{Args, ValueEnum};
use oven_runtime::{Argument, Backend, Buffer, Device};

use super::binding::Bound;
use super::{Launching, Prepared, npy, print};
use crate::cli::Failure;
use crate::cli::arguments::Stream;

macro_rules! advice {
    () => {
        "`oven check` with the same arguments looks for the cause"
    };
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    launching: Launching,

    /// Where to run
    #[arg(long, default_value = "cpu")]
    device: DeviceKind,

    /// Write each buffer to DIR/NAME.npy
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,

    /// On the CPU, do not test the accesses against their bounds
    #[arg(long)]
    unchecked: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum DeviceKind {
    Cpu,
    Cuda,
    Hip,
}

impl Run {
    pub fn execute(&self) -> Result<(), Failure> {
        let device = match self.device {
            DeviceKind::Cpu => Device::open(Backend::Cpu, 0)?,
            DeviceKind::Cuda => Device::open(Backend::Cuda, 0)?,
            DeviceKind::Hip => Device::open(Backend::Hip, 0)?,
        };
        if self.launching.is_program() && self.save.is_none() {
            return self.launching.run_program(&device, !self.unchecked);
        }
        self.launching.prepare(&device, |prepared| self.launch(&device, prepared))
    }

    fn launch(&self, device: &Device, mut prepared: Prepared) -> Result<(), Failure> {
        self.check_saving(&prepared.kernel, &prepared.bound).map_err(Failure::CommandLine)?;
        let mut options = prepared.options.clone().checked(!self.unchecked);
        if prepared.bound.iter().any(|bound| matches!(bound, Bound::Within { .. })) {
            options = options.restrict(false);
        }
        let load =
            |compiled: &Compiled| device.load(&compiled.bytes)?.kernel(&compiled.kernels[0].symbol);
        let compiled = crate::compile(&prepared.source, &options.clone().assume_bounds(true))?;
        crate::cli::tell(&format!("{:#}", compiled.warnings));
        let mut loaded = load(&compiled)?;
        let buffers = prepared.upload(device)?;
        let arguments = prepared.arguments(
            &buffers,
            |scalar| scalar,
            |buffer, offset, view| {
                let pointer =
                    Argument::memory(buffer.address() + offset as u64, buffer.size() - offset);
                view.map_or(pointer, |view| Argument::memref(pointer, view))
            },
        );
        if !loaded.satisfies(&compiled.kernels[0].assumptions, &prepared.launch, &arguments)? {
            loaded = load(&crate::compile(&prepared.source, &options)?)?;
        }
        let launch = || {
            if prepared.is_empty() {
                return Ok(());
            }
            // SAFETY: the arguments have the parameters' types. On the CPU, a kernel leaves its
            // buffers only without the checks, and then faults in the guards around them.
            unsafe { loaded.launch(&prepared.launch, &arguments) }
                .and_then(|()| device.synchronize())
        };
        oven_llvm::exit_on_crash(concat!(
            "error: the kernel faulted, probably by reading or writing outside its memory\n  ",
            advice!(),
            "\n"
        ));
        launch().map_err(|error| match error {
            oven_runtime::Error::DivergentBarrier(_) => {
                Failure::System(format!("{error}\n  {}", advice!()))
            }
            other => other.into(),
        })?;
        // A GPU's driver prints through C's buffer, and takes no notice of a failure.
        // SAFETY: null stands for every stream.
        if unsafe { libc::fflush(std::ptr::null_mut()) } != 0 {
            return Err(Failure::System(format!("cannot print: {}", io::Error::last_os_error())));
        }
        self.report(&prepared, &buffers)?;
        self.launching.median(launch)?.map_or(Ok(()), |line| print(&line))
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
        for (parameter, _) in kernel
            .parameters
            .iter()
            .zip(bound)
            .filter(|(_, bound)| matches!(bound, Bound::Buffer(..)))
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
        Prepared { kernel, bound, placements, .. }: &Prepared,
        buffers: &[Option<Buffer>],
    ) -> Result<(), Failure> {
        let mut is_written = vec![false; bound.len()];
        for (position, parameter) in kernel.parameters.iter().enumerate() {
            let owner =
                if let Bound::Within { owner, .. } = bound[position] { owner } else { position };
            is_written[owner] |= parameter.is_written;
        }
        if !is_written.contains(&true) {
            crate::cli::tell(&format!("{} writes no buffer\n", kernel.name));
        }
        for (position, parameter) in kernel.parameters.iter().enumerate() {
            let (Bound::Buffer(array, _), Some(buffer)) = (&bound[position], &buffers[position])
            else {
                continue;
            };
            let file = self.saved_as(&parameter.name);
            if file.is_none() && !is_written[position] {
                continue;
            }
            let bytes = placements[position].iter().fold(buffer.read()?, |all, it| it.gather(all));
            let result = npy::Array { bytes, ..array.clone() };
            if let Some(file) = file {
                let bytes = result.to_file().map_err(|error| Failure::System(error.to_string()))?;
                crate::cli::write(&Stream::File(file), &bytes)?;
            }
            if is_written[position] {
                print(&format!("{}: {result}\n", parameter.name))?;
            }
        }
        Ok(())
    }
}
