//! `oven build`.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use clap::Args;

use crate::cli::arguments::{Input, Stream};
use crate::cli::{Failure, tell};
use crate::library::{BANNER, Instance, Launcher, Library, Name, Rank};
use crate::{Emit, Target, whole_files};

#[derive(Args)]
pub struct Build {
    #[command(flatten)]
    input: Input,

    /// A chip to hold code for; may be repeated. cpu stands for every level of the processor
    #[arg(long = "target", value_name = "CHIP", default_value = "cpu")]
    targets: Vec<Target>,

    /// The folder to write to
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,

    /// A liboven_launcher.so to use, such as one for AArch64; the library gets its architecture
    #[arg(long, value_name = "FILE")]
    launcher: Option<PathBuf>,

    /// The NAME of libNAME.so and NAME.h, which starts each C name [default: the source's]
    #[arg(long)]
    name: Option<Name>,

    /// Build a kernel with these constexpr values, under a name of its own; may be repeated
    #[arg(long = "instance", value_name = "NAME=KERNEL:PARAMETER=VALUE,...")]
    instances: Vec<Instance>,

    /// Have this kernel or instance, or else all, take a shape of N dimensions in place of a grid
    #[arg(long = "over-rank", value_name = "[NAME=]N")]
    ranks: Vec<Rank>,
}

impl Build {
    pub fn execute(&self) -> Result<(), Failure> {
        if self.output == Path::new("-") {
            return Err(Failure::CommandLine(
                "a library is several files, so -o is a folder".into(),
            ));
        }
        let launcher = self.launcher().map_err(Failure::CommandLine)?;
        let targets = launcher.shipped(&self.targets).map_err(Failure::CommandLine)?;
        let (source, options) = (self.input.read()?, self.input.options(Emit::Mlir, None));
        let library = Library::compile(
            self.name(),
            &source,
            &options,
            &targets,
            &self.instances,
            &self.ranks,
        )?;
        library.warnings.iter().for_each(|warnings| tell(&format!("{warnings:#}")));
        let files = library.files(&launcher).map_err(Failure::System)?;
        for (name, _) in &files {
            check_replaceable(&self.output.join(name)).map_err(Failure::CommandLine)?;
        }
        write_all(&self.output, &files).map_err(|error| {
            Failure::System(format!("cannot write to {}: {error}", self.output.display()))
        })
    }

    fn launcher(&self) -> Result<Launcher, String> {
        let Some(path) = &self.launcher else { return Ok(Launcher::OWN) };
        Launcher::read(path)
            .map_err(|reason| format!("cannot use the launcher {}: {reason}", path.display()))
    }

    fn name(&self) -> Name {
        let stem = match &self.input.file {
            Stream::File(path) => path.file_stem(),
            Stream::Standard => None,
        };
        let stem = stem.map_or("kernels".into(), |stem| stem.to_string_lossy());
        self.name.clone().unwrap_or_else(|| Name::after(&stem))
    }
}

/// The command line does not name the files, so one of the user's may be in the way unnoticed.
fn check_replaceable(path: &Path) -> Result<(), String> {
    let Ok(existing) = fs::metadata(path) else { return Ok(()) };
    let is_header = path.extension().is_some_and(|extension| extension == "h");
    let is_ours = || fs::read(path).is_ok_and(|text| text.starts_with(BANNER.as_bytes()));
    if existing.is_file() && (!is_header || is_ours()) {
        return Ok(());
    }
    Err(format!("the output would replace {}; give --name or another -o", path.display()))
}

fn write_all(folder: &Path, files: &[(String, Vec<u8>)]) -> io::Result<()> {
    fs::create_dir_all(folder).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => ErrorKind::NotADirectory.into(),
        _ => error,
    })?;
    let paths: Vec<_> = files.iter().map(|(name, _)| folder.join(name)).collect();
    let files = paths.iter().zip(files).map(|(path, (_, bytes))| (path.as_path(), &bytes[..]));
    whole_files::write(&Vec::from_iter(files))
}
