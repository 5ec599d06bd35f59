//! Writes a Rust type for each op of `dialects.td`, from the definitions that MLIR installs.

mod attribute;
mod op;
mod records;

use std::collections::BTreeMap;
use std::error::Error;
use std::process::Command;
use std::{env, fs};

use records::Record;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=dialects.td");
    let prefix = env::var("DEP_OVEN_BRIDGE_PREFIX")?;
    let run = Command::new(format!("{prefix}/bin/llvm-tblgen"))
        .args(["--dump-json", "-I", &format!("{prefix}/include"), "dialects.td"])
        .output()?;
    if !run.status.success() {
        return Err(String::from_utf8_lossy(&run.stderr).into());
    }
    let records = serde_json::from_slice(&run.stdout)?;

    let (mut dialects, mut methods) = (BTreeMap::<_, BTreeMap<_, _>>::new(), String::new());
    for record in Record::all(&records, "Op") {
        let op = op::Op::of(record);
        let items = dialects.entry(op.dialect).or_default();
        items.extend(op.enums());
        items.insert(op.name.clone(), op.definition());
        methods.extend(op.shorthand());
    }
    let mut code = format!("macro_rules! elementwise_ops {{ () => {{ {methods} }} }}\n");
    for (dialect, items) in dialects {
        let items: String = items.into_values().collect();
        code += &format!(
            "/// The `{dialect}` dialect.
            #[allow(non_upper_case_globals, unused, clippy::all)]
            pub mod {dialect} {{ use super::*; {items} }}\n"
        );
    }
    Ok(fs::write(format!("{}/dialects.rs", env::var("OUT_DIR")?), code)?)
}
