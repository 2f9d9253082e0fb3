//! The `RUSTC_WRAPPER` that instruments the workspace's members and nothing else.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use super::instrumented::Plan;
use super::ledger::Entry;
use crate::llvm;
use crate::system::{Error, IoContext, Result, Stored, files};

pub(super) const USER_WRAPPER: &str = "COVSNAP_USER_WRAPPER";

/// `args` is rustc and its arguments. `folder` is the build folder, which holds the plan.
pub(super) fn compile(folder: &Path, mut args: Vec<OsString>) -> Result<ExitStatus> {
    let unit = Unit::read(&args)?;
    // With no plan, `cargo cov clean` has run since `show-env`.
    let plan = unit
        .as_ref()
        .map(|_| Plan::restore(&Plan::path(folder)))
        .transpose()?
        .flatten();
    let (Some(unit), Some(plan)) = (unit, plan) else {
        return run(&mut chained(&args)?);
    };

    let in_member = std::env::var_os("CARGO_MANIFEST_DIR")
        .is_some_and(|folder| plan.members.contains(&folder.into()));
    let measured = in_member && !unit.name.starts_with("build_script_") || unit.is_trybuild_case();
    if measured {
        drop_remapping(&mut args);
        args.extend(
            plan.flags(folder, unit.value("--target"), unit.has_debug_info())
                .into_iter()
                .map(OsString::from),
        );
    }
    // Branch regions are unstable. Allowing no feature keeps the user's own code on stable Rust.
    let unlocks = measured
        && plan.branches
        && !plan.nightly
        && std::env::var("RUSTC_BOOTSTRAP").as_deref() != Ok("1");
    args.extend(unlocks.then(|| "-Zallow-features=".into()));
    args.extend((measured && plan.branches).then(|| "-Zcoverage-options=branch".into()));
    let mut command = chained(&args)?;
    command.envs(unlocks.then_some(("RUSTC_BOOTSTRAP", "1")));
    if unit.is_trybuild_case() {
        // What proc macros run here is the doing of the test that started this build, so they must run each time.
        // Without its dep-info, cargo never finds a unit fresh.
        let status = run(&mut command)?;
        let is_dep_info = |path: &&PathBuf| path.extension().is_some_and(|end| end == "d");
        unit.outputs()
            .iter()
            .filter(is_dep_info)
            .try_for_each(|path| files::remove(path))?;
        return Ok(status);
    }

    let entry = Entry::begin(&plan.profiles, &unit.identity())?;
    let status = run(crate::build::direct_profiles(
        &mut command,
        &entry.folder().join(plan.profile_name()),
    ))?;
    entry.finish(|| {
        if status.success() {
            unit.outputs()
        } else {
            Vec::new()
        }
    })?;
    Ok(status)
}

fn chained(args: &[OsString]) -> Result<Command> {
    let users = std::env::var_os(USER_WRAPPER).filter(|wrapper| !wrapper.is_empty());
    let mut words = users.iter().chain(args);
    let mut command = Command::new(
        words
            .next()
            .ok_or_else(|| Error::input("only cargo may start this program"))?,
    );
    command.args(words);
    Ok(command)
}

fn run(command: &mut Command) -> Result<ExitStatus> {
    let status = command.status().during("start", command.get_program())?;
    if status.code().is_none() {
        return Err(Error::input(format!(
            "{} ended with {status}",
            command.get_program().display()
        )));
    }
    Ok(status)
}

/// Remapped paths in the coverage mapping would name no file.
fn drop_remapping(args: &mut Vec<OsString>) {
    const FLAG: &str = "--remap-path-prefix";
    let mut is_value = false;
    args.retain(|arg| {
        let is_flag = arg.as_encoded_bytes().starts_with(FLAG.as_bytes());
        !std::mem::replace(&mut is_value, arg == FLAG) && !is_flag
    });
}

/// One of cargo's own calls of rustc.
struct Unit {
    name: String,
    args: Vec<String>,
}

