//! Runs the suites in this folder, with the programs of this build first on `PATH`.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn build_folder() -> &'static Path {
    Path::new(env!("CARGO_BIN_EXE_oven-opt")).parent().unwrap()
}

fn llvm_tools() -> PathBuf {
    Path::new(env!("MLIR_SYS_220_PREFIX")).join("bin")
}

fn python_tools() -> PathBuf {
    Path::new(ROOT).join(".venv/bin")
}

fn plugin() -> PathBuf {
    build_folder().join("deps/liboven_plugin.so")
}

fn search_path() -> OsString {
    let ours = [build_folder().to_owned(), llvm_tools(), python_tools()];
    let inherited = env::var_os("PATH").unwrap_or_default();
    env::join_paths(ours.into_iter().chain(env::split_paths(&inherited))).unwrap()
}

fn run(program: PathBuf, arguments: &[&str]) {
    let status = Command::new(&program)
        .args(arguments)
        .current_dir(ROOT)
        .env("PATH", search_path())
        .env("OVEN_PLUGIN", plugin())
        .env("OVEN_TEST_OUTPUT", Path::new(env!("CARGO_TARGET_TMPDIR")).join("lit"))
        .status()
        .unwrap_or_else(|error| panic!("{}: {error}; `make test` installs it", program.display()));
    assert!(status.success());
}

#[test]
fn ir() {
    run(llvm_tools().join("lit"), &["--succinct", "--verbose", "test"]);
}

/// About half of the execution tests' time. They run beside the rest.
const GPU_CODE_TESTS: &str = "test_chips or test_amdgcn or test_ptx or test_differential";

fn pytest(selection: &str) {
    let arguments = ["-m", "pytest", "--quiet", "test/execution", "-k", selection];
    run(python_tools().join("python"), &arguments);
}

#[test]
fn execution_of_gpu_code() {
    pytest(GPU_CODE_TESTS);
}

#[test]
fn execution_of_the_rest() {
    pytest(&format!("not ({GPU_CODE_TESTS})"));
}

#[test]
fn python_package() {
    run(python_tools().join("python"), &["-m", "pytest", "--quiet", "test/package"]);
}

#[test]
fn frameworks() {
    let python = Path::new(ROOT).join(".venv/torch/bin/python");
    run(python, &["-m", "pytest", "--quiet", "test/frameworks"]);
}

/// Tests start in the order of their names. These are short, so they come last and fill the cores.
mod the_conformance_suite {
    macro_rules! modes {
        ($($name:ident: $option:literal,)*) => {$(
            #[test]
            fn $name() {
                let python = super::python_tools().join("python");
                super::run(python, &["test/conformance/run.py", $option]);
            }
        )*};
    }

    modes! {
        assemble: "--on=assemble",
        check: "--on=check",
        cli: "--on=cli",
        // This judges both as `--on=cpu` and `--on=ptx` do, before it compares them.
        cpu_and_ptx: "--same-bits",
        errors: "--on=errors",
        hazards: "--on=hazards",

    }
}

#[test]
fn command_line() {
    let outcome = lit::run::tests(lit::event_handler::Default::default(), |config| {
        config.add_search_path(format!("{ROOT}/test/cli"));
        config.add_extension("test");
        for (name, path) in [
            ("root", ROOT.into()),
            ("bin", build_folder().to_owned()),
            ("llvm", llvm_tools()),
            ("venv", python_tools()),
            ("plugin", plugin()),
        ] {
            config.constants.insert(name.into(), format!("'{}'", path.display()));
        }
    });
    assert!(outcome.is_ok());
}
