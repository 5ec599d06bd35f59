//! `oven check`.

use crate::check::{self, Finding, Kind, Place, Value, Witness};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use oven_runtime::{Backend, Buffer, Device};
use serde_json::json;

use super::program::Checked;
use super::{Launching, Prepared, print};
use crate::cli::Failure;
use crate::{Diagnostics, Report, SourcePosition};

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    launching: Launching,

    /// Do not report this kind of finding. It may be repeated
    #[arg(long, value_name = "KIND", value_parser = kind(), value_delimiter = ',')]
    allow: Vec<Kind>,

    /// Also report the bank conflicts and uncoalesced accesses that an NVIDIA GPU would have
    #[arg(long)]
    perf: bool,

    /// How to report: as text on standard error, or as JSON on standard output
    #[arg(long, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Text,
    Json,
}

fn kind() -> impl TypedValueParser<Value = Kind> {
    let names = PossibleValuesParser::new(Kind::ALL.iter().map(|kind| kind.name()));
    names.try_map(|name| {
        Kind::ALL.iter().copied().find(|kind| kind.name() == name).ok_or("no such kind")
    })
}

impl Check {
    pub fn execute(&self) -> Result<(), Failure> {
        let device = Device::open(Backend::Cpu, 0)?;
        if self.launching.is_program() {
            return self.program(&device);
        }
        self.launching.prepare(&device, |prepared| self.launch(&device, prepared))
    }

    /// Silence about a launch that was cut short would pass it as correct.
    fn is_reported(&self, finding: &Finding) -> bool {
        finding.stopped_launch || !self.allow.contains(&finding.kind)
    }

    fn program(&self, device: &Device) -> Result<(), Failure> {
        let Checked { mut findings, launches, warnings, outcome } =
            self.launching.check_program(device, self.perf, self.format == Format::Json)?;
        findings.retain(|(_, finding)| self.is_reported(finding));
        let faults = findings.iter().filter(|(_, finding)| finding.kind.is_fault()).count();
        let name = self.launching.entry();
        if self.format == Format::Json {
            let with_kernel = |(kernel, finding): &(String, Finding)| {
                let mut fields = as_json(finding);
                fields["kernel"] = json!(kernel);
                fields
            };
            let mut all = summary(name, findings.iter().map(with_kernel).collect(), &warnings);
            all["launches"] = json!(launches);
            print(&format!("{all:#}\n"))?;
        } else {
            let reports = findings.iter().map(|(_, finding)| check::report(finding)).collect();
            crate::cli::tell(&format!("{:#}", warnings.with_reports(reports)));
            let launches =
                if launches == 1 { "1 launch".into() } else { format!("{launches} launches") };
            // The error that follows must not be taken for a clean run.
            let end = if matches!(outcome, Err(Failure::Source(_))) {
                ", and then it failed"
            } else {
                ""
            };
            print(&format!("{name}: {} in {launches}{end}\n", counted(faults)))?;
        }
        match outcome {
            Ok(()) | Err(Failure::Status(_)) if faults > 0 => Err(Failure::Reported),
            outcome => outcome,
        }
    }

    fn launch(&self, device: &Device, mut prepared: Prepared) -> Result<(), Failure> {
        let instrumented = crate::instrument(&prepared.source, &prepared.options)?;
        crate::cli::tell(&format!("{:#}", instrumented.warnings));
        let buffers = prepared.upload(device)?;
        let values =
            prepared.arguments(&buffers, Value::Scalar, |buffer: &Buffer, offset, view| {
                let start =
                    std::ptr::with_exposed_provenance_mut(buffer.address() as usize + offset);
                let memory = check::Buffer { start, bytes: buffer.size() - offset };
                view.map_or(Value::Memory(memory), |view| Value::Memref(memory, view))
            });
        let check = || match prepared.is_empty() {
            true => Ok(Vec::new()),
            // SAFETY: the buffers are in this machine's memory, and nothing else uses them meanwhile.
            false => unsafe { instrumented.check(&prepared.launch, &values, self.perf) },
        };
        let mut findings = check()?;
        findings.retain(|finding| self.is_reported(finding));
        let faults = findings.iter().filter(|finding| finding.kind.is_fault()).count();

        let median = self.launching.median(|| check().map(drop))?;
        let name = &prepared.kernel.name;
        if self.format == Format::Json {
            let all = summary(name, findings.iter().map(as_json).collect(), &instrumented.warnings);
            print(&format!("{all:#}\n"))?;
            crate::cli::tell(&median.unwrap_or_default());
        } else {
            crate::cli::tell(&format!("{:#}", instrumented.diagnostics(&findings)));
            let count = counted(faults);
            print(&format!("{name}: {count} in this launch\n{}", median.unwrap_or_default()))?;
        }
        if faults == 0 { Ok(()) } else { Err(Failure::Reported) }
    }
}

fn counted(faults: usize) -> String {
    match faults {
        0 => "no faults".into(),
        1 => "1 fault".into(),
        _ => format!("{faults} faults"),
    }
}

fn summary(
    name: &str,
    findings: Vec<serde_json::Value>,
    warnings: &Diagnostics,
) -> serde_json::Value {
    let warnings: Vec<_> = warnings.reports().iter().map(report_as_json).collect();
    json!({ "version": 1, "kernel": name, "findings": findings, "warnings": warnings })
}

fn as_json(finding: &Finding) -> serde_json::Value {
    let place = |Place { file, line, column }: &Place| json!({ "file": file, "line": line, "column": column });
    let witness = |Witness { deed, places, thread, .. }: &Witness| {
        json!({
            "deed": deed,
            "block": thread.map(|[block, _]| block),
            "thread": thread.map(|[_, thread]| thread),
            "places": places.iter().map(place).collect::<Vec<_>>(),
        })
    };
    json!({
        "kind": finding.kind.name(),
        "severity": if finding.kind.is_fault() { "error" } else { "warning" },
        "message": finding.message,
        "help": finding.help,
        "count": finding.count,
        "array": finding.array,
        "index": finding.index,
        "witnesses": finding.witnesses.iter().map(witness).collect::<Vec<_>>(),
        "stopped_launch": finding.stopped_launch,
    })
}

fn report_as_json(report: &Report) -> serde_json::Value {
    let place = |SourcePosition { file, line, column, .. }: &SourcePosition| json!({ "file": file, "line": line, "column": column });
    json!({
        "message": report.message,
        "help": report.help,
        "places": report.positions.iter().map(place).collect::<Vec<_>>(),
        "notes": report.notes.iter().map(report_as_json).collect::<Vec<_>>(),
    })
}
