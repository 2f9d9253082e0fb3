//! Measures the time and the memory that a command takes.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{fs, thread};

/// How many runs a median is taken from.
const RUNS: usize = 3;
const SAMPLE_INTERVAL: Duration = Duration::from_millis(5);

/// Builds our two programs for release, and returns their folder.
///
/// A debug build of the benchmark takes the debug programs that `cargo test --workspace` has made.
/// `COVSNAP_BENCH_PROGRAMS` names a folder with other ones, such as those of an earlier release.
pub(crate) fn build_programs() -> PathBuf {
    if let Some(folder) = std::env::var_os("COVSNAP_BENCH_PROGRAMS") {
        return fs::canonicalize(folder).unwrap();
    }
    if cfg!(debug_assertions) {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("debug");
        assert!(
            folder.join("cargo-cov").exists(),
            "run `cargo test --workspace --no-run`, which builds the programs"
        );
        return folder;
    }
    let status = Command::new(env!("CARGO"))
        .args(["build", "--release"])
        .args(["-p", "covsnap-cov", "-p", "covsnap-snap"])
        .status()
        .unwrap();
    assert!(status.success());
    Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("release")
}

/// Tells whether cargo has this subcommand.
pub(crate) fn is_installed(subcommand: &str) -> bool {
    Command::new("cargo")
        .args([subcommand, "--version"])
        .output()
        .is_ok_and(|output| output.status.success())
}

/// What one run of a command took.
pub(crate) struct Cost {
    pub(crate) line: String,
    pub(crate) time: Duration,
    /// The peak memory of the command's own process, without its children.
    peak_kib: u64,
}

impl Cost {
    fn print(&self) {
        let line = &self.line;
        let seconds = self.time.as_secs_f64();
        let peak_mib = self.peak_kib / 1024;
        println!("{seconds:>9.3} s {peak_mib:>6} MiB  {line}");
    }
}

/// A project in which commands are timed.
pub(crate) struct Bench {
    /// The folder of the project.
    pub(crate) folder: PathBuf,
    programs: PathBuf,
}

impl Bench {
    /// `programs` is the folder that [`build_programs`] returned.
    pub(crate) fn new(folder: PathBuf, programs: &Path) -> Self {
        Self {
            folder,
            programs: programs.to_owned(),
        }
    }

    /// Runs a command that must end with this exit code, and prints nothing.
    pub(crate) fn prepare(&self, line: &str, exit_code: i32) {
        self.measure(line, exit_code);
    }

    /// Prints and returns the cost of one run.
    pub(crate) fn once(&self, line: &str) -> Cost {
        let cost = self.measure(line, 0);
        cost.print();
        cost
    }

    /// Prints and returns the cost of the run with the median time.
    pub(crate) fn median(&self, line: &str) -> Cost {
        self.median_after(|| {}, line)
    }

    /// Does the same, and calls `reset` before each run.
    pub(crate) fn median_after(&self, reset: impl Fn(), line: &str) -> Cost {
        let mut costs = Vec::new();
        for _ in 0..RUNS {
            reset();
            costs.push(self.measure(line, 0));
        }
        costs.sort_by_key(|cost| cost.time);
        let cost = costs.swap_remove(RUNS / 2);
        cost.print();
        cost
    }

    fn measure(&self, line: &str, exit_code: i32) -> Cost {
        let mut command = self.command(line);
        let has_ended = AtomicBool::new(false);
        let began = Instant::now();
        let mut child = command.spawn().unwrap();
        let pid = child.id();
        thread::scope(|scope| {
            let sampler = scope.spawn(|| sample_peak_kib(pid, &has_ended));
            let status = child.wait().unwrap();
            let time = began.elapsed();
            has_ended.store(true, Ordering::Relaxed);
            assert_eq!(status.code(), Some(exit_code), "{line}");
            Cost {
                line: line.to_owned(),
                time,
                peak_kib: sampler.join().unwrap(),
            }
        })
    }

    /// Prepares a silent command. Our own programs come from our build, and others from the `PATH`.
    pub(crate) fn command(&self, line: &str) -> Command {
        let mut words = line.split(' ');
        let program = words.next().unwrap();
        let ours = self.programs.join(program);
        let mut command = if ours.exists() {
            Command::new(ours)
        } else {
            Command::new(program)
        };
        command
            .args(words)
            .current_dir(&self.folder)
            .env_remove("CI")
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        command
    }
}

/// Reads the peak memory of a process until it has ended, and returns the last figure.
fn sample_peak_kib(pid: u32, has_ended: &AtomicBool) -> u64 {
    let mut peak = 0;
    while !has_ended.load(Ordering::Relaxed) {
        if let Some(figure) = read_peak_kib(pid) {
            peak = figure;
        }
        thread::sleep(SAMPLE_INTERVAL);
    }
    peak
}

fn read_peak_kib(pid: u32) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let figure = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))?;
    figure.split_whitespace().next()?.parse().ok()
}
