//! The harness check that starts each test process under a [`CallPolicy`].

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use regex::Regex;

use super::normalizer::Normalizer;
use super::policy::{CallPolicy, TestPaths};
use super::recorder::EffectRecorder;
use super::rules::Rules;
use crate::harness::{Check, Launch, Outcome, Probe, Subject};
use crate::system::os::{Interest, real_path};
use crate::system::{Result, Scratch, paths};

/// What to refuse and what to record.
pub(crate) struct GuardConfig {
    pub(crate) rules: Rules,
    pub(crate) records_effects: bool,
    /// The user's patterns for text to hide in the recorded effects.
    pub(crate) redactions: Vec<Regex>,
    pub(crate) workspace_root: PathBuf,
    /// The folders that cargo builds in.
    pub(crate) build_folders: Vec<PathBuf>,
}

/// Refuses the calls that the rules do not allow, and records the effects of each test.
///
/// It must be the last check, because it allows the files that the others have the process write.
pub(crate) struct Guard<'a> {
    workspace_root: PathBuf,
    scratch: &'a Scratch,
    rules: Arc<Rules>,
    /// This is present only if effects are recorded.
    normalizer: Option<Normalizer>,
}

impl<'a> Guard<'a> {
    /// Returns `None` if there is nothing to refuse and nothing to record.
    pub(crate) fn new(config: GuardConfig, scratch: &'a Scratch) -> Option<Self> {
        if !config.rules.refuse_anything() && !config.records_effects {
            return None;
        }
        let normalizer = config.records_effects.then(|| {
            let root = real_path(&config.workspace_root, None);
            Normalizer::new(&root, &real_paths(&config.build_folders), config.redactions)
        });
        Some(Self {
            workspace_root: config.workspace_root,
            scratch,
            rules: Arc::new(config.rules),
            normalizer,
        })
    }

    /// Whether any call can be refused. If not, the guard only records.
    pub(crate) fn refuses_anything(&self) -> bool {
        self.rules.refuse_anything()
    }

    /// Returns the temporary folder of the process, and gives it a shared one if it has none.
    fn ensure_tmpdir(&self, launch: &mut Launch) -> Result<PathBuf> {
        if let Some(tmpdir) = &launch.tmpdir {
            return Ok(tmpdir.clone());
        }
        let shared = self.scratch.work("shared-tmpdir")?;
        launch.command.env("TMPDIR", &shared);
        Ok(shared)
    }
}

fn real_paths(paths: &[PathBuf]) -> Vec<PathBuf> {
    paths.iter().map(|path| real_path(path, None)).collect()
}

impl Check for Guard<'_> {
    fn prepare<'a>(
        &'a self,
        subject: Subject<'a>,
        launch: &mut Launch,
    ) -> Result<Box<dyn Probe + 'a>> {
        // Effects belong to one test, so they are recorded only if the process runs no other.
        let normalizer = match subject.alone {
            Some(_) => self.normalizer.as_ref(),
            None => None,
        };
        if normalizer.is_none() && !self.refuses_anything() {
            return Ok(Box::new(()));
        }
        // Without this variable, insta would start cargo to find the workspace.
        launch.set_default_env("INSTA_WORKSPACE_ROOT", &self.workspace_root);
        let tmpdir = self.ensure_tmpdir(launch)?;
        let executable = subject.suite.executable.as_deref();
        let test_paths = TestPaths {
            tmpdir: real_path(&tmpdir, None),
            written_for_us: real_paths(&launch.our_paths),
            source_roots: vec![
                real_path(&self.workspace_root, None),
                real_path(&subject.suite.folder, None),
            ],
            binary: executable.map(|path| real_path(path, None)),
        };

        let recorder = normalizer.is_some().then(EffectRecorder::default);
        let interest = match recorder {
            Some(_) => Interest::EVERYTHING,
            None => self.rules.interest(),
        };
        let policy = CallPolicy::new(self.rules.clone(), test_paths, recorder);
        let policy = Arc::new(Mutex::new(policy));
        launch.observers.calls = Some((interest, policy.clone()));
        Ok(Box::new(GuardProbe {
            policy,
            normalizer,
            tmpdir,
            binary_name: executable.map_or("", paths::file_name),
        }))
    }
}

/// Adds what the policy saw to the outcome of one process.
struct GuardProbe<'a> {
    policy: Arc<Mutex<CallPolicy>>,
    normalizer: Option<&'a Normalizer>,
    tmpdir: PathBuf,
    binary_name: &'a str,
}

impl Probe for GuardProbe<'_> {
    fn amend(&mut self, outcome: &mut Outcome) {
        let findings = self
            .policy
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .take_findings();
        for violation in findings.violations {
            outcome.violate(violation);
        }
        outcome.effects = match (findings.recorder, self.normalizer) {
            (Some(recorder), Some(normalizer)) => {
                Some(recorder.into_lines(normalizer, &self.tmpdir, self.binary_name))
            }
            _ => None,
        };
    }
}
