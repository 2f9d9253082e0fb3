//! With a test here, `cargo test --workspace` builds the program that the end-to-end tests run.

#[test]
fn the_version_is_printed() {
    let output = std::process::Command::new(env!("CARGO_BIN_EXE_cargo-snap"))
        .args(["snap", "--version"])
        .output()
        .unwrap();
    assert_eq!(
        output.stdout,
        concat!("cargo-snap ", env!("CARGO_PKG_VERSION"), "\n").as_bytes()
    );
}
