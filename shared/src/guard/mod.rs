//! What a test writes, runs and sends: recorded for `--effects`, and refused where a guard does not allow it.
//!
//! `os` stops the test at each such call and describes it. Everything that is decided about a call is decided here.

mod call;
mod effects;
mod http;
mod rules;
mod steady;
#[cfg(test)]
mod tests;
mod warden;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

pub(crate) use call::{Address, Call, FileChange, Observer, Transport, real_path};
pub(crate) use rules::{NetRule, Rules};
use steady::Steady;
use warden::Warden;

use crate::harness::{Check, Launch, Outcome, Probe, Subject};
use crate::session::Session;
use crate::{Result, files, os};

/// It must be the last of the checks, since it lets through what the others have the process write.
pub(crate) struct Guard<'a> {
    session: &'a Session<'a>,
    rules: Arc<Rules>,
    /// `None` unless effects are recorded.
    steady: Option<Steady>,
}

impl<'a> Guard<'a> {
    /// `None` where there is nothing to refuse and nothing to record.
    pub(crate) fn new(session: &'a Session<'a>, options: &crate::HarnessOptions) -> Option<Self> {
        let (rules, workspace) = (options.rules(), session.workspace);
        let builds = session
            .instrumented
            .iter()
            .map(|instrumented| &instrumented.folder);
        let builds: Vec<_> = builds
            .chain([&workspace.build_dir, &workspace.target_dir])
            .map(|path| real(path))
            .collect();
        let steady = options
            .records_effects()
            .then(|| Steady::new(&real(&workspace.root), &builds, options.redactions()));
        (rules.refuse_anything() || steady.is_some()).then(|| Self {
            session,
            rules: Arc::new(rules),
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
        launch.suggest("INSTA_WORKSPACE_ROOT", &self.session.workspace.root);
        let tmpdir = match &launch.tmpdir {
            Some(tmpdir) => tmpdir.clone(),
            None => self
                .session
                .scratch
                .work("shared-tmpdir")
                .inspect(|path| _ = launch.command.env("TMPDIR", path))?,
        };
        let interest = self.rules.interest(steady.is_some());
        let executable = subject.suite.executable.as_deref().map(real);
        let ours = launch.ours.iter().map(|path| real(path)).collect();
        let warden = Warden::new(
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
            .map_or("", files::file_name);
        Ok(Box::new(Guarded {
            warden,
            steady,
            tmpdir,
            own_name,
        }))
    }
}

struct Guarded<'a> {
    warden: Arc<Mutex<Warden>>,
    steady: Option<&'a Steady>,
    tmpdir: PathBuf,
    own_name: &'a str,
}

impl Probe for Guarded<'_> {
    fn judge(&mut self, outcome: &mut Outcome) {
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

/// Which calls a test is stopped at. Each costs it a round trip, so no more are asked for than are needed.
#[derive(Clone, Copy)]
pub(crate) struct Interest {
    pub(crate) files: bool,
    pub(crate) programs: bool,
    pub(crate) addresses: bool,
    /// The bytes that go to sockets.
    pub(crate) data: bool,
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
        &Steady::new(Path::new("/app"), &[], Vec::new()),
        Path::new("/t"),
        "own",
    );
    lines
        .first()
        .filter(|line| line.starts_with("http"))
        .map(drop)
}
