//! Builds the tests into an archive of nextest's, and measures them from there on any machine.
//!
//! The machine that builds decides what counts. One that runs the tests only adds its counts.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::archive_note::{ArchiveNote, UnusableArchive};
use super::error::MeasureError;
use super::external::{note_losses_of_command, selection_under_nextest};
use super::instrumented_build::InstrumentedBuild;
use super::measured::Measured;
use super::nextest_args::value_of;
use super::options::MeasureOptions;
use crate::build::direct_profiles;
use crate::coverage::Run;
use crate::profiles::{CounterSums, MeasuredCode, Relocation};
use crate::run::session::{self, Session, Verdict};
use crate::system::{Error, Host, Result, Scratch, files, paths, process};
use crate::workspace::{self, CargoOptions, Tool, Workspace};

/// Builds the tests, and has nextest pack them into `archive`. `args` are for nextest.
pub(super) fn make(
    session: &mut Session<'_>,
    archive: &Path,
    args: &[OsString],
    options: &MeasureOptions,
) -> Result<()> {
    let build = session.build(|builder| builder.tests())?;
    let built = InstrumentedBuild::new(session, &build).ok_or(Error::Build)?;
    let instrumented = built.instrumented;

    let mut command = session.builder().nextest("archive");
    command.arg("--archive-file").arg(archive).args(args);
    let discarded = session.scratch.work("profiles")?;
    direct_profiles(&mut command, &instrumented.pattern_in(&discarded));
    let status = process::run(&mut command, session.host, |_, _| {})?;
    if Verdict::of_nextest(status.code())? != Verdict::Passed {
        return Err(Error::Build);
    }

    let mut code = built.read_code()?;
    let sums = built.compile_time_sums()?;
    built.load_other_binaries(&mut code, &sums)?;
    let mut run = built.count(&mut code, &sums)?;
    run.branches = options.branches;

    let mut binaries = Vec::new();
    for path in build.binaries(session.workspace) {
        binaries.extend(path.strip_prefix(&instrumented.folder).map(Path::to_owned));
    }
    let note = ArchiveNote {
        repository: session.workspace.repository.clone(),
        default_profile: instrumented.pattern_in(&instrumented.loose_profiles()),
        binaries,
        flags: widening_flags(options).map(str::to_owned).collect(),
        run: run.to_bytes(),
    };
    note.append_to(archive)
}

/// An archive that was made of the source in this checkout.
pub(super) struct Archive<'a> {
    path: &'a Path,
    note: ArchiveNote,
    run: Run,
    workspace: &'a Workspace,
    host: &'a dyn Host,
}

impl<'a> Archive<'a> {
    /// Reads an archive's note, and refuses one that cannot give what `options` ask for.
    pub(super) fn open(
        path: &'a Path,
        options: &MeasureOptions,
        workspace: &'a Workspace,
        host: &'a dyn Host,
    ) -> Result<Self> {
        let unusable = |cause| UnusableArchive {
            archive: path.to_owned(),
            cause,
        };
        let note = ArchiveNote::read(path)?;
        let run = Run::from_bytes(&note.run).map_err(unusable)?;
        if let Some(file) = first_other_source(&run, workspace) {
            let cause = format!("it was built from another text of {file} than this checkout has");
            return Err(unusable(cause).into());
        }
        for flag in widening_flags(options) {
            if !note.flags.iter().any(|given| given == flag) {
                return Err(MeasureError::ArchiveLacks { flag }.into());
            }
        }
        let known: BTreeSet<_> = workspace.packages.iter().map(|it| &it.name).collect();
        if let Some(name) = run.packages.iter().find(|name| !known.contains(name)) {
            let name = name.clone();
            return Err(MeasureError::ArchivePackageUnknown { name }.into());
        }
        if !workspace.measured_dependencies.is_subset(&run.packages) {
            let flag = "this --dep-coverage";
            return Err(MeasureError::ArchiveLacks { flag }.into());
        }
        Ok(Self {
            path,
            note,
            run,
            workspace,
            host,
        })
    }

