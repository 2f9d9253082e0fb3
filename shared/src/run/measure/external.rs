//! Measures what another program runs, for `run`, `nextest`, `exec` and `show-env`.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::process::{Command, ExitStatus, Stdio};
use std::time::SystemTime;

use ignore::{DirEntry, WalkBuilder};

use super::error::MeasureError;
use super::instrumented_build::{InstrumentedBuild, selected_packages};
use super::measured::Measured;
use super::options::MeasureOptions;
use crate::build::{Build, Instrumented, direct_profiles};
use crate::coverage::Run;
use crate::profiles::{CounterSums, MeasuredCode, binaries_below, is_up_to_date};
use crate::run::session::{Session, Verdict};
use crate::system::foreground::{self, Starts};
use crate::system::{Error, Host, Result, files, process};
use crate::workspace::{ORDINARY_TARGET_DIR, Workspace};

/// The starts of nextest's flags that leave tests out.
const NEXTEST_FILTER_FLAGS: [&str; 4] = ["-E", "--filter", "--partition", "--skip"];

/// Builds the program that `cargo run` would run, and measures it.
pub(super) fn measure_program(
    session: &mut Session<'_>,
    args: &[OsString],
    stdout: Stdio,
    options: &MeasureOptions,
) -> Result<Measured> {
    let build = session.build(|builder| builder.program())?;
    let program = build.suites.first().ok_or(MeasureError::RunnerBypassed)?;
    let mut command = Command::new(&program.command[0]);
    command
        .args(&program.command[1..])
        .args(args)
        .current_dir(&program.folder)
        .envs(program.env.clone())
        .stdout(stdout);
    // A longer command starts the program through a target runner.
    let starts = match program.command.len() {
        1 => Starts::Program,
        _ => Starts::Anything,
    };
    let (status, mut run) = run_and_count(session, &build, &mut command, |command| {
        foreground::run(command, starts, session.host)
    })?;
    run.branches = options.branches;
    let verdict = verdict_of(status);
    Ok(Measured { run, verdict })
}

/// Builds the tests, and measures them while nextest runs them.
pub(super) fn measure_nextest(
    session: &mut Session<'_>,
    args: &[OsString],
    stdout: Stdio,
    options: &MeasureOptions,
) -> Result<Measured> {
    let build = session.build(|builder| builder.tests())?;
    let mut command = session.builder().nextest();
    command.args(args).stdout(stdout);
    let (status, mut run) = run_and_count(session, &build, &mut command, |command| {
        process::run(command, session.host, |_, _| {})
    })?;
    run.branches = options.branches;
    run.partial = filters_nextest(args);
    let verdict = Verdict::of_nextest(status.code())?;
    Ok(Measured { run, verdict })
}

/// Measures a command that does its own building.
pub(super) fn measure_command(
    session: &Session<'_>,
    command: &mut Command,
    options: &MeasureOptions,
) -> Result<Measured> {
    let Environment {
        instrumented,
        variables,
    } = Environment::prepare(session)?;
    let status = foreground::run(command.envs(variables), Starts::Anything, session.host)?;
    let packages = selected_packages(session.workspace);
    let mut run = gather(instrumented, session.workspace, packages, session.host)?;
    run.branches = options.branches;
    let verdict = verdict_of(status);
    Ok(Measured { run, verdict })
}

/// Runs a command that starts the binaries of `build`, and counts what they ran.
fn run_and_count(
    session: &Session<'_>,
    build: &Build,
    command: &mut Command,
    run_to_end: impl FnOnce(&mut Command) -> Result<ExitStatus>,
) -> Result<(ExitStatus, Run)> {
    let built = InstrumentedBuild::new(session, build).ok_or(Error::Build)?;
    let folder = built.instrumented.loose_profiles();
    files::empty_folder(&folder)?;
    direct_profiles(command, &built.instrumented.pattern_in(&folder));
    let status = run_to_end(command)?;

    let mut code = built.read_code()?;
    let mut total = built.take_loose_sums()?;
    total.add(built.compile_time_sums()?);
    built.load_other_binaries(&mut code, &total)?;
    let run = built.count(&mut code, &total)?;
    Ok((status, run))
}

