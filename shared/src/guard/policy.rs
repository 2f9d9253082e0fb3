//! Receiving the calls of one test process: each is exempt, refused, or allowed and recorded.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::recorder::EffectRecorder;
use super::refusal::Permissions;
use super::rules::{Rules, is_user_database};
use crate::harness::{Status, Violation};
use crate::system::os::{Address, Call, FileChange, Observer, Transport, real_path};
use crate::system::text::one_line;
use crate::workspace::is_pending_snapshot;

/// How many refused calls the report of one test names.
const MAX_VIOLATIONS: usize = 20;
/// Writing to these devices changes nothing that lasts.
const HARMLESS_DEVICES: [&str; 8] = [
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/tty",
    "/dev/ptmx",
    "/dev/pts",
    "/dev/random",
    "/dev/urandom",
];

/// The real paths that belong to one test process.
pub(super) struct TestPaths {
    pub(super) tmpdir: PathBuf,
    /// The files and folders that the process writes for us, such as its coverage profile.
    pub(super) written_for_us: Vec<PathBuf>,
    /// The folders of the workspace and of the test's package, which may lie outside it.
    pub(super) source_roots: Vec<PathBuf>,
    /// The test binary, if we know it.
    pub(super) binary: Option<PathBuf>,
}

/// What a policy has seen of a process.
#[derive(Default)]
pub(super) struct Findings {
    pub(super) violations: Vec<Violation>,
    /// This is present only if effects are recorded.
    pub(super) recorder: Option<EffectRecorder>,
}

/// Decides about the calls of one test process and its descendants.
pub(super) struct CallPolicy {
    rules: Arc<Rules>,
    paths: TestPaths,
    /// Whether the program that we launch has started. It may be the user's runner.
    first_program_started: bool,
    test_binary_started: bool,
    findings: Findings,
}

impl CallPolicy {
    pub(super) fn new(
        rules: Arc<Rules>,
        paths: TestPaths,
        recorder: Option<EffectRecorder>,
    ) -> Self {
        Self {
            rules,
            paths,
            first_program_started: false,
            test_binary_started: false,
            findings: Findings {
                violations: Vec::new(),
                recorder,
            },
        }
    }

    /// Hands over what has been seen so far. No effects are recorded after this.
    pub(super) fn take_findings(&mut self) -> Findings {
        std::mem::take(&mut self.findings)
    }

    /// Whether a call is neither judged nor recorded, because we or the system cause it, or because
    /// it has no consequence.
    fn is_exempt(&mut self, call: &Call) -> bool {
        match call {
            Call::File(FileChange::CreateFolder, path) => self.is_exempt_folder(path),
            Call::File(_, path) => self.is_exempt_file(path),
            // A search along `PATH` tries each folder, whether or not the program is there.
            Call::Run { program, .. } if !program.is_file() => true,
            Call::Run { program, .. } => self.note_launch(program),
            // The C library connects to port 0 to find which addresses of a name have a route.
            // It sends nothing.
            Call::Connect {
                transport: Transport::Datagrams,
                to: Address::Ip(address),
                ..
            } => address.port() == 0,
            Call::Connect { to, .. } | Call::Datagram(to) => is_exempt_socket(to),
            Call::Rename { .. } | Call::HardLink { .. } => false,
        }
    }

    /// Notes that a program starts, and returns whether that is a part of launching the test.
    fn note_launch(&mut self, program: &Path) -> bool {
        let is_first_program = !self.first_program_started;
        self.first_program_started = true;
        if !self.test_binary_started
            && let Some(binary) = &self.paths.binary
            && *binary == real_path(program, None)
        {
            self.test_binary_started = true;
            return true;
        }
        is_first_program
    }

    fn is_exempt_folder(&self, folder: &Path) -> bool {
        let TestPaths {
            tmpdir,
            written_for_us,
            ..
        } = &self.paths;
        let leads_to_our_paths = tmpdir.starts_with(folder)
            || written_for_us.iter().any(|path| path.starts_with(folder));
        leads_to_our_paths
            || self.is_snapshot_folder(folder)
            || (self.is_exempt_file(folder) && !is_pending_snapshot(folder))
    }

    /// Whether insta may need this folder. It keeps snapshots beside the file of the assertion.
    fn is_snapshot_folder(&self, folder: &Path) -> bool {
        let roots = &self.paths.source_roots;
        folder.ends_with("snapshots")
            && roots.iter().any(|root| folder.starts_with(root))
            && folder.parent().is_some_and(holds_rust_source)
    }

