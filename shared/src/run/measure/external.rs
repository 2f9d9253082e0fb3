//! Measuring around what another program runs: `run`, `nextest`, `exec` and `show-env`.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;

use super::catalog::binaries_below;
use super::counting::{Built, Code, read_all, selected};
use super::{CoverageRunner, Last, MeasureOptions, Measured};
use crate::build::{Instrumented, direct_profiles};
use crate::coverage::Run;
use crate::llvm;
use crate::run::session::{Session, Verdict};
use crate::system::files::{self, FileStamp};
use crate::system::{Error, Result, Stored, process};
use crate::workspace::{CargoOptions, ORDINARY_TARGET_DIR};

impl<'a> CoverageRunner<'a> {
    /// As `cargo run`. The program's standard output goes to `stdout`.
    pub fn run(
        &self,
        cargo: &'a CargoOptions,
        args: &[OsString],
        stdout: Stdio,
        options: &MeasureOptions,
    ) -> Result<Measured> {
        let mut session = self.begin(cargo, options, false)?;
        let build = session.build(|builder| builder.program())?;
        let program = build
            .suites
            .first()
            .ok_or_else(|| Error::input("cargo ran the program without us"))?;
        let mut command = Command::new(&program.command[0]);
        command
            .args(&program.command[1..])
            .args(args)
            .current_dir(&program.folder)
            .envs(program.env.clone())
            .stdout(stdout);
        let (code, run) = self.around(
            &Built::new(&session, &build).ok_or(Error::Build)?,
            &mut command,
            options,
        )?;
        self.end(
            run,
            if code == Some(0) {
                Verdict::Passed
            } else {
                Verdict::Failed
            },
            options,
        )
    }

    /// As `cargo nextest run`. `args` are those that cargo does not know.
    pub fn nextest(
        &self,
        cargo: &'a CargoOptions,
        args: &[OsString],
        options: &MeasureOptions,
    ) -> Result<Measured> {
        let mut session = self.begin(cargo, options, false)?;
        let build = session.build(|builder| builder.tests())?;
        let mut command = session.builder().nextest();
        command.args(args);
        let (code, mut run) = self.around(
            &Built::new(&session, &build).ok_or(Error::Build)?,
            &mut command,
            options,
        )?;
        run.partial = filters_nextest(args);
        self.end(run, Verdict::of_nextest(code)?, options)
    }

    fn around(
        &self,
        built: &Built<'_>,
        command: &mut Command,
        options: &MeasureOptions,
    ) -> Result<(Option<i32>, Run)> {
        let loose = built.instrumented.loose_profiles();
        files::empty_folder(&loose)?;
        direct_profiles(command, &built.instrumented.pattern_in(&loose));
        let status = process::run(command, self.host, |_, _| {})?;
        let (mut code, mut total) = (built.read_code()?, built.loose_tally()?);
        total.add(built.compile_time_tally()?);
        built.complete(&mut code, &total)?;
        Ok((status.code(), built.count(code, &total, options.branches)?))
    }

    /// Runs a command that builds with cargo and runs the result.
    pub fn exec(
        &self,
        cargo: &'a CargoOptions,
        command: &mut Command,
        options: &MeasureOptions,
    ) -> Result<Measured> {
        let session = self.begin(cargo, options, true)?;
        let (instrumented, env) = environment(&session)?;
        let status = process::run(command.envs(env), self.host, |_, _| {})?;
        let run = self.gather_external(instrumented, selected(self.workspace), options.branches)?;
        self.end(
            run,
            if status.success() {
                Verdict::Passed
            } else {
                Verdict::Failed
            },
            options,
        )
    }

    /// The variables under which a shell is measured from now on, for [`last_run`](Self::last_run) to gather.
    pub fn shell_environment(
        &self,
        cargo: &'a CargoOptions,
        options: &MeasureOptions,
    ) -> Result<Vec<(&'static str, OsString)>> {
        let session = self.begin(cargo, options, true)?;
        let (instrumented, env) = environment(&session)?;
        let packages = selected(self.workspace).into_iter().collect();
        Last::Shell {
            folder: instrumented.folder.clone(),
            packages,
            branches: options.branches,
        }
        .store(&self.last_path())?;
        Ok(env)
    }

