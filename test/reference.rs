//! The generated pages of `docs/` match the declarations, and their examples are valid.
//!
//! `make docs` rewrites the pages.

use std::{env, fs};

use oven_bridge::ir::{Context, Module};
use oven_dialect::DIALECT;
use oven_lowering::EXTENSION;

const NOTICE: &str = "<!-- `make docs` writes this page from the declarations in the source. -->";

fn check_page(name: &str, text: String) {
    let path = format!("{}/docs/{name}", env!("CARGO_MANIFEST_DIR"));
    let page = format!("{NOTICE}\n\n{text}");
    if env::var_os("OVEN_REWRITE_DOCS").is_some() {
        fs::write(&path, &page).unwrap();
    }
    assert!(fs::read_to_string(&path).unwrap() == page, "{name} is stale: run `make docs`");
}

#[test]
fn dialect_page_is_current() {
    check_page("dialect.md", DIALECT.to_string());
}

#[test]
fn passes_page_is_current() {
    let entries: Vec<_> = EXTENSION.passes.iter().map(ToString::to_string).collect();
    let opening = "# Passes\n\nThe pipelines come first; [Pipelines](pipelines.md) shows \
                   them in use. Their passes follow, in the order in which they run.\n";
    check_page("passes.md", format!("{opening}\n{}", entries.join("\n")));
}

#[test]
fn each_op_has_an_example_that_verifies() {
    let context = Context::new(&EXTENSION);
    for op in DIALECT.all_ops() {
        let example = op.doc.split("```").nth(1).and_then(|code| code.strip_prefix("mlir"));
        let source = format!(
            "func.func @example(%p: !llvm.ptr, %i: i32, %j: i32, %x: f32, %v: vector<4xf32>, \
             %tile: !oven.array<32x33xf32, shared>) {{ {} return }}",
            example.unwrap_or_default()
        );
        let module = Module::parse(&context, source.as_bytes(), op.name);
        let module = module.unwrap_or_else(|_| panic!("{:#?}", context.take_reports()));
        let shows_the_op = module.root().descendants().into_iter().any(|used| op.defines(used));
        assert!(shows_the_op, "{} has no example", op.name);
    }
}
