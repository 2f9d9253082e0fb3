//! Tests for the shop fixture that each count a call, and then end badly.

use std::hint::black_box;
use std::process::{Child, Command};
use std::time::Duration;

fn count() {
    shop::shipping::days(true);
}

/// Runs one of the ignored tests in a child process.
fn start(test: &str) -> Child {
    let program = std::env::current_exe().unwrap();
    Command::new(program)
        .args(["--ignored", "--exact", test])
        .spawn()
        .unwrap()
}

#[test]
fn fails() {
    count();
    panic!();
}

#[test]
fn exits() {
    count();
    std::process::exit(3);
}

#[test]
fn spins() {
    loop {
        count();
        std::thread::sleep(Duration::from_micros(100));
    }
}

#[test]
fn waits_for_a_large_child() {
    start("grow").wait().unwrap();
}

#[test]
fn waits_for_an_endless_child() {
    start("sleep").wait().unwrap();
}

#[test]
fn leaves_a_child() {
    start("sleep");
}

#[test]
#[ignore]
fn grow() {
    count();
    let _memory = black_box(vec![1_u8; 300 << 20]);
    std::thread::sleep(Duration::from_secs(60));
}

#[test]
#[ignore]
fn sleep() {
    count();
    std::thread::sleep(Duration::from_secs(600));
}
