//! Runs a launch under the checker.

use oven_abi::layout::WORDS_BEFORE_POINTER;
use oven_abi::plan::Plan;
use oven_check::{Checker, Memref, Warp};
use oven_runtime::{Argument, Backend, Device, Interrupt, Launch, View};

use crate::{Diagnostics, Kernel, Report, Severity, SourcePosition};
pub use oven_abi::plan::Place;
pub use oven_check::{Buffer, Finding, Kind, Witness};

/// A kernel that has been compiled for checking, by [`instrument`](crate::instrument).
#[derive(Debug, Clone)]
pub struct Instrumented {
    /// Its description.
    pub kernel: Kernel,
    /// What the compiler warns of.
    pub warnings: Diagnostics,
    pub(crate) code: Vec<u8>,
    pub(crate) plan: Plan,
}

/// The value of a parameter in a checked launch.
#[derive(Clone, Copy)]
pub enum Value<'v> {
    /// A number.
    Scalar(Argument<'static>),
    /// This machine's memory. Any access outside it is a finding.
    Memory(Buffer),
    /// A view of such memory, for a memref parameter.
    Memref(Buffer, &'v View),
}

impl Instrumented {
    /// Runs the launch, and says what is wrong with it. With `measures_traffic`, that includes bank
    /// conflicts and uncoalesced accesses.
    ///
    /// # Safety
    /// The memory of each value must be live, and not otherwise in use. The kernel may write to it.
    pub unsafe fn check(
        &self,
        launch: &Launch,
        values: &[Value<'_>],
        measures_traffic: bool,
    ) -> oven_runtime::Result<Vec<Finding>> {
        // SAFETY: the caller makes the same promise.
        unsafe { self.check_until(launch, values, measures_traffic, &mut || false) }
    }

    /// Like [`check`](Self::check), but it gives up once `interrupt` says so.
    ///
    /// # Safety
    /// As for [`check`](Self::check).
    pub unsafe fn check_until(
        &self,
        launch: &Launch,
        values: &[Value<'_>],
        measures_traffic: bool,
        interrupt: &mut Interrupt<'_>,
    ) -> oven_runtime::Result<Vec<Finding>> {
        if launch.grid.into_iter().try_fold(1, u32::checked_mul).is_none() {
            return Err(oven_runtime::Error::Mismatch(
                "a checked grid has fewer than 2^32 blocks".into(),
            ));
        }
        let kernel =
            Device::open(Backend::Cpu, 0)?.load(&self.code)?.kernel(&self.kernel.symbol)?;
        let (mut arguments, mut buffers, mut memrefs) = (Vec::new(), Vec::new(), Vec::new());
        let is_whole = values.len() == self.kernel.parameters.len();
        for (position, &value) in values.iter().enumerate() {
            // The kernel never sees a real address.
            let pointer = |buffer: Buffer| Argument::memory(0, buffer.bytes);
            let (argument, buffer, view) = match value {
                Value::Scalar(argument) => (argument, None, None),
                Value::Memory(buffer) => (pointer(buffer), Some(buffer), None),
                Value::Memref(buffer, view) => {
                    (Argument::memref(pointer(buffer), view), Some(buffer), Some(view.clone()))
                }
            };
            arguments.push(argument);
            let Some(layout) = kernel.layout(position).filter(|_| is_whole) else {
                buffers.push(buffer);
                continue;
            };
            let (position, element) = (buffers.len() + WORDS_BEFORE_POINTER, layout.element);
            buffers.resize(buffers.len() + layout.words(), None);
            buffers[position] = buffer;
            let view = view.or_else(|| layout.fixed_view());
            memrefs.extend(view.map(|view| Memref { position, view, element }));
        }
        let (grid, block, shared_bytes) = (launch.grid, launch.block, launch.shared_bytes as usize);
        let checked = oven_check::Launch {
            grid,
            block,
            shared_bytes,
            arguments: buffers,
            memrefs,
            measures_traffic,
        };
        let mut checker = None;
        // SAFETY: the kernel touches memory only through the checker, and the caller vouches for that
        // memory. The runtime gives the plan's own probes, block after block.
        unsafe {
            kernel.observe_until(
                launch,
                &arguments,
                &mut |probe| {
                    // By now the runtime has accepted the launch's shape.
                    let checker =
                        checker.get_or_insert_with(|| Checker::new(&self.plan, checked.clone()));
                    let oven_runtime::Probe { block, lanes, numbers, data, .. } = probe;
                    checker.probe(
                        probe.site as usize,
                        Warp { block, number: probe.warp as usize, lanes, numbers, data },
                    )
                },
                interrupt,
            )?;
        }
        Ok(checker.map(Checker::finish).unwrap_or_default())
    }

    /// The findings, to be shown with their source lines.
    pub fn diagnostics(&self, findings: &[Finding]) -> Diagnostics {
        self.warnings.with_reports(findings.iter().map(report).collect())
    }
}

pub(crate) fn report(finding: &Finding) -> Report {
    let at = |witness: &Witness, message| {
        let position = |Place { file, line, column }: &Place| SourcePosition {
            file: file.clone(),
            line: *line,
            column: *column,
            length: 0,
        };
        Report {
            positions: witness.places.iter().map(position).collect(),
            ..Report::error(message)
        }
    };
    let Finding { kind, message, help, count, witnesses, stopped_launch, .. } = finding;
    let times = if *count > 1 { format!(" ({count} times)") } else { String::new() };
    let others = witnesses[1..].iter().map(|other| at(other, format!("{} here", other.deed)));
    let stop = stopped_launch.then(|| Report::error("the rest of the launch has not been checked"));
    Report {
        severity: if kind.is_fault() { Severity::Error } else { Severity::Warning },
        help: Some(help.clone()).filter(|help| !help.is_empty()),
        notes: others.chain(stop).collect(),
        ..at(&witnesses[0], format!("{}: {message}{times}", kind.name()))
    }
}
