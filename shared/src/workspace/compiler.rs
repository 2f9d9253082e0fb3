//! Questions to the compiler that cargo's configuration names.

use std::path::{Path, PathBuf};
use std::process::Command;

use cargo_metadata::cargo_platform::Cfg;

use super::cargo_config::CargoConfig;
use crate::system::{Digest, Result, files, process};

/// Everything that `rustc -vV` prints.
pub(crate) fn description(config: &CargoConfig) -> Result<String> {
    ask(config, &["-vV".to_owned()])
}

/// What `cfg(..)` is judged by for a target, which is a name or the path of a specification.
pub(crate) fn cfg_values(config: &CargoConfig, target: &str) -> Result<Vec<Cfg>> {
    let mut args = vec!["--print=cfg".to_owned(), format!("--target={target}")];
    args.extend(rustflags(config, target));
    let printed = ask(config, &args)?;
    Ok(printed.lines().flat_map(str::parse).collect())
}

/// The folder of a target's standard library, which need not exist.
pub(crate) fn library_folder(config: &CargoConfig, target: &str) -> Result<PathBuf> {
    let args = [
        "--print=target-libdir".to_owned(),
        format!("--target={target}"),
    ];
    Ok(ask(config, &args)?.trim_end().into())
}

/// Like [`cfg_values`], but keeps the answer in `folder`, so that a rerun starts no compiler.
pub(crate) fn remembered_cfg_values(
    config: &CargoConfig,
    target: &str,
    description: &str,
    folder: &Path,
) -> Result<Vec<Cfg>> {
    let question = format!("{description}{target}{:?}", rustflags(config, target));
    let path = folder.join(format!("cfg-{}", Digest::of(question.as_bytes())));
    if let Ok(text) = files::read_source(&path) {
        return Ok(text.lines().flat_map(str::parse).collect());
    }
    let values = cfg_values(config, target)?;
    let lines: Vec<_> = values.iter().map(Cfg::to_string).collect();
    files::write_file(&path, lines.join("\n").as_bytes())?;
    Ok(values)
}

/// The user's flags, which may add values. Cargo takes the first of these sources that is set.
pub(crate) fn rustflags(config: &CargoConfig, target: &str) -> Vec<String> {
    if let Ok(flags) = std::env::var("CARGO_ENCODED_RUSTFLAGS") {
        return flags.split_terminator('\x1f').map(str::to_owned).collect();
    }
    if let Ok(flags) = std::env::var("RUSTFLAGS") {
        return flags.split_whitespace().map(str::to_owned).collect();
    }
    let mut settings = config.joined(&["target", target, "rustflags"]);
    if settings.is_empty() {
        settings = config.joined(&["build", "rustflags"]);
    }
    let words = settings.iter().flat_map(|setting| setting.words());
    words.map(str::to_owned).collect()
}

/// Whether the compiler knows a `-Z` flag, even if it is a stable one.
pub(crate) fn knows_unstable_flag(config: &CargoConfig, flag: &str) -> bool {
    let mut rustc = Command::new(config.tool("rustc").unwrap_or_else(|| "rustc".into()));
    rustc.env("RUSTC_BOOTSTRAP", "1");
    process::output(rustc.args([flag, "--print=sysroot"])).is_ok()
}

fn ask(config: &CargoConfig, args: &[String]) -> Result<String> {
    let rustc = config.tool("rustc").unwrap_or_else(|| "rustc".into());
    let printed = process::output(Command::new(rustc).args(args))?;
    Ok(String::from_utf8_lossy(&printed).into_owned())
}
