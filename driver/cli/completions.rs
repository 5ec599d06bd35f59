//! `oven completions`.

use clap::builder::PossibleValuesParser;
use clap::{Arg, Args, Command, CommandFactory, ValueHint};
use clap_complete::Shell;

use crate::Target;
use crate::cli::arguments::{CommandLine, Stream};
use crate::cli::{Failure, write};

#[derive(Args)]
pub struct Completions {
    /// The shell to write a script for
    shell: Shell,
}

impl Completions {
    pub fn execute(&self) -> Result<(), Failure> {
        let mut command = with_hints(CommandLine::command());
        // `generate` panics when a write fails, so it is not given standard output.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "oven", &mut script);
        write(&Stream::Standard, &script)
    }
}

/// The hints are added only here, so that other runs do not spend time on them.
fn with_hints(command: Command) -> Command {
    command.mut_args(with_hint).mut_subcommands(with_hints)
}

fn with_hint(argument: Arg) -> Arg {
    match argument.get_value_names().and_then(<[_]>::first).map(|name| name.as_str()) {
        Some("FILE") => argument.value_hint(ValueHint::FilePath),
        Some("DIR") => argument.value_hint(ValueHint::DirPath),
        Some("CHIP") => {
            argument.value_parser(PossibleValuesParser::new(Target::all().map(Target::name)))
        }
        _ => argument,
    }
}
