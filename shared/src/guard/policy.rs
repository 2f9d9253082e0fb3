//! Judging the calls of one test.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::effects::Effects;
use super::rules::is_user_database;
use super::{Rules, real};
use crate::harness::{Status, Violation};
use crate::system::os::{Address, Call, FileChange, Observer, Transport};
use crate::system::paths;
use crate::system::text::{one_line, shell_word};
use crate::workspace::is_pending_snapshot;

/// How many refused calls a test's report names.
const REFUSALS: usize = 20;
/// Writing to these changes nothing that lasts.
const DEVICES: [&str; 8] = [
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/tty",
    "/dev/ptmx",
    "/dev/pts",
    "/dev/random",
    "/dev/urandom",
];

pub(super) struct CallPolicy {
    rules: Arc<Rules>,
    tmpdir: PathBuf,
    /// What the process writes for us.
    ours: Vec<PathBuf>,
    /// Whether the program that we started, which may be the user's runner, has begun.
    has_begun: bool,
    /// The test binary, until it has begun.
    awaited: Option<PathBuf>,
    violations: Vec<Violation>,
    effects: Option<Effects>,
}

impl CallPolicy {
    pub(super) fn new(
        rules: Arc<Rules>,
        tmpdir: PathBuf,
        ours: Vec<PathBuf>,
        test_binary: Option<PathBuf>,
        records: bool,
    ) -> Self {
        let effects = records.then(Effects::default);
        Self {
            rules,
            tmpdir,
            ours,
            has_begun: false,
            awaited: test_binary,
            violations: Vec::new(),
            effects,
        }
    }

    pub(super) fn finish(&mut self) -> (Vec<Violation>, Option<Effects>) {
        (std::mem::take(&mut self.violations), self.effects.take())
    }

    /// Whether a call is our doing, the system's, or of no consequence, so that it is neither judged nor recorded.
    fn passes_over(&mut self, call: &Call) -> bool {
        match call {
            Call::File(FileChange::CreateFolder, path) => {
                let leads_to_ours = self
                    .ours
                    .iter()
                    .chain([&self.tmpdir])
                    .any(|ours| ours.starts_with(path));
                leads_to_ours || path.ends_with("snapshots") || self.is_not_its_own(path)
            }
            Call::File(_, path) => self.is_not_its_own(path),
            // A search along `PATH` tries each folder.
            Call::Run { program, .. } if !program.is_file() => true,
            Call::Run { program, .. } => {
                let is_test = self
                    .awaited
                    .take_if(|awaited| *awaited == real(program))
                    .is_some();
                !std::mem::replace(&mut self.has_begun, true) || is_test
            }
            // This is how the C library finds which of a name's addresses has a route. Nothing is sent.
            Call::Connect {
                transport: Transport::Datagrams,
                to: Address::Ip(address),
                ..
            } => address.port() == 0,
            Call::Connect {
                to: Address::Unix(path),
                ..
            }
            | Call::Datagram(Address::Unix(path)) => {
                path.has_root() && !path.exists() || is_user_database(path)
            }
            _ => false,
        }
    }

    fn is_not_its_own(&self, path: &Path) -> bool {
        let text = path.to_string_lossy();
        // A process's own pipes, the names of its threads, and files that are only in its memory.
        let is_of_process = text
            .strip_prefix("/proc/")
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        is_of_process
            || text.starts_with("/memfd:")
            || is_pending_snapshot(path)
            || DEVICES.iter().any(|device| path.starts_with(device))
            || self.ours.iter().any(|ours| path.starts_with(ours))
    }

    /// What is said of a call that is not allowed.
    fn refusal(&self, call: &Call) -> Option<String> {
        let told = |what: String, flag: &str, rule: &str| {
            format!(
                "{what} was refused; {flag} {} would allow it",
                shell_word(rule)
            )
        };
        let write = |verb: &str, path: &Path| {
            let is_allowed = path.starts_with(&self.tmpdir) || self.rules.allow_write(path);
            (!is_allowed).then(|| {
                told(
                    format!("{verb} {}", path.display()),
                    "--allow-write",
                    &path.to_string_lossy(),
                )
            })
        };
        let exists = |path: &Path| path.symlink_metadata().is_ok();
        match call {
            // These fail by themselves, and a test may count on how.
            Call::File(FileChange::CreateNew | FileChange::CreateFolder, path) if exists(path) => {
                None
            }
            Call::File(FileChange::Change | FileChange::Remove, path)
            | Call::Rename { from: path, .. }
                if !exists(path) =>
            {
                None
            }
            Call::File(FileChange::Remove, path) => write("removing", path),
            Call::File(_, path) => write("writing", path),
            Call::Rename { from, to } => {
                write("renaming", from).or_else(|| write("renaming to", to))
            }
            Call::HardLink { original, name } => {
                write("writing", name).or_else(|| write("a hard link to", original))
            }
            Call::Run { program, .. } => (!self.rules.allow_run(program)).then(|| {
                told(
                    format!("running {}", program.display()),
                    "--allow-run",
                    paths::file_name(program),
                )
            }),
            Call::Connect { to, .. } | Call::Datagram(to) => {
                let is_own = matches!(to, Address::Unix(path) if path.starts_with(&self.tmpdir));
                let verb = if matches!(call, Call::Datagram(_)) {
                    "sending to"
                } else {
                    "connecting to"
                };
                (!is_own && !self.rules.allow_net(to)).then(|| match to {
                    Address::Other(_) => format!(
                        "{verb} {to} was refused; no rule of --allow-net allows that family"
                    ),
                    _ => told(format!("{verb} {to}"), "--allow-net", &to.to_string()),
                })
            }
        }
    }

    fn note(&mut self, status: Status, reason: &str) {
        let reason = one_line(reason).into_owned();
        if self.violations.len() < REFUSALS
            && self.violations.iter().all(|seen| seen.reason != reason)
        {
            self.violations.push(Violation { status, reason });
        }
    }
}

impl Observer for CallPolicy {
    fn allows(&mut self, call: Call, process: u32) -> bool {
        self.effects
            .iter_mut()
            .for_each(|effects| effects.saw_process(process));
        if self.passes_over(&call) {
            if let (Some(effects), Call::File(_, path)) = (&mut self.effects, call) {
                effects.saw_pending(path);
            }
            return true;
        }
        if let Some(refusal) = self.refusal(&call) {
            self.note(Status::Blocked, &refusal);
            return false;
        }
        self.effects
            .iter_mut()
            .for_each(|effects| effects.add(call.clone()));
        true
    }

    fn listens(&self, socket: Option<u64>) -> bool {
        self.effects
            .as_ref()
            .is_some_and(|effects| effects.listens(socket))
    }

    fn sent(&mut self, socket: u64, bytes: &[u8]) {
        self.effects
            .iter_mut()
            .for_each(|effects| effects.sent(socket, bytes));
    }

    fn lost_sight(&mut self, cause: &std::io::Error) {
        self.note(
            Status::Error,
            &format!("a call was refused because it could not be read: {cause}"),
        );
    }
}
