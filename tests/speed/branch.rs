//! Times `--since` on a branch that has changed every one of many snapshots.

use std::io::{Read, Write};
use std::process::Stdio;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use crate::generated::write;
use crate::targets::check_time;
use crate::timing::Bench;

const SNAPSHOTS: usize = 10_000;
const SNAPSHOTS_IN_A_MODULE: usize = 100;
const MAX_DIFF_TIME: Duration = Duration::from_secs(1);
const MAX_KEY_TIME: Duration = Duration::from_millis(50);

/// Down, accept, reject and undo.
const KEYS: [char; 4] = ['j', 'a', 'r', 'u'];
const PRESSES: usize = 9;
/// A frame is taken to be whole when nothing more has come for this long.
const QUIET: Duration = Duration::from_millis(300);
/// With no key, the review still writes up to this much now and then, and changes nothing.
const IDLE_FRAME_BYTES: usize = 64;
const DEADLINE: Duration = Duration::from_secs(60);

pub(crate) fn changed_branch(bench: &Bench) {
    println!("\n{SNAPSHOTS} snapshots that a branch changed in three ways, a fifth of them inline");
    write_snapshots(bench, ["EUR"; 3]);
    bench.prepare("git init -q -b main", 0);
    commit(bench);
    bench.prepare("git checkout -qb change", 0);
    write_snapshots(bench, ["GBP", "USD", "CHF"]);
    commit(bench);
    // A clone has its objects in a pack.
    bench.prepare("git repack -adq", 0);

    let diff = bench.median("cargo-snap diff --since main");
    bench.median("cargo-snap diff --since main --markdown --html");
    check_time(&diff.line, diff.time, MAX_DIFF_TIME);
    time_keys(bench);
}

fn write_snapshots(bench: &Bench, currencies: [&str; 3]) {
    let folder = &bench.folder;
    write(
        &folder.join("Cargo.toml"),
        "[package]\nname = 'snaps'\nedition = '2021'\n",
    );
    write(&folder.join(".gitignore"), "target\n");
    write(&folder.join("src/lib.rs"), "");
    for module in 0..SNAPSHOTS / SNAPSHOTS_IN_A_MODULE {
        let mut source = String::new();
        for test in 0..SNAPSHOTS_IN_A_MODULE {
            let currency = currencies[test % currencies.len()];
            let value = format!("Order {module}\nItem {test}\nTotal {test}.50 {currency}");
            let mut literal = String::new();
            if test % 5 == 0 {
                literal = format!(", @\"\n{value}\n\"");
            } else {
                let path = folder.join(format!("src/snapshots/snaps__m{module}__t{test}.snap"));
                write(
                    &path,
                    &format!("---\nsource: src/m{module}.rs\n---\n{value}\n"),
                );
            }
            source +=
                &format!("#[test]\nfn t{test}() {{\n    assert_snapshot!(order(){literal});\n}}\n");
        }
        write(&folder.join(format!("src/m{module}.rs")), &source);
    }
}

fn commit(bench: &Bench) {
    bench.prepare("git add -A", 0);
    bench.prepare(
        "git -c user.name=bench -c user.email=bench@example.com -c gc.auto=0 commit -qm change",
        0,
    );
}

/// Times each key up to the last byte of its frame, in the terminal that util-linux's `script` gives.
fn time_keys(bench: &Bench) {
    if !bench
        .command("script --version")
        .status()
        .is_ok_and(|it| it.success())
    {
        println!("not checked: the keys of the review need util-linux's `script`");
        return;
    }
    let mut review = bench
        .command("script -q /dev/null -c")
        .arg("stty cols 120 rows 40; exec \"$PROGRAM\" review --since main")
        .env("PROGRAM", bench.command("cargo-snap").get_program())
        .env("SHELL", "/bin/sh")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut keyboard = review.stdin.take().unwrap();
    let mut screen = review.stdout.take().unwrap();
    let (sender, output) = mpsc::channel();
    thread::spawn(move || {
        let mut buffer = [0; 1 << 16];
        while let Ok(size @ 1..) = screen.read(&mut buffer) {
            if size > IDLE_FRAME_BYTES {
                _ = sender.send(Instant::now());
            }
        }
    });

    end_of_frame(&output);
    for key in KEYS {
        let mut times = Vec::new();
        for _ in 0..PRESSES {
            let pressed = Instant::now();
            write!(keyboard, "{key}").unwrap();
            times.push(end_of_frame(&output).saturating_duration_since(pressed));
        }
        times.sort();
        check_time(
            &format!("`{key}` in review --since main"),
            times[PRESSES / 2],
            MAX_KEY_TIME,
        );
    }
    write!(keyboard, "q").unwrap();
    assert!(review.wait().unwrap().success());
}

/// Waits for output and then for quiet, and returns when the last of it came.
fn end_of_frame(output: &Receiver<Instant>) -> Instant {
    let mut last = output.recv_timeout(DEADLINE).unwrap();
    while let Ok(later) = output.recv_timeout(QUIET) {
        last = later;
    }
    last
}
