//! Measures a revision in a copy of its own, with the options of today's run.
//!
//! The copy and its build are made afresh and removed afterwards. Cargo judges by the times of
//! files, so a copy that stayed could pass for fresh beside a dependency seeded from today's build.

use std::ffi::OsString;
use std::path::Path;
use std::process::Stdio;

use super::choice::Baseline;
use super::error::BaselineError;
use super::kept::KeptRuns;
use super::older_options::{drop_what_is_new, lend_lock_file, starting_manifest};
use super::saving::add_line_tests;
use crate::coverage::{Run, Settings, exclusion_keys};
use crate::harness::Silent;
use crate::run::measure::{CoverageRunner, MeasureOptions};
use crate::run::options::TestOptions;
use crate::system::{Digest, Error, Host, Result, WithoutNotes, files, limits};
use crate::workspace::{CargoConfig, CargoOptions, Tool, Workspace, compiler, revision_copy};

/// The variables that change what is compiled or counted.
const BUILD_VARIABLES: [&str; 4] = [
    "RUSTFLAGS",
    "CARGO_ENCODED_RUSTFLAGS",
    "CARGO_BUILD_TARGET",
    "COVSNAP_BLOCKS",
];

/// What runs the tests.
#[derive(Clone, Copy)]
enum Tests<'a> {
    Ours(&'a TestOptions),
    /// Nextest does, with these arguments of its own.
    Nextest(&'a [OsString]),
}

/// All that today's run was given.
struct Measurement<'a> {
    today: &'a Workspace,
    cargo: &'a CargoOptions,
    tests: Tests<'a>,
    options: MeasureOptions,
    host: &'a dyn Host,
}

impl CoverageRunner<'_> {
    /// Measures a baseline that is a revision as [`test`](Self::test) would, unless it is kept.
    pub fn test_baseline(
        &self,
        baseline: &mut Baseline,
        tests: &TestOptions,
        options: &MeasureOptions,
    ) -> Result<()> {
        Measurement::new(self, &tests.cargo, Tests::Ours(tests), options).fill(baseline)
    }

    /// Measures a baseline that is a revision as [`nextest`](Self::nextest) would, unless it is kept.
    pub fn nextest_baseline(
        &self,
        baseline: &mut Baseline,
        cargo: &CargoOptions,
        args: &[OsString],
        options: &MeasureOptions,
    ) -> Result<()> {
        Measurement::new(self, cargo, Tests::Nextest(args), options).fill(baseline)
    }
}

impl<'a> Measurement<'a> {
    fn new(
        runner: &'a CoverageRunner<'_>,
        cargo: &'a CargoOptions,
        tests: Tests<'a>,
        options: &MeasureOptions,
    ) -> Self {
        Self {
            today: runner.workspace,
            cargo,
            tests,
            options: MeasureOptions {
                per_test: options.per_test || options.affected,
                affected: false,
                accumulate: false,
                add_last_run: false,
                outputs: Vec::new(),
                ..options.clone()
            },
            host: runner.host,
        }
    }

    /// Gives a revision its run.
    fn fill(&self, baseline: &mut Baseline) -> Result<()> {
        let Some(commit) = &baseline.commit else {
            return Ok(());
        };
        let manifest = starting_manifest(self.cargo, self.today)?;
        let digest = self.digest(&manifest)?;
        let kept = KeptRuns::of(self.today);
        if let Some(run) = kept.load(commit, digest) {
            baseline.run = Some(run);
            return Ok(());
        }

        let name = baseline.name.clone();
        self.host.note(&format!(
            "measuring the baseline {name} in a copy; it is kept for next time"
        ));
        let folder = self.today.state_dir(Tool::Cov).join("revision");
        files::empty_folder(&folder)?;
        let measured = self.measure_in(&folder, commit, &manifest);
        // What cannot be removed now is removed before the next measurement.
        _ = files::remove(&folder);
        let run = measured.map_err(|error| match error {
            Error::Interrupted => error,
            other => {
                let cause = other.to_string();
                BaselineError::Unmeasurable { name, cause }.into()
            }
        })?;
        kept.keep(commit, digest, &run)?;
        baseline.run = Some(run);
        Ok(())
    }

