//! `oven run` and `oven check` on a whole program.

use std::collections::HashMap;
use std::io;
use std::ops::ControlFlow;
use std::os::fd::{AsFd, AsRawFd, RawFd};

use oven_runtime::{Argument, Backend, Device, Kernel};

use super::{Launching, NO_GRID};
use crate::check::{self, Finding, Value};
use crate::cli::{Failure, tell};
use crate::program::{self, Checkable, Ending, HostArgument, Program, Request};
use crate::{Diagnostics, Error, Options, Source};

impl Launching {
    /// Whether the file is to run as a program.
    pub(super) fn is_program(&self) -> bool {
        self.grid.is_none() && self.over.is_none()
    }

    pub(super) fn entry(&self) -> &str {
        self.entry.as_deref().unwrap_or("main")
    }

    fn compile_program<D>(
        &self,
        device: &Device,
        compile: impl FnOnce(&Source, Options, &str) -> Result<Option<Program<D>>, Error>,
    ) -> Result<Program<D>, Failure> {
        let (source, target) = (self.input.read()?, self.target_for(device)?);
        let options = self.input.options(target.loadable(), Some(target));
        let is_for_kernel = !self.arguments.is_empty()
            || options.frontend.kernel.is_some()
            || self.block.is_some()
            || self.shared.or(self.repeat).is_some();
        if is_for_kernel || !source.is_mlir() {
            return Err(Failure::CommandLine(NO_GRID.into()));
        }
        let program = compile(&source, options, self.entry())?.ok_or_else(|| {
            let (file, entry) = (&self.input.file, self.entry());
            Failure::CommandLine(format!(
                "{file} has no host function '{entry}' to run; to launch a kernel, {NO_GRID}"
            ))
        })?;
        tell(&format!("{:#}", program.warnings));
        Ok(program)
    }

    pub(super) fn run_program(&self, device: &Device, checked: bool) -> Result<(), Failure> {
        let program = self.compile_program(device, |source, options, entry| {
            program::compile(source, &options.checked(checked), entry)
        })?;
        let mut loaded = Vec::new();
        if let Some(code) = &program.device {
            let module = device.load(code)?;
            for kernel in &program.host.kernels {
                loaded.push(module.kernel(&kernel.symbol)?);
            }
        }
        let ending = program.host.execute(&mut |request| {
            let (kernel, described) =
                (&loaded[request.kernel], &program.host.kernels[request.kernel]);
            launch(device, kernel, described, request).map(ControlFlow::Continue)
        });
        outcome(ending, &program.warnings)
    }