    fn is_exempt_file(&self, path: &Path) -> bool {
        let written_for_us = &self.paths.written_for_us;
        is_process_state(path)
            || is_pending_snapshot(path)
            || HARMLESS_DEVICES
                .iter()
                .any(|device| path.starts_with(device))
            || written_for_us.iter().any(|ours| path.starts_with(ours))
    }

    fn add_violation(&mut self, status: Status, reason: &str) {
        let violations = &mut self.findings.violations;
        let reason = one_line(reason).into_owned();
        let is_new = violations.iter().all(|seen| seen.reason != reason);
        if is_new && violations.len() < MAX_VIOLATIONS {
            violations.push(Violation { status, reason });
        }
    }
}

fn holds_rust_source(folder: &Path) -> bool {
    let Ok(entries) = folder.read_dir() else {
        return false;
    };
    let mut paths = entries.flatten().map(|entry| entry.path());
    paths.any(|path| path.extension().is_some_and(|extension| extension == "rs"))
}

/// Whether the path is a part of a process: a pipe, the name of a thread, or a file in its memory.
fn is_process_state(path: &Path) -> bool {
    let path = path.to_string_lossy();
    match path.strip_prefix("/proc/") {
        Some(rest) => rest.starts_with(|c: char| c.is_ascii_digit()),
        None => path.starts_with("/memfd:"),
    }
}

/// Whether the address is a Unix socket that is missing, or one that the C library asks about users.
fn is_exempt_socket(to: &Address) -> bool {
    let Address::Unix(path) = to else {
        return false;
    };
    let is_missing = path.has_root() && !path.exists();
    is_missing || is_user_database(path)
}

impl Observer for CallPolicy {
    fn allows(&mut self, call: Call, process: u32) -> bool {
        if let Some(recorder) = &mut self.findings.recorder {
            recorder.note_process(process);
        }
        if self.is_exempt(&call) {
            if let Some(recorder) = &mut self.findings.recorder
                && let Call::File(_, path) = call
            {
                recorder.note_exempt_write(path);
            }
            return true;
        }
        let permissions = Permissions {
            rules: &self.rules,
            tmpdir: &self.paths.tmpdir,
        };
        if let Err(refusal) = permissions.check(&call) {
            self.add_violation(Status::Blocked, &refusal.to_string());
            return false;
        }
        if let Some(recorder) = &mut self.findings.recorder {
            recorder.record_call(call);
        }
        true
    }

    fn listens(&self, socket: Option<u64>) -> bool {
        let Some(recorder) = &self.findings.recorder else {
            return false;
        };
        match socket {
            Some(socket) => recorder.wants_bytes_of(socket),
            None => recorder.has_connections(),
        }
    }

    fn sent(&mut self, socket: u64, bytes: &[u8]) {
        if let Some(recorder) = &mut self.findings.recorder {
            recorder.record_sent(socket, bytes);
        }
    }

    fn sent_unseen(&mut self, socket: u64) {
        if let Some(recorder) = &mut self.findings.recorder {
            recorder.record_unseen(socket);
        }
    }

    fn lost_sight(&mut self, cause: &io::Error) {
        let reason = format!("a call was refused because it could not be read: {cause}");
        self.add_violation(Status::Error, &reason);
    }
}

#[cfg(all(test, unix))]
mod tests {
    use tempfile::NamedTempFile;

    use super::*;
    use crate::guard::net_rule::NetRule;
    use crate::guard::normalizer::Normalizer;

    const PROCESS: u32 = 4321;

    /// A policy that records, and whose rules allow nothing. Its calls are judged, and never made.
    fn strict_policy() -> CallPolicy {
        let rules = Rules::new(vec![NetRule::Nothing], &["none".into()], &["none".into()]);
        let paths = TestPaths {
            tmpdir: "/scratch/7".into(),
            written_for_us: vec!["/build/profiles".into()],
            source_roots: vec!["/app".into()],
            binary: None,
        };
        CallPolicy::new(Arc::new(rules), paths, Some(EffectRecorder::default()))
    }

    fn create(path: &str) -> Call {
        Call::File(FileChange::Create, path.into())
    }

    fn run(program: &Path) -> Call {
        Call::Run {
            program: program.to_owned(),
            args: Vec::new(),
        }
    }