fn verdict_of(status: ExitStatus) -> Verdict {
    if status.success() {
        Verdict::Passed
    } else {
        Verdict::Failed
    }
}

/// The environment in which the user's own commands are measured.
pub(super) struct Environment<'a> {
    /// The folder that their builds and profiles go to.
    pub(super) instrumented: &'a Instrumented,
    pub(super) variables: Vec<(&'static str, OsString)>,
}

impl<'a> Environment<'a> {
    /// Works out the variables, and removes the profiles of what ran under them before.
    pub(super) fn prepare(session: &'a Session<'_>) -> Result<Self> {
        let instrumented = session.instrumented.as_ref().ok_or(Error::Build)?;
        let folder = instrumented.loose_profiles();
        files::empty_folder(&folder)?;
        let mut variables = instrumented.cargo_env(session.workspace, &session.toolchain);
        variables.push(("LLVM_PROFILE_FILE", instrumented.pattern_in(&folder).into()));
        let target_dir = session.workspace.target_dir.clone();
        variables.push((ORDINARY_TARGET_DIR, target_dir.into()));
        Ok(Self {
            instrumented,
            variables,
        })
    }
}

/// Counts what has run in an [`Environment`].
///
/// Cargo's messages went to somebody else, so this searches the build folder for the binaries that
/// are up to date with the source.
pub(super) fn gather(
    instrumented: &Instrumented,
    workspace: &Workspace,
    packages: BTreeSet<String>,
    host: &dyn Host,
) -> Result<Run> {
    let binaries: Vec<_> = binaries_below(&instrumented.folder)
        .into_iter()
        .map(|binary| binary.path)
        .filter(|path| is_up_to_date(path, workspace))
        .collect();
    let mut code = MeasuredCode::read(workspace, &binaries)?;

    let mut total = CounterSums::read(&instrumented.loose_profiles())?;
    if let Some(&profile) = code.unknown_profiles(&total).first() {
        let profile = profile.to_owned();
        return Err(MeasureError::ProgramChangedSinceRun { profile }.into());
    }
    let built_files = WalkBuilder::new(&instrumented.folder)
        .standard_filters(false)
        .build()
        .flatten()
        .map(DirEntry::into_path);
    let compile_time_folders = instrumented.compile_time_profiles(built_files);
    total.add(CounterSums::read_all(&compile_time_folders)?);

    code.add(&total, host)?;
    if code.bodies.files.is_empty() {
        host.warn("nothing was built with cargo under these variables, so nothing was measured");
    }
    code.to_run(packages, SystemTime::now(), host)
}

/// Whether these arguments tell nextest to leave tests out, by a flag or by a test's name.
fn filters_nextest(args: &[OsString]) -> bool {
    let mut expects_value = false;
    for arg in args {
        let arg = arg.to_string_lossy();
        let is_filter_flag = NEXTEST_FILTER_FLAGS
            .iter()
            .any(|flag| arg.starts_with(flag));
        let is_test_name = !arg.starts_with('-') && !expects_value;
        if is_filter_flag || is_test_name {
            return true;
        }
        expects_value = may_take_value(&arg);
    }
    false
}

/// Whether the word after this argument is taken for its value.
fn may_take_value(arg: &str) -> bool {
    arg.starts_with('-') && arg != "--" && !arg.contains('=') && !arg.starts_with("--no")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filters(line: &str) -> bool {
        let args: Vec<_> = line.split_whitespace().map(OsString::from).collect();
        filters_nextest(&args)
    }

    #[test]
    fn a_filter_flag_leaves_tests_out() {
        assert!(filters("-E test(parse)"));
        assert!(filters("-Etest(parse)"));
        assert!(filters("--filterset=all()"));
        assert!(filters("--partition count:1/2"));
        assert!(filters("-- --skip slow"));
    }

    #[test]
    fn a_word_that_is_no_value_names_a_test() {
        assert!(filters("parse"));
        assert!(filters("-- parse"));
        assert!(filters("--retries=2 parse"));
        assert!(filters("--retries 2 parse"));
        assert!(filters("--no-fail-fast parse"));
    }

    #[test]
    fn other_flags_and_their_values_leave_no_test_out() {
        assert!(!filters(""));
        assert!(!filters("--no-fail-fast"));
        assert!(!filters("--retries 2 -j 4"));
    }
}