    /// Cargo's messages went to somebody else, so the binaries are those in the folder that today's source would give.
    pub(super) fn gather_external(
        &self,
        instrumented: &Instrumented,
        packages: BTreeSet<String>,
        branches: bool,
    ) -> Result<Run> {
        let current = binaries_below(&instrumented.folder)
            .into_iter()
            .map(|(path, _)| path)
            .filter(|path| self.is_current(path));
        let mut code = Code::read(self.workspace, &current.collect::<Vec<_>>())?;
        let mut total = read_all(vec![instrumented.loose_profiles()])?;
        if let Some((_, profile)) = total
            .binaries
            .iter()
            .find(|(id, _)| !code.catalog.knows(id))
        {
            let message = format!(
                "the program that wrote {profile}, or its source, has changed since it ran"
            );
            return Err(Error::with_help(
                message,
                "start again with `cargo cov show-env` or `exec`, and report before editing",
            ));
        }
        let made = ignore::WalkBuilder::new(&instrumented.folder)
            .standard_filters(false)
            .build()
            .flatten();
        total.add(read_all(
            instrumented.compile_time_profiles(made.map(ignore::DirEntry::into_path)),
        )?);
        code.add(&total, self.host)?;
        if code.bodies.files.is_empty() {
            self.host.warn(
                "nothing was built with cargo under these variables, so nothing was measured",
            );
        }
        Ok(Run {
            branches,
            ..code
                .sources
                .run_of(&code.bodies.files, packages, SystemTime::now(), self.host)?
        })
    }

    /// Whether none of the workspace's files that a binary maps is newer than it, or gone.
    fn is_current(&self, binary: &Path) -> bool {
        let sources = || {
            let bytes = files::map(binary).ok()?;
            Some(
                llvm::Binary::parse(&bytes)
                    .ok()?
                    .functions()
                    .ok()?
                    .paths()
                    .cloned()
                    .collect::<BTreeSet<PathBuf>>(),
            )
        };
        let built = FileStamp::of(binary).map(|stamp| stamp.modified);
        let mut ours = sources()
            .into_iter()
            .flatten()
            .filter(|path| self.workspace.package_at(path).is_some() && path.extension().is_some());
        ours.all(|path| FileStamp::of(&path).is_some_and(|stamp| Some(stamp.modified) <= built))
    }
}

type Variables = Vec<(&'static str, OsString)>;

/// Also forgets what ran under them before.
fn environment<'a>(session: &'a Session<'_>) -> Result<(&'a Instrumented, Variables)> {
    let instrumented = session.instrumented.as_ref().ok_or(Error::Build)?;
    let loose = instrumented.loose_profiles();
    files::empty_folder(&loose)?;
    let mut env = instrumented.cargo_env(session.workspace, &session.toolchain);
    env.push(("LLVM_PROFILE_FILE", instrumented.pattern_in(&loose).into()));
    env.push((
        ORDINARY_TARGET_DIR,
        session.workspace.target_dir.clone().into(),
    ));
    Ok((instrumented, env))
}

/// Whether nextest is told to leave tests out. A word after a flag is taken for its value.
fn filters_nextest(args: &[OsString]) -> bool {
    let args: Vec<_> = args.iter().map(|arg| arg.to_string_lossy()).collect();
    let is_filter = |arg: &str| {
        ["-E", "--filter", "--partition", "--skip"]
            .iter()
            .any(|flag| arg.starts_with(flag))
    };
    let takes_value = |arg: &str| {
        arg.starts_with('-') && arg != "--" && !arg.contains('=') && !arg.starts_with("--no")
    };
    let previous = std::iter::once("").chain(args.iter().map(|arg| &**arg));
    args.iter()
        .zip(previous)
        .any(|(arg, previous)| is_filter(arg) || !arg.starts_with('-') && !takes_value(previous))
}
