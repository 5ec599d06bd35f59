//! The `oven-opt` program.

fn main() -> std::process::ExitCode {
    oven::cli::opt_main(std::env::args_os()).into()
}
