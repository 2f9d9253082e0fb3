//! Asking each suite which tests it has.

use std::path::PathBuf;

use rayon::prelude::*;

use super::{Harness, Subject};
use super::{attempt::Observer, attempt::Request, attempt::Stop, attempt::check_time};
use super::{libtest, libtest::Item, libtest::Line};
use crate::build::{Protocol, Suite};
use crate::system::{Error, Result};

#[derive(Clone, Debug, Default)]
pub(crate) struct Test {
    pub(crate) name: String,
    /// With the reason, which may be empty.
    pub(crate) ignored: Option<String>,
    /// The file, as rustc was given it, and the line of the test's name.
    pub(crate) place: Option<(PathBuf, u32)>,
}

#[derive(Clone)]
pub(crate) struct Listing<'a> {
    pub(crate) suite: &'a Suite,
    /// Doctests, and a harness that we do not know, are listed as one test.
    pub(crate) tests: Vec<Test>,
    /// How to talk to it, which can be less than its suite promised.
    pub(crate) protocol: Protocol,
    /// No test has been taken out, so the user's own filters pick exactly these.
    pub(super) whole: bool,
    pub(super) writes_log: bool,
    pub(super) fails_fast: bool,
}

impl Listing<'_> {
    pub(crate) fn retain(&mut self, keep: impl FnMut(&Test) -> bool) {
        let before = self.tests.len();
        self.tests.retain(keep);
        self.whole &= self.tests.len() == before;
    }

    /// Like [`retain`](Self::retain), for a run without the filters that it was listed with.
    pub(crate) fn pick(&mut self, keep: impl FnMut(&Test) -> bool) {
        self.tests.retain(keep);
        self.whole = false;
    }
}

impl Harness<'_> {
    pub(crate) fn list<'s>(&self, suites: &'s [Suite]) -> Result<Vec<Listing<'s>>> {
        suites
            .par_iter()
            .map(|suite| self.list_one(suite))
            .collect()
    }

    fn list_one<'s>(&self, suite: &'s Suite) -> Result<Listing<'s>> {
        let name = suite.name_as_one_test().to_owned();
        let protocol = if suite.protocol == Protocol::Rustdoc {
            Protocol::Rustdoc
        } else {
            Protocol::ExitCode
        };
        let tests = vec![Test {
            name,
            ..Test::default()
        }];
        let opaque = Listing {
            suite,
            tests,
            protocol,
            whole: true,
            writes_log: false,
            fails_fast: false,
        };
        if suite.protocol != Protocol::Libtest || self.args.only_asks {
            return Ok(opaque);
        }
        // Older versions of libtest lack `--fail-fast`, and later ones may drop `--logfile`.
        let dialects = [(true, true), (true, false), (false, false)];
        for (writes_log, fails_fast) in dialects
            .into_iter()
            .skip(usize::from(!self.settings.fail_fast))
        {
            let own = libtest::JSON_FLAGS
                .into_iter()
                .chain(["--list"])
                .chain(fails_fast.then_some("--fail-fast"));
            let args = own
                .map(str::to_owned)
                .chain(self.args.flags.iter().chain(&self.args.filters).cloned())
                .collect();
            let mut answer = Answer {
                bytes: Vec::new(),
                since: std::time::Instant::now(),
                harness: self,
            };
            let attempt = self.start(
                Subject { suite, alone: None },
                Request {
                    args,
                    events: false,
                    log: writes_log,
                },
            )?;
            let ended = attempt.process.follow(&mut answer);
            self.host.check_cancelled()?;
            let lines: Vec<_> = answer
                .bytes
                .split(|&byte| byte == b'\n')
                .filter_map(Line::find)
                .map(|(_, line)| line)
                .collect();
            if ended.succeeded() && !lines.is_empty() {
                let tests = lines
                    .into_iter()
                    .filter(|line| line.event == "discovered")
                    .map(|line| Test {
                        name: line.name,
                        ignored: line.ignore.then(|| line.ignore_message.unwrap_or_default()),
                        place: line.source_path.map(|path| (path, line.start_line)),
                    });
                return Ok(Listing {
                    tests: tests.collect(),
                    protocol: Protocol::Libtest,
                    writes_log,
                    fails_fast,
                    ..opaque
                });
            }
            let said = String::from_utf8_lossy(&answer.bytes);
            match said.strip_prefix("error: ") {
                Some(_) if writes_log => {}
                Some(refusal) if !self.args.all.is_empty() => {
                    return Err(Error::input(format!(
                        "{} refused its arguments: {}",
                        suite.id,
                        refusal.trim_end()
                    )));
                }
                // Running it as it is will show what is the matter, if anything is.
                _ => break,
            }
        }
        Ok(opaque)
    }
}

struct Answer<'a> {
    bytes: Vec<u8>,
    since: std::time::Instant,
    harness: &'a Harness<'a>,
}

impl Observer for Answer<'_> {
    fn take(&mut self, item: Item<'_>) {
        if let Item::Output(bytes) = item {
            self.bytes.extend_from_slice(bytes);
        }
    }

    fn tick(&mut self, pid: u32) -> Option<Stop> {
        // A limit that is tight for one test must not cut a long list short.
        let limit = self
            .harness
            .settings
            .timeout
            .map(|limit| limit.max(std::time::Duration::from_secs(10)));
        let endless = self.bytes.len() as u64 > crate::system::limits::SIZE_LIMIT;
        (self.harness.host.cancelled() || endless)
            .then_some(Stop::Abandoned)
            .or_else(|| check_time(self.since, limit, pid))
    }
}
