//! What a test writes, runs and sends: recorded for `--effects`, and refused where a guard does not allow it.
//!
//! `os` stops the test at each such call and describes it. Everything that is decided about a call is decided here.

mod effects;
mod http;
mod normalizer;
mod policy;
mod rules;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use normalizer::Normalizer;
use policy::CallPolicy;
pub(crate) use rules::{NetRule, Rules};

use crate::harness::{Check, Launch, Outcome, Probe, Subject};
use crate::system::Scratch;
use crate::system::os::real_path;
#[cfg(any(test, fuzzing))]
use crate::system::os::{Address, Call, Transport};
use crate::system::{Result, os, paths};

/// What to refuse and what to record.
pub(crate) struct GuardConfig {
    pub(crate) rules: Rules,
    pub(crate) records_effects: bool,
    /// What to hide in the recorded effects.
    pub(crate) redactions: Vec<regex::Regex>,
    pub(crate) workspace_root: PathBuf,
    /// The folders that cargo builds in.
    pub(crate) build_folders: Vec<PathBuf>,
}

/// It must be the last of the checks, since it lets through what the others have the process write.
pub(crate) struct Guard<'a> {
    workspace_root: PathBuf,
    scratch: &'a Scratch,
    rules: Arc<Rules>,
    /// `None` unless effects are recorded.
    steady: Option<Normalizer>,
}

impl<'a> Guard<'a> {
    /// `None` where there is nothing to refuse and nothing to record.
    pub(crate) fn new(config: GuardConfig, scratch: &'a Scratch) -> Option<Self> {
        if !config.rules.refuse_anything() && !config.records_effects {
            return None;
        }
        let builds: Vec<_> = config.build_folders.iter().map(|path| real(path)).collect();
        let steady = config
            .records_effects
            .then(|| Normalizer::new(&real(&config.workspace_root), &builds, config.redactions));
        Some(Self {
            workspace_root: config.workspace_root,
            scratch,
            rules: Arc::new(config.rules),
            steady,
        })
    }

    pub(crate) fn refuses_anything(&self) -> bool {
        self.rules.refuse_anything()
    }
}

fn real(path: &Path) -> PathBuf {
    real_path(path, None)
}

impl Check for Guard<'_> {
    fn prepare<'a>(
        &'a self,
        subject: Subject<'a>,
        launch: &mut Launch,
    ) -> Result<Box<dyn Probe + 'a>> {
        let steady = self.steady.as_ref().filter(|_| subject.alone.is_some());
        if steady.is_none() && !self.refuses_anything() {
            return Ok(Box::new(()));
        }
        // Or insta would start cargo to find it.
        launch.suggest("INSTA_WORKSPACE_ROOT", &self.workspace_root);
        let tmpdir = match &launch.tmpdir {
            Some(tmpdir) => tmpdir.clone(),
            None => self
                .scratch
                .work("shared-tmpdir")
                .inspect(|path| _ = launch.command.env("TMPDIR", path))?,
        };
        let interest = self.rules.interest(steady.is_some());
        let executable = subject.suite.executable.as_deref().map(real);
        let ours = launch.ours.iter().map(|path| real(path)).collect();
        let warden = CallPolicy::new(
            self.rules.clone(),
            real(&tmpdir),
            ours,
            executable,
            steady.is_some(),
        );
        let warden = Arc::new(Mutex::new(warden));
        let observer = warden.clone();
        launch.spawn = Box::new(move |command| os::spawn_observed(command, interest, observer));
        let own_name = subject
            .suite
            .executable
            .as_deref()
            .map_or("", paths::file_name);
        Ok(Box::new(Guarded {
            warden,
            steady,
            tmpdir,
            own_name,
        }))
    }
}

struct Guarded<'a> {
    warden: Arc<Mutex<CallPolicy>>,
    steady: Option<&'a Normalizer>,
    tmpdir: PathBuf,
    own_name: &'a str,
}

impl Probe for Guarded<'_> {
    fn amend(&mut self, outcome: &mut Outcome) {
        let (violations, effects) = self
            .warden
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .finish();
        violations
            .into_iter()
            .for_each(|violation| outcome.violate(violation));
        outcome.effects = self
            .steady
            .zip(effects)
            .map(|(steady, effects)| effects.lines(steady, &self.tmpdir, self.own_name));
    }
}

#[cfg(any(test, fuzzing))]
pub(crate) fn fuzz_http(bytes: &[u8]) -> Option<()> {
    let mut effects = effects::Effects::default();
    effects.add(Call::Connect {
        socket: 1,
        transport: Transport::Stream,
        to: Address::Other(0),
    });
    bytes
        .chunks(1 + bytes.len() % 61)
        .for_each(|piece| effects.sent(1, piece));
    let lines = effects.lines(
        &Normalizer::new(Path::new("/app"), &[], Vec::new()),
        Path::new("/t"),
        "own",
    );
    lines
        .first()
        .filter(|line| line.starts_with("http"))
        .map(drop)
}
