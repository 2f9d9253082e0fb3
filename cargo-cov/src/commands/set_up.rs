//! `cargo cov set-up` measures a project, and writes floors at today's figures and a CI job.

use std::path::Path;

use anyhow::{Result, bail};
use covsnap::coverage::{Caps, Floors, Report, ReportOptions, Settings};
use covsnap::emit::{Table, View};
use covsnap::{
    CoverageRunner, Host, MeasureDefaults, MeasureOptions, Measured, RootManifest, TestOptions,
    Workspace, write_file,
};
use covsnap_cli::{CommonArgs, Console, Exit, Tool, open_reporters};

use crate::ci_job::{CiJob, Placement, Service};
use crate::reporting::LOG_WIDTH;

const ALL_FEATURES: &str = "--all-features";

/// The arguments of `cargo cov set-up`.
#[derive(clap::Args)]
pub(super) struct SetUp {
    /// Write a workflow for GitHub Actions [default: if the repository is on GitHub]
    #[arg(long, conflicts_with = "gitlab")]
    github: bool,
    /// Write a job for GitLab [default: if the repository is on GitLab]
    #[arg(long)]
    gitlab: bool,
    /// Measure the default features and these, not all
    #[arg(short = 'F', long, value_name = "FEATURES")]
    features: Vec<String>,
    /// Measure the default features, not all
    #[arg(long)]
    default_features: bool,
    #[command(flatten)]
    common: CommonArgs,
}

impl SetUp {
    pub(super) fn run(&self, console: &Console) -> Result<Exit> {
        let mut tests = TestOptions::default();
        tests.cargo = self.common.options();
        tests.cargo.workspace = true;
        let workspace = Workspace::load_to_build(&tests.cargo)?;
        tests.harness = tests.harness.with_profile(&workspace, Tool::Cov.name())?;
        let manifest = RootManifest::of(&workspace);
        let defaults = MeasureDefaults::load(&workspace)?;

        let only_features = self.only_features();
        if !manifest.chooses_features()? {
            tests.cargo.features = feature_flags(only_features.as_deref());
        } else if only_features.is_some() {
            bail!(
                "{} already says which features to measure\n  help: change it there, and leave the flag out",
                manifest.path().display()
            );
        }
        defaults.choose_features(&mut tests.cargo, &workspace);

        let measured = measure(&workspace, &tests, &defaults, console)?;
        let settings = Settings::load(&workspace)?;
        let options = ReportOptions::default();
        let report = Report::new(&measured.run, &workspace, &settings, &options, console)?;
        report.say_remarks(&workspace, &settings, console);
        print_table(&report, console)?;
        let tests_exit = Exit::after_tests(measured.verdict, console);
        if tests_exit != Exit::Success {
            console.note("nothing was written, because the tests did not pass");
            return Ok(tests_exit);
        }

        match manifest.add_floors(&report, only_features.as_deref())? {
            Some(added) => show("Added to", manifest.path(), &added, console)?,
            None => console.note(
                "Cargo.toml has floors already, so it was left alone; `cargo cov --ratchet` raises them",
            ),
        }
        self.write_job(&workspace, &manifest, &tests.cargo.features, console)?;

        // The gates that were there before would fail the new job too.
        let mut exit = Exit::Success;
        for failure in report.failed_gates(Floors::default(), Caps::default(), &settings, console) {
            console.error(&failure.to_string());
            exit = Exit::Unmet;
        }
        Ok(exit)
    }

    /// Returns the features to add to the default ones, or `None` for all features.
    fn only_features(&self) -> Option<Vec<String>> {
        if self.features.is_empty() && !self.default_features {
            return None;
        }
        let names = self.features.iter().flat_map(|list| list.split([' ', ',']));
        let names = names.filter(|name| !name.is_empty());
        Some(names.map(str::to_owned).collect())
    }

    fn service(&self, repository: &Path) -> Option<Service> {
        if self.github {
            Some(Service::GitHub)
        } else if self.gitlab {
            Some(Service::GitLab)
        } else {
            Service::used_by(repository)
        }
    }

    fn write_job(
        &self,
        workspace: &Workspace,
        manifest: &RootManifest,
        feature_flags: &[String],
        console: &Console,
    ) -> Result<()> {
        let repository = workspace.repository();
        let Some(service) = self.service(repository) else {
            console.note("for a CI job, run this again with --github or --gitlab");
            return Ok(());
        };
        let job = CiJob::new(service, repository, manifest.path(), feature_flags);
        let (path, advice) = match service.place_in(repository) {
            Placement::New { path, advice } => (path, advice),
            Placement::Taken(path) => {
                let path = path.display();
                console.note(&format!("{path} is there already, so no job was written"));
                return Ok(());
            }
        };
        let text = job.text();
        write_file(&path, text.as_bytes())?;
        show("Wrote", &path, &text, console)?;
        for step in advice.into_iter().chain(job.steps_left()) {
            console.note(step);
        }
        Ok(())
    }
}

fn feature_flags(only: Option<&[String]>) -> Vec<String> {
    match only {
        None => vec![ALL_FEATURES.to_owned()],
        Some(names) => {
            let flags = names.iter().map(|name| format!("--features={name}"));
            flags.collect()
        }
    }
}

fn measure(
    workspace: &Workspace,
    tests: &TestOptions,
    defaults: &MeasureDefaults,
    console: &Console,
) -> Result<Measured> {
    let mut options = MeasureOptions::default();
    options.branches = defaults.branches();
    options.doctests = defaults.doctests(tests);
    let runner = CoverageRunner::open(workspace, console)?;
    let mut reporters = open_reporters(&tests.harness, console)?;
    let result = runner.test(tests, &options, &mut reporters);
    if matches!(result, Err(covsnap::Error::Build)) && tests.cargo.features == [ALL_FEATURES] {
        console.note(
            "if the features do not build together, pass --features LIST or --default-features",
        );
    }
    Ok(result?)
}

fn print_table(report: &Report<'_>, console: &Console) -> Result<()> {
    let width = console.stdout_width().unwrap_or(LOG_WIDTH);
    let mut table = Vec::new();
    Table { width }.write_views(report, &[View::Files], &mut table)?;
    Ok(console.print(&String::from_utf8(table)?)?)
}

/// Prints what was written to a file, indented below its name.
fn show(verb: &str, path: &Path, text: &str, console: &Console) -> Result<()> {
    let path = covsnap::text::one_line(&path.to_string_lossy()).into_owned();
    let mut shown = format!("\n{verb} {path}:\n\n");
    for line in text.lines() {
        shown += format!("    {line}").trim_end();
        shown += "\n";
    }
    Ok(console.print(&shown)?)
}