    /// With `is_quiet`, what the program prints goes to standard error.
    pub(super) fn check_program(
        &self,
        device: &Device,
        measures_traffic: bool,
        is_quiet: bool,
    ) -> Result<Checked, Failure> {
        let program: Program<Checkable> = self
            .compile_program(device, |source, options, entry| {
                program::instrument(source, &options, entry)
            })?;
        let (mut findings, mut known, mut launches) =
            (Vec::<(_, Finding)>::new(), HashMap::new(), 0);
        let mut launcher = |Request { kernel, launch, arguments, .. }: Request<'_>| {
            let instrumented = &program.device[kernel];
            let values = arguments.iter().zip(&instrumented.kernel.parameters).map(checked_value);
            let values = values.collect::<Result<Vec<_>, _>>()?;
            // SAFETY: the memory is the program's, which waits for the launch.
            let found = unsafe { instrumented.check(&launch, &values, measures_traffic) };
            let found = found.map_err(|error| error.to_string())?;
            let has_stopped = found.iter().any(|finding| finding.stopped_launch);
            launches += 1;
            for finding in found {
                let places =
                    Vec::from_iter(finding.witnesses.iter().map(|it| format!("{:?}", it.places)));
                let key = (finding.kind, finding.array.clone(), places);
                let position = *known.entry(key).or_insert(findings.len());
                match findings.get_mut(position) {
                    Some((_, first)) => {
                        first.count += finding.count;
                        first.stopped_launch |= finding.stopped_launch;
                    }
                    None => findings.push((instrumented.kernel.name.clone(), finding)),
                }
            }
            Ok(if has_stopped { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        };
        let ending = match is_quiet {
            true => printing_to_stderr(|| program.host.execute(&mut launcher))
                .map_err(|error| Failure::System(format!("cannot print: {error}")))?,
            false => program.host.execute(&mut launcher),
        };
        let outcome = outcome(ending, &program.warnings);
        Ok(Checked { findings, launches, warnings: program.warnings, outcome })
    }
}

/// What the checker has made of a program.
pub(super) struct Checked {
    /// Each distinct one, with the name of the kernel in which it was first met.
    pub(super) findings: Vec<(String, Finding)>,
    pub(super) launches: u64,
    pub(super) warnings: Diagnostics,
    /// How the host code has ended.
    pub(super) outcome: Result<(), Failure>,
}

fn outcome(ending: Ending, sources: &Diagnostics) -> Result<(), Failure> {
    match ending {
        Ending::Status(0) => Ok(()),
        Ending::Status(status) => Err(Failure::Status(status)),
        Ending::Failure(report) => Err(Failure::Source(sources.with_reports(vec![report]))),
        Ending::Stopped => Err(Failure::Reported),
    }
}

fn unknown_memory(parameter: &crate::Parameter) -> String {
    format!("'{}' points into no memref.alloc, gpu.alloc or malloc; pass a memref", parameter.name)
}

fn launch(
    device: &Device,
    kernel: &Kernel,
    described: &crate::Kernel,
    Request { launch, arguments, memory, .. }: Request<'_>,
) -> Result<(), String> {
    let start = |distances: &[u64]| {
        let passed = arguments.iter().zip(distances).map(|(argument, &distance)| match argument {
            HostArgument::Scalar(scalar) => *scalar,
            HostArgument::Memory(region) => region.argument(distance),
            HostArgument::Address(address) => Argument::from(*address),
        });
        // SAFETY: MLIR has verified the arguments' types, and the program waits for the launch.
        unsafe { kernel.launch(&launch, &Vec::from_iter(passed)) }
            .and_then(|()| device.synchronize())
    };
    let outcome = if device.backend() == Backend::Cpu {
        start(&vec![0; arguments.len()])
    } else {
        let span = |(argument, parameter): (&HostArgument, &crate::Parameter)| match argument {
            HostArgument::Scalar(_) => Ok((0..0, false)),
            HostArgument::Memory(region) => Ok((region.span.clone(), parameter.is_written)),
            HostArgument::Address(_) => Err(unknown_memory(parameter)),
        };
        let spans = arguments.iter().zip(&described.parameters).map(span);
        // SAFETY: they are the program's memory.
        unsafe { memory.with_copies(device, &spans.collect::<Result<Vec<_>, _>>()?, start) }
    };
    outcome.map_err(|error| error.to_string())
}

fn checked_value<'v>(
    (argument, parameter): (&'v HostArgument, &crate::Parameter),
) -> Result<Value<'v>, String> {
    match argument {
        HostArgument::Scalar(scalar) => Ok(Value::Scalar(*scalar)),
        HostArgument::Memory(region) => {
            let buffer = check::Buffer { start: region.pointer as *mut u8, bytes: region.room() };
            Ok(region
                .view
                .as_ref()
                .map_or(Value::Memory(buffer), |view| Value::Memref(buffer, view)))
        }
        HostArgument::Address(_) => Err(unknown_memory(parameter)),
    }
}

fn printing_to_stderr<T>(work: impl FnOnce() -> T) -> io::Result<T> {
    // SAFETY: both descriptors are open, and this only changes where the second leads.
    let print_to = |file: RawFd| match unsafe { libc::dup2(file, libc::STDOUT_FILENO) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    };
    let original = io::stdout().as_fd().try_clone_to_owned()?;
    print_to(libc::STDERR_FILENO)?;
    let result = work();
    print_to(original.as_raw_fd()).map(|()| result)
}
