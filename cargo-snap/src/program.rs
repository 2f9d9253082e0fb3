//! The program `cargo-snap`.

fn main() -> std::process::ExitCode {
    cargo_snap::main()
}
