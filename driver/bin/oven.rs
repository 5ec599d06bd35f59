//! The `oven` program.

fn main() -> std::process::ExitCode {
    oven::cli::main(std::env::args_os()).into()
}
