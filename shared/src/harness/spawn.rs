//! Starts one test process, once every check has prepared it.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use super::check::{Launch, Probe, Subject};
use super::context::Harness;
use super::libtest::{self, Decoder, Plan};
use super::listing::Listing;
use super::process::Process;
use crate::build::{Protocol, Suite};
use crate::system::{IoContext, Result, files, os};

/// Gives every process a number of its own, which names its files.
static NEXT_NUMBER: AtomicUsize = AtomicUsize::new(0);

/// The probes that follow one process, one for each check.
pub(super) type Probes<'a> = Vec<Box<dyn Probe + 'a>>;

/// What a process is asked to do.
pub(super) struct Request {
    pub(super) args: Vec<String>,
    pub(super) reading: Reading,
    /// Whether to ask libtest for its log file.
    pub(super) write_log: bool,
}

/// How the output of a process is read.
pub(super) enum Reading {
    /// All of it is plain output.
    Plain,
    /// It is libtest's list in JSON, which the caller reads.
    List,
    /// Tests run, and libtest reports in JSON.
    Json(Plan),
    /// Tests run, and libtest reports in its stable text and its log.
    Text(Plan),
}

impl Reading {
    /// How a run of some of a listing's tests is read.
    pub(super) fn of(listing: &Listing<'_>, plan: Plan) -> Self {
        if listing.dialect.json {
            Self::Json(plan)
        } else {
            Self::Text(plan)
        }
    }
}

/// A process that has started, and what belongs to it.
pub(super) struct Spawned<'a> {
    pub(super) process: Process,
    pub(super) probes: Probes<'a>,
    /// The temporary folder of a test that runs alone.
    pub(super) tmpdir: Option<PathBuf>,
    /// Where the output may be kept.
    pub(super) output_path: PathBuf,
}

/// Starts the binary of `subject`.
pub(super) fn spawn<'a>(
    harness: &'a Harness<'_>,
    subject: Subject<'a>,
    request: Request,
) -> Result<Spawned<'a>> {
    let number = NEXT_NUMBER.fetch_add(1, Ordering::Relaxed);
    let mut launch = Launch {
        command: base_command(subject.suite),
        number,
        tmpdir: None,
        our_paths: Vec::new(),
        observers: os::Observers::default(),
    };

    if matches!(request.reading, Reading::List | Reading::Json(_)) {
        libtest::unlock_json(subject.suite, &mut launch.command);
    }

    let mut log = None;
    if request.write_log {
        let path = harness.scratch.quick("logs")?.join(number.to_string());
        launch.our_paths.push(path.clone());
        log = Some(path);
    }
    for arg in arguments(&request, log.as_deref()) {
        if subject.suite.protocol == Protocol::Rustdoc {
            launch.command.arg("--test-args");
        }
        launch.command.arg(arg);
    }

    if subject.alone.is_some() {
        let tmpdir = harness.scratch.evidence().join(number.to_string());
        files::create_folder(&tmpdir)?;
        for variable in os::TEMPORARY_VARIABLES {
            launch.command.env(variable, &tmpdir);
        }
        launch.tmpdir = Some(tmpdir);
    }

    let mut probes = Vec::new();
    for check in harness.checks {
        probes.push(check.prepare(subject, &mut launch)?);
    }

    let tmpdir = launch.tmpdir.take();
    let decoder = match request.reading {
        Reading::Plain | Reading::List => None,
        Reading::Json(plan) => Some(Decoder::json(log, &plan)),
        Reading::Text(plan) => log.map(|log| Decoder::text(log, plan)),
    };
    let process = start(launch, decoder).during("start", &subject.suite.command[0])?;
    Ok(Spawned {
        process,
        probes,
        tmpdir,
        output_path: harness.scratch.evidence().join(format!("{number}.output")),
    })
}

/// The command as cargo would run it.
fn base_command(suite: &Suite) -> Command {
    let mut command = Command::new(&suite.command[0]);
    command.args(&suite.command[1..]).current_dir(&suite.folder);
    for (name, value) in &suite.env {
        command.env(name, value);
    }
    command
}

/// Our own flags for libtest, and then the requested arguments.
fn arguments(request: &Request, log: Option<&Path>) -> Vec<String> {
    let mut args = Vec::new();
    if matches!(request.reading, Reading::Json(_)) {
        args.extend(libtest::JSON_FLAGS.map(str::to_owned));
        args.push("--report-time".to_owned());
    }
    if let Some(log) = log {
        args.push(format!("--logfile={}", log.display()));
    }
    args.extend_from_slice(&request.args);
    args
}

fn start(launch: Launch, decoder: Option<Decoder>) -> io::Result<Process> {
    // One pipe for both streams keeps them in order.
    let (reader, writer) = io::pipe()?;
    let mut command = launch.command;
    command
        .stdin(Stdio::null())
        .stdout(writer.try_clone()?)
        .stderr(writer);
    os::lead_own_group(&mut command);
    let started = Instant::now();
    let child = if launch.observers.is_empty() {
        os::spawn_leader(command)?
    } else {
        os::spawn_observed(command, launch.observers)?
    };
    Ok(Process::new(child, reader, decoder, started))
}
