//! `test/execution/test_bundle.py` has the runner's other tests. This one makes `cargo test` build it.

#[test]
fn outside_a_bundle_it_names_the_missing_file() {
    let output = std::process::Command::new(env!("CARGO_BIN_EXE_oven-bundle")).output().unwrap();
    assert!(!output.status.success());
    assert!(String::from_utf8_lossy(&output.stdout).contains("manifest.json"), "{output:?}");
}
