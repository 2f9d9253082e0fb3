//! Stands in for a user's wrapper script, on systems with or without a shell.
//!
//! It leaves a `.used` file beside itself, and runs the command in its `.command` file. There `ARGS` stands for its own
//! arguments. Before the program, `NAME=VALUE` sets a variable, `-NAME` removes one, and `-` removes all.

use std::process::{exit, Command};
use std::{env, fs};

fn main() {
    let own = env::current_exe().unwrap();
    fs::write(own.with_extension("used"), "").unwrap();
    let line = fs::read_to_string(own.with_extension("command")).unwrap();
    let all_words: Vec<&str> = line.split(' ').collect();
    let is_change = |word: &&str| word.starts_with('-') || word.contains('=');
    let (changes, rest) =
        all_words.split_at(all_words.iter().copied().take_while(is_change).count());

    let mut words = Vec::new();
    for &word in rest {
        match word {
            "ARGS" => words.extend(env::args_os().skip(1)),
            _ => words.push(word.into()),
        }
    }
    let mut command = Command::new(&words[0]);
    for &change in changes {
        match change.split_once('=') {
            Some((name, value)) => command.env(name, value),
            None if change == "-" => command.env_clear(),
            None => command.env_remove(&change[1..]),
        };
    }
    let status = command.args(&words[1..]).status().unwrap();
    exit(status.code().unwrap_or(1));
}
