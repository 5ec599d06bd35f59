//! The `oven-lsp-server` program.

fn main() -> std::process::ExitCode {
    oven::cli::lsp_main(std::env::args_os()).into()
}
