use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// Gives the folder of the release build of our two programs.
pub(crate) fn build_programs() -> PathBuf {
    let mut build = Command::new(env!("CARGO"));
    assert!(
        build
            .args([
                "build",
                "--release",
                "-p",
                "covsnap-cov",
                "-p",
                "covsnap-snap"
            ])
            .status()
            .unwrap()
            .success()
    );
    Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("release")
}

pub(crate) fn is_installed(subcommand: &str) -> bool {
    Command::new("cargo")
        .args([subcommand, "--version"])
        .output()
        .is_ok_and(|output| output.status.success())
}

pub(crate) struct Bench {
    pub(crate) folder: PathBuf,
    pub(crate) programs: PathBuf,
}

impl Bench {
    /// Gives the time, and the peak memory in KiB of the command's own process, without its children.
    pub(crate) fn prepare(&self, line: &str, exit_code: i32) -> (Duration, u64) {
        let mut words = line.split(' ');
        let program = words.next().unwrap();
        let mut command = Command::new(
            Some(self.programs.join(program))
                .filter(|ours| ours.exists())
                .unwrap_or(program.into()),
        );
        command
            .args(words)
            .current_dir(&self.folder)
            .env_remove("CI")
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let (began, has_ended) = (Instant::now(), AtomicBool::new(false));
        let mut child = command.spawn().unwrap();
        let status_path = format!("/proc/{}/status", child.id());
        std::thread::scope(|scope| {
            let sampler = scope.spawn(|| {
                let mut peak = 0;
                while !has_ended.load(Ordering::Relaxed) {
                    let status = std::fs::read_to_string(&status_path).unwrap_or_default();
                    let figure = status.lines().find_map(|line| {
                        line.strip_prefix("VmHWM:")?
                            .split_whitespace()
                            .next()?
                            .parse()
                            .ok()
                    });
                    peak = figure.unwrap_or(peak);
                    std::thread::sleep(Duration::from_millis(5));
                }
                peak
            });
            let (status, time) = (child.wait().unwrap(), began.elapsed());
            has_ended.store(true, Ordering::Relaxed);
            assert_eq!(status.code(), Some(exit_code), "{line}");
            (time, sampler.join().unwrap())
        })
    }

    pub(crate) fn once(&self, line: &str) {
        show(line, self.prepare(line, 0));
    }

    pub(crate) fn median(&self, line: &str) {
        let mut figures = [(); 3].map(|()| self.prepare(line, 0));
        figures.sort();
        show(line, figures[1]);
    }
}

fn show(line: &str, (time, peak): (Duration, u64)) {
    println!(
        "{:>9.3} s {:>6} MiB  {line}",
        time.as_secs_f64(),
        peak >> 10
    );
}