impl Unit {
    /// `None` for a question to rustc, or a build script's probe.
    fn read(args: &[OsString]) -> Result<Option<Self>> {
        let Ok(name) = std::env::var("CARGO_CRATE_NAME") else {
            return Ok(None);
        };
        let mut unit = Self {
            name,
            args: Vec::new(),
        };
        for arg in args.iter().map(|arg| arg.to_string_lossy()) {
            // Cargo moves a long command line into a file.
            match arg.strip_prefix('@') {
                Some(path) => unit.args.extend(
                    files::read_source(Path::new(path))?
                        .lines()
                        .map(str::to_owned),
                ),
                None => unit.args.push(arg.into_owned()),
            }
        }
        Ok((unit.value("--crate-name") == Some(&unit.name)).then_some(unit))
    }

    fn values(&self, flag: &'static str) -> impl Iterator<Item = &str> {
        self.args
            .iter()
            .zip(1..)
            .filter_map(move |(arg, next)| match arg.strip_prefix(flag)? {
                "" => self.args.get(next).map(String::as_str),
                joined if flag == "-C" => Some(joined),
                joined => joined.strip_prefix('='),
            })
    }

    fn value(&self, flag: &'static str) -> Option<&str> {
        self.values(flag).last()
    }

    fn codegen(&self, key: &str) -> Option<&str> {
        self.values("-C")
            .filter_map(|option| option.strip_prefix(key)?.strip_prefix('='))
            .last()
    }

    fn has_debug_info(&self) -> bool {
        self.codegen("debuginfo")
            .is_some_and(|level| !matches!(level, "0" | "none" | "line-directives-only"))
    }

    /// Trybuild numbers its cases, as in `trybuild007`.
    fn is_trybuild_case(&self) -> bool {
        self.name
            .strip_prefix("trybuild")
            .is_some_and(|number| number.parse::<u32>().is_ok())
    }

    fn identity(&self) -> String {
        let hash = self
            .codegen("extra-filename")
            .or_else(|| self.codegen("metadata"));
        format!("{} {hash:?} {:?}", self.name, self.value("--out-dir"))
    }

    fn outputs(&self) -> Vec<PathBuf> {
        let stem = format!(
            "{}{}",
            self.name,
            self.codegen("extra-filename").unwrap_or_default()
        );
        let is_ours = |path: &PathBuf| {
            let name = path
                .file_stem()
                .and_then(|name| name.to_str())
                .unwrap_or_default();
            name == stem || name.strip_prefix("lib") == Some(&stem)
        };
        files::entries(Path::new(self.value("--out-dir").unwrap_or(".")))
            .into_iter()
            .filter(is_ours)
            .collect()
    }
}

impl Plan {
    /// What makes rustc instrument a crate.
    pub(super) fn flags(
        &self,
        folder: &Path,
        target: Option<&str>,
        has_debug_info: bool,
    ) -> Vec<String> {
        let mut flags = vec!["-Cinstrument-coverage", "-Cstrip=none"];
        if self.cfg_coverage {
            flags.push("--cfg=coverage");
        }
        if self.cfg_coverage && self.nightly {
            flags.push("--cfg=coverage_nightly");
        }
        if self.counters_only {
            flags.extend([
                "-Cllvm-args=-profile-correlate=debug-info",
                "-Csplit-debuginfo=off",
            ]);
        }
        if !has_debug_info {
            flags.push("-Cdebuginfo=line-tables-only");
        }
        if self.linux {
            flags.extend([
                "-Cllvm-args=-runtime-counter-relocation",
                "-Clink-arg=-Wl,--build-id=sha1",
            ]);
        }
        let mut flags: Vec<_> = flags.into_iter().map(str::to_owned).collect();
        let startup = Self::startup_path(folder, target.unwrap_or(&self.host));
        if startup.exists() {
            flags.push(format!("-Clink-arg={}", startup.display()));
            flags.push(format!(
                "-Clink-arg=-Wl,--defsym=__llvm_profile_filename={}",
                llvm::DEFAULT_PROFILE_SYMBOL
            ));
        }
        flags
    }
}
