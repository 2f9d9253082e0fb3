//! Asks each suite which tests it has.

use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::check::Subject;
use super::context::Harness;
use super::libtest::{Item, JSON_FLAGS, JsonEvent};
use super::listing::{Dialect, Listing, Test};
use super::process::{Observer, Stop, check_time};
use super::spawn::{Request, spawn};
use crate::build::{Protocol, Suite};
use crate::system::limits::SIZE_LIMIT;
use crate::system::{InputError, Result};

/// A timeout that is tight for one test must not cut a long list short.
const SHORTEST_TIMEOUT: Duration = Duration::from_secs(10);

/// The dialects to try, from the most to the least capable.
const DIALECTS: [Dialect; 3] = [
    Dialect {
        logfile: true,
        fail_fast: true,
    },
    Dialect {
        logfile: true,
        fail_fast: false,
    },
    Dialect {
        logfile: false,
        fail_fast: false,
    },
];

#[derive(Debug, thiserror::Error)]
enum ListError {
    #[error("{suite} refused its arguments: {message}")]
    ArgumentsRefused { suite: String, message: String },
}

impl InputError for ListError {}

/// What a binary answered when it was asked for its tests.
enum Answer {
    Tests(Vec<Test>),
    /// The binary printed this error about its arguments.
    Refused(String),
    NotUnderstood,
}

impl Harness<'_> {
    /// Lists the tests that the user's arguments pick from each suite.
    pub(crate) fn list<'s>(&self, suites: &'s [Suite]) -> Result<Vec<Listing<'s>>> {
        suites
            .par_iter()
            .map(|suite| list_suite(self, suite))
            .collect()
    }
}

fn list_suite<'s>(harness: &Harness<'_>, suite: &'s Suite) -> Result<Listing<'s>> {
    if suite.protocol != Protocol::Libtest || harness.args.only_asks {
        return Ok(as_one_test(suite));
    }
    for dialect in DIALECTS {
        if dialect.fail_fast && !harness.settings.fail_fast {
            continue;
        }
        match ask(harness, suite, dialect)? {
            Answer::Tests(tests) => {
                return Ok(Listing {
                    suite,
                    tests,
                    protocol: Protocol::Libtest,
                    matches_filters: true,
                    dialect,
                });
            }
            // One of our own flags may be at fault, so the next dialect is tried.
            Answer::Refused(_) if dialect.logfile => {}
            Answer::Refused(message) if !harness.args.all.is_empty() => {
                let suite = suite.id.clone();
                return Err(ListError::ArgumentsRefused { suite, message }.into());
            }
            // Running the binary as it is will show what is the matter, if anything is.
            Answer::Refused(_) | Answer::NotUnderstood => break,
        }
    }
    Ok(as_one_test(suite))
}

/// The listing of a suite whose tests cannot be told apart before it runs.
fn as_one_test(suite: &Suite) -> Listing<'_> {
    let test = Test {
        name: suite.name_as_one_test().to_owned(),
        ..Test::default()
    };
    let protocol = match suite.protocol {
        Protocol::Rustdoc => Protocol::Rustdoc,
        Protocol::Libtest | Protocol::ExitCode => Protocol::ExitCode,
    };
    Listing {
        suite,
        tests: vec![test],
        protocol,
        matches_filters: true,
        dialect: Dialect::default(),
    }
}

/// Runs a binary with `--list`.
fn ask(harness: &Harness<'_>, suite: &Suite, dialect: Dialect) -> Result<Answer> {
    let mut args = Vec::from(JSON_FLAGS.map(str::to_owned));
    args.push("--list".to_owned());
    if dialect.fail_fast {
        args.push("--fail-fast".to_owned());
    }
    args.extend_from_slice(&harness.args.flags);
    args.extend_from_slice(&harness.args.filters);
    let request = Request {
        args,
        decode_events: false,
        write_log: dialect.logfile,
    };

    let mut observer = ListObserver {
        harness,
        started: Instant::now(),
        output: Vec::new(),
    };
    let spawned = spawn(harness, Subject { suite, alone: None }, request)?;
    let ended = spawned.process.follow(&mut observer);
    harness.host.check_cancelled()?;

    if ended.succeeded()
        && let Some(tests) = parse_list(&observer.output)
    {
        return Ok(Answer::Tests(tests));
    }
    let output = String::from_utf8_lossy(&observer.output);
    Ok(match output.strip_prefix("error: ") {
        Some(message) => Answer::Refused(message.trim_end().to_owned()),
        None => Answer::NotUnderstood,
    })
}

/// Reads the output of `--list`. Returns `None` if it holds none of libtest's events.
fn parse_list(output: &[u8]) -> Option<Vec<Test>> {
    let mut saw_an_event = false;
    let mut tests = Vec::new();
    for line in output.split(|&byte| byte == b'\n') {
        let Some((_, event)) = JsonEvent::find(line) else {
            continue;
        };
        saw_an_event = true;
        if event.is_discovery() {
            tests.push(Test {
                name: event.name,
                ignored: event
                    .ignore
                    .then(|| event.ignore_message.unwrap_or_default()),
                place: event.source_path.map(|path| (path, event.start_line)),
            });
        }
    }
    saw_an_event.then_some(tests)
}

/// Collects the output of `--list`, and ends a process that takes too long or prints too much.
struct ListObserver<'a> {
    harness: &'a Harness<'a>,
    started: Instant,
    output: Vec<u8>,
}

impl Observer for ListObserver<'_> {
    fn receive(&mut self, item: Item<'_>) {
        if let Item::Output(bytes) = item {
            self.output.extend_from_slice(bytes);
        }
    }

    fn tick(&mut self, pid: u32) -> Option<Stop> {
        if self.harness.host.cancelled() || self.output.len() as u64 > SIZE_LIMIT {
            return Some(Stop::Abandoned);
        }
        let timeout = self.harness.settings.timeout?;
        check_time(self.started, timeout.max(SHORTEST_TIMEOUT), pid)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Reads a list of one test, whose event has these `fields` besides its name.
    fn discovered(fields: &str) -> Test {
        let line = format!(r#"{{ "type": "test", "event": "discovered", "name": "a", {fields} }}"#);
        parse_list(line.as_bytes()).unwrap().remove(0)
    }

    #[test]
    fn an_ignored_test_has_a_reason_that_may_be_empty() {
        let check = |fields, expected| assert_eq!(discovered(fields).ignored.as_deref(), expected);
        check(r#""ignore": false, "ignore_message": """#, None);
        check(r#""ignore": true"#, Some(""));
        check(r#""ignore": true, "ignore_message": "slow""#, Some("slow"));
    }

    #[test]
    fn a_test_knows_its_file_and_line() {
        let test = discovered(r#""source_path": "src/lib.rs", "start_line": 7"#);
        assert_eq!(test.place, Some(("src/lib.rs".into(), 7)));
    }

    #[test]
    fn an_empty_list_is_told_from_no_list() {
        let empty = parse_list(br#"{ "type": "suite", "event": "discovery" }"#);
        assert!(empty.unwrap().is_empty());
        assert!(parse_list(b"all is well\n").is_none());
    }
}
