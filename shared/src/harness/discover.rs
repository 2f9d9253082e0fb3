//! Asks each suite which tests it has.

use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::args::TestArgs;
use super::check::Subject;
use super::context::Harness;
use super::libtest::{Item, JSON_FLAGS, JsonEvent, LOG_WARNING, is_unlocked};
use super::listing::{Dialect, Listing, Test};
use super::process::{Observer, Stop, check_time};
use super::spawn::{Reading, Request, spawn};
use crate::build::{BOOTSTRAP, Protocol, Suite};
use crate::system::limits::SIZE_LIMIT;
use crate::system::text::one_line;
use crate::system::{InputError, Result};

/// A timeout that is tight for one test must not cut a long list short.
const SHORTEST_TIMEOUT: Duration = Duration::from_secs(10);

/// How many bytes of what a binary printed are quoted in a warning.
const QUOTED: usize = 200;

/// The dialects to try, from the most to the least capable.
const DIALECTS: [Dialect; 3] = [
    Dialect {
        json: true,
        logfile: true,
        fail_fast: true,
    },
    Dialect {
        json: true,
        logfile: true,
        fail_fast: false,
    },
    Dialect {
        json: true,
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
    /// The binary gave no list, for this reason.
    NotUnderstood(String),
}

impl Harness<'_> {
    /// Lists the tests that the user's arguments pick from each suite.
    pub(crate) fn list<'s>(&self, suites: &'s [Suite]) -> Result<Vec<Listing<'s>>> {
        let listings: Vec<_> = suites
            .par_iter()
            .map(|suite| list_suite(self, suite))
            .collect::<Result<_>>()?;
        let sees_ours = |listing: &&Listing<'_>| {
            listing.protocol == Protocol::Libtest
                && listing.dialect.json
                && !is_unlocked(listing.suite)
        };
        if let Some(listing) = listings.iter().find(sees_ours) {
            let cause = if listing.dialect.logfile {
                "libtest's unstable options need it".to_owned()
            } else {
                format!("{} cannot write libtest's log", listing.suite.id)
            };
            self.host
                .warn(&format!("tests run with {BOOTSTRAP} set, because {cause}"));
        }
        Ok(listings)
    }

    /// The tests that a listing would have with no filter, if its binary can tell.
    pub(crate) fn list_unfiltered(&self, listing: &Listing<'_>) -> Result<Option<Vec<Test>>> {
        if listing.protocol != Protocol::Libtest {
            return Ok(None);
        }
        let unfiltered = Harness {
            args: &TestArgs::default(),
            ..*self
        };
        Ok(match ask(&unfiltered, listing.suite, listing.dialect)? {
            Answer::Tests(tests) => Some(tests),
            Answer::Refused(_) | Answer::NotUnderstood(_) => None,
        })
    }
}

fn list_suite<'s>(harness: &Harness<'_>, suite: &'s Suite) -> Result<Listing<'s>> {
    if suite.protocol != Protocol::Libtest || harness.args.only_asks {
        return Ok(as_one_test(suite));
    }
    // The variable that unlocks JSON reaches the tests, so we set it for them only if we must.
    let wants_json = is_unlocked(suite) || harness.args.needs_unstable();
    let mut cause = String::new();
    for mut dialect in DIALECTS {
        if dialect.fail_fast && !(harness.settings.fail_fast && wants_json) {
            continue;
        }
        match ask(harness, suite, dialect)? {
            Answer::Tests(tests) => {
                dialect.json = wants_json || !dialect.logfile;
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
            Answer::Refused(message) | Answer::NotUnderstood(message) => {
                cause = message;
                break;
            }
        }
    }
    harness.host.warn(&format!(
        "cannot list the tests of {}, so the whole binary counts as one test: {}",
        suite.id,
        one_line(&cause)
    ));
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
        dialect: Dialect {
            json: true,
            ..Dialect::default()
        },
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
        reading: Reading::List,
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
    let output = String::from_utf8_lossy(&observer.output).replacen(LOG_WARNING, "", 1);
    let output = output.trim();
    if let Some(message) = output.strip_prefix("error: ") {
        return Ok(Answer::Refused(message.to_owned()));
    }
    let mut cause = match &ended.stop {
        Some(Stop::PastLimit { overrun, .. }) => overrun.reason.clone(),
        Some(Stop::Abandoned) => "`--list` printed too much".to_owned(),
        None if ended.succeeded() => "`--list` printed none of libtest's JSON".to_owned(),
        None => format!("`--list` ended with {}", ended.describe()),
    };
    if let Some(line) = output.lines().next_back() {
        cause += &format!(
            "; its last line is `{}`",
            &line[..line.floor_char_boundary(QUOTED)]
        );
    }
    Ok(Answer::NotUnderstood(cause))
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
