//! The program `cargo-cov`.

fn main() -> std::process::ExitCode {
    cargo_cov::main()
}
