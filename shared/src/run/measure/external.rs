//! Measures what another program runs, for `run`, `nextest`, `exec` and `show-env`.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::time::SystemTime;

use ignore::{DirEntry, WalkBuilder};

use super::build_scripts;
use super::error::MeasureError;
use super::instrumented_build::{InstrumentedBuild, selected_packages};
use super::measured::Measured;
use super::nextest_args::filters_nextest;
use super::options::MeasureOptions;
use super::shell_counts::ShellCounts;
use crate::build::{Build, Compilations, Instrumented, Protocol, direct_profiles, rustdoc_env};
use crate::coverage::{Run, Selection};
use crate::profiles::{
    CounterSums, DOCTESTS_FOLDER, ExpectedProfile, Loss, MeasuredCode, binaries_below,
    is_up_to_date,
};
use crate::run::session::{Session, Verdict};
use crate::system::foreground::{self, Starts};
use crate::system::{Error, Host, Result, files, paths, process};
use crate::workspace::{ORDINARY_TARGET_DIR, Workspace};

/// Which of a build's programs a command surely starts.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Started {
    /// Each of them. Nextest starts a test binary at least to list its tests.
    All,
    /// Those that a filter leaves.
    Some,
}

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
    let (status, mut run) =
        run_and_count(session, &build, Started::All, &mut command, |command| {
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
    let mut command = session.builder().nextest("run");
    command.args(args).stdout(stdout);
    let started = if filters_nextest(args) {
        Started::Some
    } else {
        Started::All
    };
    let (status, mut run) = run_and_count(session, &build, started, &mut command, |command| {
        process::run(command, session.host, |_, _| {})
    })?;
    run.branches = options.branches;
    run.set_selection(selection_under_nextest(args, status));
    let verdict = Verdict::of_nextest(status.code())?;
    Ok(Measured { run, verdict })
}

/// Says whether nextest, given these arguments, may have left tests out.
pub(super) fn selection_under_nextest(args: &[OsString], status: ExitStatus) -> Option<Selection> {
    // By default, nextest stops at the first failure.
    let may_have_stopped = !status.success() && !args.iter().any(|arg| arg == "--no-fail-fast");
    (filters_nextest(args) || may_have_stopped).then_some(Selection::Uncounted)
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
    } = Environment::prepare(session, options)?;
    ShellCounts::of(instrumented).clear()?;
    let status = foreground::run(command.envs(variables), Starts::Anything, session.host)?;
    let packages = selected_packages(session.workspace);
    let mut run = gather(instrumented, session.workspace, packages, &[], session.host)?;
    run.branches = options.branches;
    let verdict = verdict_of(status);
    Ok(Measured { run, verdict })
}

/// Runs a command that starts the binaries of `build`, and counts what they ran.
fn run_and_count(
    session: &Session<'_>,
    build: &Build,
    started: Started,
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
    note_losses(build, started, &mut total);
    total.add(built.compile_time_sums()?);
    built.load_other_binaries(&mut code, &total)?;
    let run = built.count(&mut code, &total)?;
    Ok((status, run))
}

/// Adds a warning for each program of the build that should have left counts and did not.
fn note_losses(build: &Build, started: Started, sums: &mut CounterSums) {
    for suite in &build.suites {
        if suite.protocol == Protocol::Rustdoc {
            continue;
        }
        let binary = suite.executable.as_deref();
        let expected = binary.map(ExpectedProfile::of).unwrap_or_default();
        let Some(loss) = expected.loss_in(sums) else {
            continue;
        };
        if started == Started::All || loss != Loss::OnlyOtherPrograms {
            sums.losses.insert(loss.warning(&suite.id));
        }
    }
}

/// Adds a warning for what was lost of a command, of which we do not know what it started.
pub(super) fn note_losses_of_command(binaries: &[PathBuf], sums: &mut CounterSums) {
    if !binaries.is_empty() && sums.profiles_found == 0 {
        sums.losses.insert(
            "programs were built, but they left no profile: either none ran, or LLVM_PROFILE_FILE was changed, or they ran in a sandbox or on another machine"
                .to_owned(),
        );
    }
    if sums.losses.is_empty() {
        return;
    }
    for binary in binaries {
        if ExpectedProfile::of(binary).is_damaged_in(sums) {
            sums.losses
                .insert(Loss::Damaged.warning(paths::file_name(binary)));
        }
    }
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
    /// Works out the variables.
    pub(super) fn prepare(session: &'a Session<'_>, options: &MeasureOptions) -> Result<Self> {
        if options.doctests && !session.toolchain.takes_doctest_runner() {
            return Err(MeasureError::ToolchainTooOldForDoctests.into());
        }
        let instrumented = session.instrumented.as_ref().ok_or(Error::Build)?;
        if instrumented.measures_build_scripts() {
            build_scripts::set_apart(instrumented)?;
        }
        let folder = instrumented.loose_profiles();
        let mut variables = instrumented.cargo_env(session.workspace, &session.toolchain);
        variables.push(("LLVM_PROFILE_FILE", instrumented.pattern_in(&folder).into()));
        let target_dir = session.workspace.target_dir.clone();
        variables.push((ORDINARY_TARGET_DIR, target_dir.into()));
        // Scripts that were written for cargo-llvm-cov find the programs by this.
        let build_folder = &instrumented.folder;
        variables.push(("CARGO_LLVM_COV_TARGET_DIR", build_folder.into()));
        let doctests = options.doctests.then(|| build_folder.join(DOCTESTS_FOLDER));
        let rustdoc = &session.toolchain.rustdoc;
        variables.extend(rustdoc_env(build_folder, rustdoc, doctests)?);
        Ok(Self {
            instrumented,
            variables,
        })
    }
}

/// Counts what has run in an [`Environment`].
///
/// Cargo's messages went to somebody else, so this searches the build folder for the binaries that
/// are up to date with the source. The user may name more, as `objects`.
pub(super) fn gather(
    instrumented: &Instrumented,
    workspace: &Workspace,
    packages: BTreeSet<String>,
    objects: &[PathBuf],
    host: &dyn Host,
) -> Result<Run> {
    let mut scripts = build_scripts::set_apart(instrumented)?;
    scripts.retain(|path| instrumented.measures_build_scripts() && is_up_to_date(path, workspace));
    let binaries: Vec<_> = binaries_below(&instrumented.folder)
        .into_iter()
        .map(|binary| binary.path)
        .filter(|path| is_up_to_date(path, workspace))
        .chain(objects.iter().cloned())
        .collect();
    let mut code = MeasuredCode::read(workspace, &[&binaries[..], &scripts].concat())?;

    let mut total = CounterSums::read(&instrumented.loose_profiles())?;
    if let Some(&profile) = code.unknown_profiles(&total).first() {
        let profile = profile.to_owned();
        return Err(MeasureError::ProgramChangedSinceRun { profile }.into());
    }
    note_losses_of_command(&binaries, &mut total);
    let built_files = WalkBuilder::new(&instrumented.folder)
        .standard_filters(false)
        .build()
        .flatten()
        .map(DirEntry::into_path);
    let compile_time_folders = instrumented.compile_time_profiles(built_files);
    total.add(CounterSums::read_all(&compile_time_folders)?);
    total.add(build_scripts::sums_of(&scripts, instrumented)?);

    code.add(&total, host)?;
    if code.bodies.files.is_empty() {
        host.warn("nothing was built with cargo under these variables, so nothing was measured");
    }
    let compilations = Compilations::unknown(workspace, instrumented);
    code.to_run(packages, &compilations, SystemTime::now(), host)
}