    /// A digest of all, besides the commit, that decides what a run counts.
    fn digest(&self, manifest: &Path) -> Result<Digest> {
        let compiler = match &self.today.compiler {
            Some(description) => description.clone(),
            None => compiler::description(&CargoConfig::load(self.cargo)?)?,
        };
        let cargo = CargoOptions {
            manifest_path: Some(manifest.to_owned()),
            target_dir: None,
            general: Vec::new(),
            building: Vec::new(),
            ..self.cargo.clone()
        };
        let tests = match self.tests {
            Tests::Ours(tests) => {
                let mut harness = serde_json::to_value(&tests.harness).unwrap_or_default();
                if let Some(keys) = harness.as_object_mut() {
                    keys.remove("reporter");
                }
                format!("{harness} {:?}", tests.args)
            }
            Tests::Nextest(args) => format!("nextest {args:?}"),
        };
        let variables = BUILD_VARIABLES.map(std::env::var_os);
        let configured = self.cargo.config_values();
        let release = env!("CARGO_PKG_VERSION");
        let dependencies = &self.today.measured_dependencies;
        let options = &self.options;
        Ok(Digest::of(format!(
            "{release} {compiler} {cargo:?} {configured:?} {variables:?} \
             {dependencies:?} {tests} {options:?}"
        )))
    }

    fn measure_in(&self, folder: &Path, commit: &str, manifest: &Path) -> Result<Run> {
        let copy = revision_copy::make(self.today, commit, &folder.join("files"))?;
        let manifest = copy.join(manifest);
        if !manifest.exists() {
            // The change adds the package.
            return Ok(Run::default());
        }
        let mut cargo = CargoOptions {
            manifest_path: Some(manifest.clone()),
            target_dir: Some(folder.join("target")),
            ..self.cargo.clone()
        };
        let mut older = load_apart(&cargo, &manifest)?;
        older.lender = Some(self.today.state_dir(Tool::Cov));
        older.compiler.clone_from(&self.today.compiler);
        lend_lock_file(&mut cargo, self.today, &older)?;
        if !drop_what_is_new(&mut cargo, &older) {
            return Ok(Run::default());
        }

        let dependencies = Vec::from_iter(self.today.measured_dependencies.iter().cloned());
        older.measure_dependencies(&dependencies, &cargo)?;

        let mut run = self.run_tests(&older, cargo)?;
        add_line_tests(&mut run, &older);
        let settings = Settings::load(&older).ok();
        run.provenance.setup.exclusion_keys = settings.as_ref().map(exclusion_keys);
        Ok(run)
    }

    fn run_tests(&self, older: &Workspace, cargo: CargoOptions) -> Result<Run> {
        let host = WithoutNotes(self.host);
        let measured = match self.tests {
            Tests::Ours(tests) => {
                let tests = TestOptions {
                    cargo,
                    ..tests.clone()
                };
                CoverageRunner::open(older, &host)?.test(&tests, &self.options, &mut Silent)
            }
            Tests::Nextest(args) => {
                let runner = CoverageRunner::open(older, &host)?;
                runner.nextest_with_stdout(&cargo, args, Stdio::null(), &self.options)
            }
        };
        CoverageRunner::open(older, &host)?.remove_scratch()?;
        self.host.check_cancelled()?;
        Ok(measured?.run)
    }
}

/// Loads the copy's workspace. Cargo must not take it for a stray part of today's, which is above it.
fn load_apart(cargo: &CargoOptions, manifest: &Path) -> Result<Workspace> {
    let error = match Workspace::load(cargo) {
        Ok(workspace) => return Ok(workspace),
        Err(error) => error,
    };
    let text = files::read_text(manifest, limits::SOURCE_LIMIT)?;
    files::write_file(manifest, format!("{text}\n[workspace]\n").as_bytes())?;
    Workspace::load(cargo).map_err(|_| error)
}
