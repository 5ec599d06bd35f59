//! `--save-temps`.

use std::fs;
use std::path::Path;

use crate::cli::arguments::Stream;
use crate::cli::output::is_same_file;
use crate::cli::{Failure, write};
use crate::{Emit, Options, Source};

/// Writes every form that the target has, up to the output's, into a folder beside the output. A
/// stage that fails ends this quietly, as compiling the output will fail alike.
pub fn save(
    source: &Source,
    options: &Options,
    input: &Stream,
    output: &Stream,
) -> Result<(), Failure> {
    let output = if let Stream::File(path) = output { path } else { Path::new("oven") };
    let folder = output.with_extension("temps");
    let file_of = |emit: &Emit| folder.join(format!("kernel.{}", emit.extensions()[0]));
    if let Stream::File(path) = input
        && Emit::ALL.iter().any(|emit| is_same_file(&file_of(emit), path))
    {
        let message = format!("--save-temps would replace {input}; give another -o");
        return Err(Failure::CommandLine(message));
    }
    let mut is_past_output = false;
    for emit in Emit::ALL {
        let stage = options.clone().emit(emit);
        let file = file_of(&emit);
        if is_past_output || stage.check().is_err() {
            // An earlier run's would pass for this one's. Mostly there is none.
            let _ = fs::remove_file(file);
        } else {
            let Ok(compiled) = crate::compile(source, &stage) else { break };
            write(&Stream::File(file), &compiled.bytes)?;
        }
        is_past_output |= emit == options.emit;
    }
    Ok(())
}