    fn recorded_lines(policy: &mut CallPolicy) -> Vec<String> {
        let normalizer = Normalizer::new(Path::new("/app"), &[], Vec::new());
        let recorder = policy.take_findings().recorder.unwrap();
        recorder.into_lines(&normalizer, Path::new("/scratch/7"), "")
    }

    #[track_caller]
    fn check_exempt(call: Call) {
        let mut policy = strict_policy();
        assert!(policy.allows(call, PROCESS));
        assert!(recorded_lines(&mut policy).is_empty());
    }

    #[test]
    fn only_allowed_calls_are_recorded() {
        let mut policy = strict_policy();
        assert!(policy.allows(create("/scratch/7/a"), PROCESS));
        assert!(!policy.allows(create("/app/b"), PROCESS));
        assert_eq!(recorded_lines(&mut policy), ["create $TMPDIR/a"]);
    }

    #[test]
    fn writes_that_leave_nothing_behind_are_exempt() {
        check_exempt(create("/dev/null"));
        check_exempt(create("/proc/4321/comm"));
        check_exempt(create("/memfd:buffer"));
    }

    #[test]
    fn writes_for_us_and_for_insta_are_exempt() {
        check_exempt(create("/build/profiles/1.profraw"));
        check_exempt(create("/app/snapshots/a.snap.new"));
        for folder in ["/build", "/scratch"] {
            check_exempt(Call::File(FileChange::CreateFolder, folder.into()));
        }
    }

    #[test]
    fn a_snapshots_folder_is_exempt_only_beside_the_projects_source() {
        let top = tempfile::tempdir().unwrap();
        for folder in ["app/src", "other/src"] {
            std::fs::create_dir_all(top.path().join(folder)).unwrap();
            std::fs::write(top.path().join(folder).join("lib.rs"), "").unwrap();
        }
        let mut policy = strict_policy();
        policy.paths.source_roots = vec![top.path().join("app")];
        for (folder, expected) in [
            ("app/src/snapshots", true),
            ("app/snapshots", false),
            ("app/src/a.snap.new", false),
            ("other/src/snapshots", false),
        ] {
            let call = Call::File(FileChange::CreateFolder, top.path().join(folder));
            assert_eq!(policy.allows(call, PROCESS), expected, "{folder}");
        }
    }

    #[test]
    fn a_missing_program_or_socket_is_exempt() {
        let folder = tempfile::tempdir().unwrap();
        let missing = folder.path().join("missing");
        check_exempt(run(&missing));
        check_exempt(Call::Datagram(Address::Unix(missing)));
    }

    #[test]
    fn the_c_librarys_search_for_a_route_is_exempt() {
        check_exempt(Call::Connect {
            socket: 1,
            transport: Transport::Datagrams,
            to: Address::Ip("127.0.0.1:0".parse().unwrap()),
        });
    }

    #[test]
    fn the_runner_and_the_test_binary_may_each_start_once() {
        let runner = NamedTempFile::new().unwrap();
        let binary = NamedTempFile::new().unwrap();
        let mut policy = strict_policy();
        policy.paths.binary = Some(real_path(binary.path(), None));
        assert!(policy.allows(run(runner.path()), PROCESS));
        assert!(policy.allows(run(binary.path()), PROCESS));
        assert!(!policy.allows(run(runner.path()), PROCESS));
        assert!(!policy.allows(run(binary.path()), PROCESS));
    }

    #[test]
    fn a_repeated_refusal_is_reported_once() {
        let mut policy = strict_policy();
        policy.allows(create("/app/a"), PROCESS);
        policy.allows(create("/app/a"), PROCESS);
        let violations = policy.take_findings().violations;
        assert_eq!(violations.len(), 1);
        assert!(matches!(violations[0].status, Status::Blocked));
    }

    #[test]
    fn calls_past_the_limit_are_refused_but_not_reported() {
        let mut policy = strict_policy();
        for number in 0..=MAX_VIOLATIONS {
            assert!(!policy.allows(create(&format!("/app/{number}")), PROCESS));
        }
        assert_eq!(policy.take_findings().violations.len(), MAX_VIOLATIONS);
    }

    #[test]
    fn a_call_that_cannot_be_read_is_an_error() {
        let mut policy = strict_policy();
        policy.lost_sight(&io::ErrorKind::PermissionDenied.into());
        let violations = policy.take_findings().violations;
        assert!(matches!(violations[0].status, Status::Error));
    }
}
