//! Source lines for profilers.

use oven_bridge::Failed;
use oven_bridge::ir::Module;

use crate::target::Processor;

/// Makes the locations in a module of the `llvm` dialect reach the generated code.
pub fn add_line_info(module: &mut Module<'_>, processor: Processor) -> Result<(), Failed> {
    let kind = processor.chip().map_or("LineTablesOnly", |chip| chip.gpu().line_info());
    module.run(&format!("ensure-debug-info-scope-on-llvm-func{{emission-kind={kind}}}"))?;
    // An expansion has the line of its first use. Without one, each copy takes that of its own call.
    for function in module.body().ops() {
        if function.symbol_name().is_some_and(|name| name.starts_with("__oven_")) {
            function.set_location(module.context().unknown_location());
        }
    }
    Ok(())
}
