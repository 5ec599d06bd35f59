//! Who may depend on whom.

use std::process::Command;

/// Each crate, and those of ours that it may depend on. The names lack their `oven-`.
const LAYERS: &[(&str, &str)] = &[
    ("abi", ""),
    ("report", ""),
    ("bridge", "report"),
    ("stock", "bridge"),
    ("series", "bridge stock"),
    ("math", ""),
    ("check", "abi"),
    ("runtime", "abi"),
    ("launcher", "abi runtime"),
    ("bundle", "runtime"),
    ("dialect", "abi bridge math stock"),
    ("lowering", "abi bridge dialect math stock"),
    ("llvm", "bridge"),
    ("plugin", "bridge lowering"),
    ("frontend", "abi dialect math report"),
    ("oven", "abi bridge check dialect frontend llvm lowering runtime stock"),
    ("python", "abi oven runtime"),
    ("fuzz", "launcher oven"),
];

/// A user of a library must not have to build these.
const FOR_THE_PROGRAMS: &str = "anstream clap clap_complete npyz serde serde_json which";

fn cargo(arguments: &str) -> String {
    let output = Command::new(env!("CARGO")).args(arguments.split(' ')).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn short_name(package: &serde_json::Value) -> &str {
    package["name"].as_str().unwrap().trim_start_matches("oven-")
}

#[test]
fn each_crate_depends_only_on_those_below_it() {
    let metadata = cargo("metadata --no-deps --format-version 1");
    let metadata: serde_json::Value = serde_json::from_str(&metadata).unwrap();
    for package in metadata["packages"].as_array().unwrap() {
        let name = short_name(package);
        let row = LAYERS.iter().find(|(layer, _)| *layer == name);
        let (_, allowed) = row.unwrap_or_else(|| panic!("{name} needs a row in LAYERS"));
        let dependencies = package["dependencies"].as_array().unwrap().iter();
        let ours = dependencies.filter(|it| it["path"].is_string() && it["kind"] != "dev");
        for used in ours.map(short_name) {
            assert!(allowed.split(' ').any(|it| it == used), "{name} must not depend on {used}");
        }
    }
}

#[test]
fn the_libraries_need_nothing_of_the_programs() {
    for library in ["oven --no-default-features", "oven-runtime"] {
        let tree =
            cargo(&format!("tree --frozen --edges normal --prefix none --package {library}"));
        let names: Vec<_> = tree.lines().filter_map(|line| line.split(' ').next()).collect();
        assert!(names.contains(&"oven-abi"), "{tree}");
        for name in FOR_THE_PROGRAMS.split(' ') {
            assert!(!names.contains(&name), "{library} depends on {name}");
        }
    }
}