    /// Has nextest unpack the tests and run them. `args` are for nextest.
    pub(super) fn measure(
        mut self,
        cargo: &CargoOptions,
        args: &[OsString],
        stdout: Stdio,
    ) -> Result<Measured> {
        if !(cargo.packages.is_empty() && cargo.exclude.is_empty() && cargo.targets.is_empty()) {
            self.host.warn(
                "cargo's flags choose no tests from an archive; give them to `nextest-archive`, or filter with -E",
            );
        }
        let scratch = Scratch::create(&session::scratch_memo(self.workspace, Tool::Cov))?;
        let profiles = self.profile_folder(&scratch)?;
        let (mut command, unpacked) = self.nextest(cargo, args)?;
        let profile_name = paths::file_name(&self.note.default_profile);
        direct_profiles(&mut command, &profiles.join(profile_name));
        let status = process::run(command.stdout(stdout), self.host, |_, _| {})?;
        let verdict = Verdict::of_nextest(status.code())?;

        self.count(&unpacked.join("target"), &profiles)?;
        let mut run = self.run;
        run.set_selection(selection_under_nextest(args, status));
        Ok(Measured { run, verdict })
    }

    /// The command that runs the tests, and the folder that it unpacks them into.
    fn nextest(&self, cargo: &CargoOptions, args: &[OsString]) -> Result<(Command, PathBuf)> {
        let mut command = workspace::cargo();
        command.args(["nextest", "run", "--archive-file"]);
        command.arg(self.path);
        for value in cargo.config_values() {
            command.arg(format!("--config={value}"));
        }
        if value_of("--workspace-remap", args).is_none() {
            command.arg("--workspace-remap").arg(&self.workspace.root);
        }
        let unpacked = if let Some(given) = value_of("--extract-to", args) {
            PathBuf::from(given)
        } else {
            let folder = self.workspace.state_dir(Tool::Cov).join("archive");
            files::empty_folder(&folder)?;
            command.arg("--extract-to").arg(&folder);
            folder
        };
        command.args(args);
        Ok((command, unpacked))
    }

    /// A program whose environment was cleared writes where it would have on the machine that
    /// built it. If that folder is ours here too, all write there.
    fn profile_folder(&self, scratch: &Scratch) -> Result<PathBuf> {
        let default_profile = paths::normalize(&self.note.default_profile);
        let state_folder = self.workspace.state_dir(Tool::Cov);
        match default_profile.parent() {
            Some(folder) if folder.starts_with(&state_folder) && folder != state_folder => {
                files::empty_folder(folder)?;
                Ok(folder.to_owned())
            }
            _ => scratch.work("profiles"),
        }
    }

    fn count(&mut self, target_folder: &Path, profiles: &Path) -> Result<()> {
        let names = self.note.binaries.iter();
        let mut binaries: Vec<_> = names.map(|name| target_folder.join(name)).collect();
        // Nextest leaves out what no test needs.
        binaries.retain(|path| path.exists());
        let relocation = Relocation::new(&self.note.repository, &self.workspace.repository);
        let mut code = MeasuredCode::read_relocated(self.workspace, &binaries, relocation)?;

        let mut sums = CounterSums::read(profiles)?;
        files::empty_folder(profiles)?;
        note_losses_of_command(&binaries, &mut sums);
        for profile in code.unknown_profiles(&sums) {
            self.host.warn(&format!(
                "skipped the profile {profile}: the program that wrote it is not in the archive"
            ));
        }
        code.add(&sums, self.host)?;
        code.add_to(&mut self.run, self.host);
        Ok(())
    }
}

/// The first file of a run that is not the same in the checkout. A dependency need not be here.
fn first_other_source<'r>(run: &'r Run, workspace: &Workspace) -> Option<&'r str> {
    for (key, file) in &run.files {
        let path = paths::normalize(&workspace.repository.join(key));
        if path.starts_with(&workspace.repository)
            && !workspace.is_build_output(&path)
            && files::read_source(&path).ok() != file.source
        {
            return Some(key);
        }
    }
    None
}

/// The flags by which these options have a build measure more. Each implied flag is among them.
fn widening_flags(options: &MeasureOptions) -> impl Iterator<Item = &'static str> {
    let flags = [
        ("--mcdc", options.mcdc),
        ("--condition", options.conditions || options.mcdc),
        ("--branch", options.branches),
        ("--include-ffi", options.native_code),
        ("--include-build-script", options.build_scripts),
    ];
    let given = flags.into_iter().filter(|&(_, is_given)| is_given);
    given.map(|(flag, _)| flag)
}
