//! `--save-temps`.

use std::path::Path;

use clap::ValueEnum;

use crate::cli::arguments::Stream;
use crate::cli::{Failure, write};
use crate::{Emit, Options, Source};

/// Writes every form that the target has, up to the output's, into a folder beside the output. A
/// stage that fails ends this quietly, as compiling the output will fail alike.
pub fn save(source: &Source, options: &Options, output: &Stream) -> Result<(), Failure> {
    let output = if let Stream::File(path) = output { path } else { Path::new("oven") };
    let folder = output.with_extension("temps");
    let last = Emit::value_variants().iter().position(|&emit| emit == options.emit);
    for &emit in &Emit::value_variants()[..=last.unwrap_or_default()] {
        let options = options.clone().emit(emit);
        if options.check().is_ok() {
            let Ok(compiled) = crate::compile(source, &options) else { break };
            let file = folder.join(format!("kernel.{}", emit.extensions()[0]));
            write(&Stream::File(file), &compiled.bytes)?;
        }
    }
    Ok(())
}
