//! The project's own sources, cut into small pieces.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

const FOLDERS: [&str; 6] = [
    "examples",
    "bench/oven",
    "test/frontend",
    "test/execution/kernels",
    "test/dialect",
    "test/passes",
];

/// A longer piece costs more time than it finds.
const MAX_BYTES: usize = 3000;

/// Each file, and each of its functions alone with the imports and constants.
pub(crate) fn python() -> Vec<Vec<u8>> {
    pieces("py", "#", |text| {
        let is_function = |part: &&str| part.lines().any(|line| line.starts_with("def "));
        let (functions, rest): (Vec<_>, Vec<_>) = text.split("\n\n\n").partition(is_function);
        let alone = functions.into_iter().map(|it| format!("{}\n{it}\n", rest.join("\n")));
        alone.chain([text.into()]).collect()
    })
}

/// Each case of each file, and each function alone.
pub(crate) fn mlir() -> Vec<Vec<u8>> {
    pieces("mlir", "//", |text| {
        let functions = text.split_inclusive("\n}\n").filter(|part| part.contains("func.func"));
        text.split("// -----").chain(functions).map(String::from).collect()
    })
}

fn pieces(ending: &str, comment: &str, cut: fn(&str) -> Vec<String>) -> Vec<Vec<u8>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let (mut paths, mut pieces) = (FOLDERS.map(|it| root.join(it)).to_vec(), BTreeSet::new());
    while let Some(path) = paths.pop() {
        if let Ok(entries) = fs::read_dir(&path) {
            paths.extend(entries.flatten().map(|entry| entry.path()));
        } else if path.extension().is_some_and(|it| it == ending) {
            for piece in cut(&fs::read_to_string(path).unwrap_or_default()) {
                let lines = piece.split_inclusive('\n');
                let code =
                    lines.filter(|it| !it.trim().is_empty() && !it.trim().starts_with(comment));
                pieces.insert(code.collect::<String>().into_bytes());
            }
        }
    }
    pieces.into_iter().filter(|piece| (1..=MAX_BYTES).contains(&piece.len())).collect()
}
