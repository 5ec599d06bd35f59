//! Libraries of kernels that are compiled ahead of time, as `docs/ahead-of-time.md` describes them.

mod header;
mod launcher;
mod link;
mod names;
mod plan;
mod table;
mod types;

use std::{panic, thread};

use oven_dialect::builder::Type;

use crate::{Compiled, Diagnostics, Error, Kernel, Layout, Options, Report, Source, Target};
pub(crate) use header::BANNER;
pub(crate) use launcher::Launcher;
pub(crate) use names::Name;
use plan::Request;
pub(crate) use plan::{Instance, Rank};

const LAUNCHER_FILE: &str = "liboven_launcher.so";
const LAUNCHER_HEADER_FILE: &str = "oven_launcher.h";
const LAUNCHER_HEADER: &str = include_str!("../../launcher/include/oven_launcher.h");

pub(crate) struct Library {
    name: Name,
    entries: Vec<Entry>,
    /// Each once, although most come from every target.
    pub warnings: Vec<Diagnostics>,
}

/// A kernel, or an instance of one.
struct Entry {
    request: Request,
    /// The symbol of its typed launcher.
    launcher: String,
    /// A memref is a pointer, then each size and each stride that its type leaves open.
    parameters: Vec<Parameter>,
    block: Option<[u32; 3]>,
    codes: Vec<Code>,
}

struct Parameter {
    name: String,
    /// A scalar or a pointer.
    ty: Type,
    is_written: bool,
    /// The type of the memref at whose first element it points.
    layout: Option<Layout>,
    /// Whether it is a length of the shape that the launch is over.
    is_shape: bool,
}

struct Code {
    target: Target,
    kernel: Kernel,
    image: Vec<u8>,
}

impl Library {
    /// Compiles each kernel or instance for each target. The options' own target plays no part.
    pub fn compile(
        name: Name,
        source: &Source,
        options: &Options,
        targets: &[Target],
        instances: &[Instance],
        ranks: &[Rank],
    ) -> Result<Self, Error> {
        let first = *targets.first().ok_or(Error::Options("a library needs a target".into()))?;
        let requests = plan::requests(source, &options.clone().target(first), instances, ranks)?;
        let launchers = name.launchers(&requests.iter().map(|it| &*it.name).collect::<Vec<_>>());
        let mut library = Self { name, entries: Vec::new(), warnings: Vec::new() };
        for (request, launcher) in requests.into_iter().zip(launchers) {
            let outputs = compile_for_each(source, &request.options(options), targets);
            let outputs = outputs.map_err(|error| request.explain(error))?;
            let mut codes = Vec::new();
            for (&target, Compiled { bytes, mut kernels, warnings }) in targets.iter().zip(outputs)
            {
                if library.warnings.iter().all(|seen| seen.to_string() != warnings.to_string()) {
                    library.warnings.push(warnings);
                }
                codes.extend(kernels.pop().map(|kernel| Code { target, kernel, image: bytes }));
            }
            library.entries.push(Entry::new(request, launcher, codes).map_err(refusal)?);
        }
        Ok(library)
    }

    /// The names and contents of the files, each after those that it needs.
    pub fn files(&self, launcher: &Launcher) -> Result<Vec<(String, Vec<u8>)>, String> {
        let file = format!("lib{}.so", self.name);
        let linked = link::link(&table::module(self), &file, launcher.architecture)?;
        Ok(vec![
            (LAUNCHER_FILE.into(), launcher.bytes.to_vec()),
            (LAUNCHER_HEADER_FILE.into(), LAUNCHER_HEADER.into()),
            (file, linked),
            (format!("{}.h", self.name), header::header(self).into()),
        ])
    }
}

impl Entry {
    fn new(request: Request, launcher: String, codes: Vec<Code>) -> Result<Self, String> {
        let name = &request.kernel;
        let first = &codes.first().ok_or_else(|| format!("'{name}' gave no code"))?.kernel;
        let interface = |kernel: &Kernel| {
            (
                kernel.block,
                kernel.parameters.iter().map(|it| (it.ty, it.layout.clone())).collect::<Vec<_>>(),
            )
        };
        if codes.iter().any(|code| interface(&code.kernel) != interface(first)) {
            return Err(format!("the targets disagree on the types or the block of '{name}'"));
        }
        if name.contains('\0') || first.parameters.iter().any(|it| it.name.contains('\0')) {
            return Err(format!("a name in {name:?} has a zero byte, which C cannot hold"));
        }
        let describe = |(position, parameter): (usize, &crate::Parameter)| {
            let unknown = || format!("C has no type for '{}' of '{name}'", parameter.name);
            let ty = match parameter.ty {
                Some(Type::Pointer(dtype, _)) => Type::pointer(dtype),
                ty => ty.filter(|ty| matches!(ty, Type::Scalar(_))).ok_or_else(unknown)?,
            };
            let is_written = codes.iter().any(|code| code.kernel.parameters[position].is_written);
            let axis = (position + request.rank.unwrap_or(0)).checked_sub(first.parameters.len());
            let name = axis.map_or_else(|| parameter.name.clone(), |axis| format!("shape{axis}"));
            let (layout, is_shape) = (parameter.layout.clone(), axis.is_some());
            Ok(Parameter { name, ty, is_written, layout, is_shape }.with_open_numbers())
        };
        let groups: Result<Vec<_>, String> =
            first.parameters.iter().enumerate().map(describe).collect();
        let parameters = groups?.into_iter().flatten().collect();
        Ok(Self { parameters, block: first.block, request, launcher, codes })
    }

    fn uses_launch_shared(&self) -> bool {
        self.codes.iter().any(|code| code.kernel.uses_launch_shared)
    }
}

/// An error in the source that has no place in it.
fn refusal(message: impl Into<String>) -> Error {
    Error::Source(Diagnostics::new(vec![Report::error(message)], Vec::new()))
}

fn compile_for_each(
    source: &Source,
    options: &Options,
    targets: &[Target],
) -> Result<Vec<Compiled>, Error> {
    let compile = |target: Target| {
        crate::compile(
            source,
            &Options { emit: target.loadable(), ..options.clone() }.target(target),
        )
    };
    thread::scope(|scope| {
        let threads: Vec<_> =
            targets.iter().map(|&target| scope.spawn(move || compile(target))).collect();
        let joined = threads.into_iter().map(|thread| thread.join());
        joined.map(|outcome| outcome.unwrap_or_else(|panic| panic::resume_unwind(panic))).collect()
    })
}
