//! `oven info`, and `oven --print-plugin-path`: what this installation can use.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fmt};

use oven_runtime::{Backend, Device};

use crate::Target;
use crate::cli::arguments::Stream;
use crate::cli::{Failure, write};

const PLUGIN: &str = "liboven_plugin.so";

pub fn print_info() -> Result<(), Failure> {
    let sections = [("Targets", targets()), ("Devices", devices()), ("Tools", tools())];
    let mut text = format!("oven {}\n", env!("CARGO_PKG_VERSION"));
    for (title, rows) in sections {
        text += &format!("\n{title}\n");
        text.extend(rows.iter().map(Row::to_string));
    }
    write(&Stream::Standard, text.as_bytes())
}

pub fn print_plugin_path() -> Result<(), Failure> {
    let path = plugin().map_err(Failure::System)?;
    write(&Stream::Standard, &[path.as_os_str().as_encoded_bytes(), b"\n"].concat())
}

/// A thing that was looked for, and what was found or why nothing was.
struct Row(String, Result<String, String>);

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self(name, Ok(found)) => writeln!(f, "  {name:<8}{found}"),
            Self(name, Err(reason)) => writeln!(f, "  {name:<8}none: {reason}"),
        }
    }
}

fn targets() -> Vec<Row> {
    let row = |name: &str, belongs: fn(&Target) -> bool| {
        let names: Vec<_> = Target::all().filter(belongs).map(Target::name).collect();
        Row(name.into(), Ok(names.join(" ")))
    };
    vec![
        row("NVIDIA", |target| matches!(target, Target::Gpu(crate::Chip::Nvidia(_)))),
        row("AMD", |target| matches!(target, Target::Gpu(crate::Chip::Amd(_)))),
        row("CPU", |target| matches!(target, Target::Cpu(_))),
    ]
}

fn devices() -> Vec<Row> {
    let runs_here = |target: &Target| matches!(target, Target::Cpu(set) if set.is_available());
    let levels: Vec<_> = Target::all().filter(runs_here).map(Target::name).collect();
    let mut rows = vec![Row("cpu".into(), Ok(format!("runs {}", levels.join(" "))))];
    for (name, backend) in [("cuda", Backend::Cuda), ("hip", Backend::Hip)] {
        let row = |index| Row(format!("{name} {index}"), gpu(backend, index));
        match Device::count(backend) {
            Ok(0) => rows.push(Row(name.into(), Err("the driver has no GPU".into()))),
            Ok(count) => rows.extend((0..count).map(row)),
            Err(error) => rows.push(Row(name.into(), Err(error.to_string()))),
        }
    }
    rows
}

fn gpu(backend: Backend, index: u32) -> Result<String, String> {
    let device = Device::open(backend, index).map_err(|error| error.to_string())?;
    let remark = match device.chip().parse::<Target>() {
        Ok(target) if target.name() == device.chip() => String::new(),
        Ok(target) => format!(", which runs code for {target}"),
        Err(_) => ", which is no target".into(),
    };
    Ok(format!("{}, {}{remark}", device.name(), device.chip()))
}

fn tools() -> Vec<Row> {
    let [major, minor, patch] = crate::codegen::llvm_version();
    vec![
        Row("LLVM".into(), Ok(format!("{major}.{minor}.{patch}, built in with MLIR and lld"))),
        Row("ptxas".into(), ptxas()),
        Row("plugin".into(), plugin().map(|path| path.display().to_string())),
    ]
}

fn ptxas() -> Result<String, String> {
    let path = which::which("ptxas").map_err(|_| "it is not on PATH; only a cubin needs it")?;
    let output = Command::new(&path).arg("--version").output();
    let output = output.map_err(|error| format!("cannot run {}: {error}", path.display()))?;
    let text = String::from_utf8_lossy(&output.stdout);
    let release = text.lines().find_map(|line| line.split_once(", V"));
    Ok(format!("{}, {}", release.map_or("unknown release", |it| it.1), path.display()))
}

/// Cargo leaves the plugin beside the program, and `make install` in the prefix's `lib`.
fn plugin() -> Result<PathBuf, String> {
    let program = env::current_exe().map_err(|error| format!("cannot find oven: {error}"))?;
    let places = [program.with_file_name(PLUGIN), program.with_file_name("../lib").join(PLUGIN)];
    let found = places.iter().find_map(|path| path.canonicalize().ok());
    found.ok_or_else(|| format!("this installation has no {PLUGIN}; `make install` gives one"))
}
