//! Collecting the effects of one test, and turning them into lines.
//!
//! A line says what the test asked for, and not what was there before, so that a second run gives
//! the same lines.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use super::effect::Effect;
use super::http::RequestParser;
use super::normalizer::{Normalizer, VaryingValues};
use crate::system::os::{Address, Call, FileChange, Transport};
use crate::workspace::is_pending_snapshot;

/// How many different effects, and how many connections, are kept for one test.
const MAX_EFFECTS: usize = 10_000;
/// An effect that happens more often than this becomes one line with a count.
const MAX_REPEATED_LINES: usize = 5;

/// Collects the effects of one test.
#[derive(Default)]
pub(super) struct EffectRecorder {
    /// How often each effect has happened.
    counts: BTreeMap<Effect, usize>,
    /// Whether something was left out because of [`MAX_EFFECTS`].
    overflowed: bool,
    /// The latest connection of each socket.
    connections: HashMap<u64, Connection>,
    process_ids: BTreeSet<u32>,
    /// Insta creates the folder of each of these files, which is no effect of the test.
    pending_snapshots: BTreeSet<PathBuf>,
}

impl EffectRecorder {
    /// Notes the id of one of the test's processes, so that the lines can hide it.
    pub(super) fn note_process(&mut self, id: u32) {
        self.process_ids.insert(id);
    }

    /// Notes a write that is no effect of the test.
    pub(super) fn note_exempt_write(&mut self, path: PathBuf) {
        if is_pending_snapshot(&path) {
            self.pending_snapshots.insert(path);
        }
    }

    /// Records a call that was allowed.
    pub(super) fn record_call(&mut self, call: Call) {
        match call {
            Call::Connect {
                socket,
                transport,
                to,
            } => self.connect(socket, transport, to),
            _ => self.count(Effect::Call(call)),
        }
    }

    /// Whether any socket has been connected.
    pub(super) fn has_connections(&self) -> bool {
        !self.connections.is_empty()
    }

    /// Whether more bytes on this socket could still change the lines.
    pub(super) fn wants_bytes_of(&self, socket: u64) -> bool {
        let Some(connection) = self.connections.get(&socket) else {
            return false;
        };
        match &connection.parser {
            Some(parser) => !parser.has_given_up(),
            None => true,
        }
    }

    /// Records bytes that were sent on a connected socket.
    pub(super) fn record_sent(&mut self, socket: u64, bytes: &[u8]) {
        let Some(connection) = self.connections.get_mut(&socket) else {
            return;
        };
        for effect in connection.send(bytes) {
            self.count(effect);
        }
    }

    /// Records that bytes which could not be read were sent on a connected socket.
    pub(super) fn record_unseen(&mut self, socket: u64) {
        if let Some(connection) = self.connections.get_mut(&socket)
            && let Some(effect) = connection.send_unseen()
        {
            self.count(effect);
        }
    }

    /// Returns the lines, sorted so that the order between threads does not show.
    pub(super) fn into_lines(
        mut self,
        normalizer: &Normalizer,
        tmpdir: &Path,
        binary_name: &str,
    ) -> Vec<String> {
        for connection in std::mem::take(&mut self.connections).into_values() {
            self.close(connection);
        }
        if self.counts.is_empty() {
            return Vec::new();
        }
        let varying = self.varying_values(tmpdir, binary_name);
        let mut lines = Vec::new();
        for (line, count) in self.count_lines(normalizer, &varying) {
            if count > MAX_REPEATED_LINES {
                lines.push(format!("{line} ({count} times)"));
            } else {
                lines.extend(vec![line; count]);
            }
        }
        if self.overflowed {
            lines.push(format!("and more, past the limit of {MAX_EFFECTS}"));
        }
        lines
    }

    fn connect(&mut self, socket: u64, transport: Transport, to: Address) {
        if self.connections.len() >= MAX_EFFECTS {
            self.overflowed = true;
            return;
        }
        if let Some(existing) = self.connections.get(&socket)
            && existing.to == to
        {
            return;
        }
        let connection = Connection::new(transport, to);
        if let Some(replaced) = self.connections.insert(socket, connection) {
            self.close(replaced);
        }
    }

    fn close(&mut self, connection: Connection) {
        if let Some(effect) = connection.into_last_effect() {
            self.count(effect);
        }
    }

    fn count(&mut self, effect: Effect) {
        if self.counts.len() < MAX_EFFECTS || self.counts.contains_key(&effect) {
            *self.counts.entry(effect).or_default() += 1;
        } else {
            self.overflowed = true;
        }
    }

    fn varying_values<'a>(&'a self, tmpdir: &Path, binary_name: &'a str) -> VaryingValues<'a> {
        let mut varying = VaryingValues::new(tmpdir, binary_name, &self.process_ids);
        for effect in self.counts.keys() {
            match effect {
                Effect::Call(Call::File(change, path)) => varying.note_file(*change, path),
                Effect::Call(Call::Datagram(to))
                | Effect::SilentConnection(to)
                | Effect::Traffic(to)
                | Effect::Request(to, _) => varying.note_address(to),
                Effect::Call(_) => {}
            }
        }
        varying
    }

    /// Counts how often each line is to appear. Different effects can have the same line.
    fn count_lines(
        &self,
        normalizer: &Normalizer,
        varying: &VaryingValues<'_>,
    ) -> BTreeMap<String, usize> {
        let written: BTreeSet<&PathBuf> = self
            .counts
            .keys()
            .filter_map(Effect::written_path)
            .chain(&self.pending_snapshots)
            .collect();
        let mut line_counts = BTreeMap::new();
        for (effect, &count) in &self.counts {
            // Whether the folder above a file had to be created depends on earlier runs.
            if let Effect::Call(Call::File(FileChange::CreateFolder, folder)) = effect
                && has_path_below(folder, &written)
            {
                continue;
            }
            let line = effect.line(&|text| normalizer.normalize(text, varying));
            if effect.repeats_matter() {
                *line_counts.entry(line).or_default() += count;
            } else {
                line_counts.insert(line, 1);
            }
        }
        line_counts
    }
}

/// Whether any of `paths` is inside `folder`, which must itself be one of them.
fn has_path_below(folder: &PathBuf, paths: &BTreeSet<&PathBuf>) -> bool {
    // The paths inside a folder sort directly after it.
    let next = paths.range::<&PathBuf, _>(folder..).nth(1);
    next.is_some_and(|next| next.starts_with(folder))
}

/// A connected socket, and what has been sent on it so far.
struct Connection {
    to: Address,
    /// A connection that carries datagrams has no parser.
    parser: Option<RequestParser>,
    has_sent_bytes: bool,
    has_sent_request: bool,
    has_sent_unseen_bytes: bool,
}

impl Connection {
    fn new(transport: Transport, to: Address) -> Self {
        let parser = match transport {
            Transport::Stream => Some(RequestParser::default()),
            Transport::Datagrams => None,
        };
        Self {
            to,
            parser,
            has_sent_bytes: false,
            has_sent_request: false,
            has_sent_unseen_bytes: false,
        }
    }

    /// Returns the effects that these bytes complete.
    fn send(&mut self, bytes: &[u8]) -> Vec<Effect> {
        self.has_sent_bytes |= !bytes.is_empty();
        let Some(parser) = &mut self.parser else {
            return vec![Effect::Call(Call::Datagram(self.to.clone()))];
        };
        let requests = parser.push(bytes);
        self.has_sent_request |= !requests.is_empty();
        requests
            .into_iter()
            .map(|request| Effect::Request(self.to.clone(), request))
            .collect()
    }

    /// Returns the effect that unseen bytes end, which on a stream is the request that they belong to.
    fn send_unseen(&mut self) -> Option<Effect> {
        self.has_sent_bytes = true;
        let Some(parser) = &mut self.parser else {
            return Some(Effect::Call(Call::Datagram(self.to.clone())));
        };
        self.has_sent_unseen_bytes = true;
        let request = std::mem::take(parser).into_unfinished()?;
        Some(Effect::Request(self.to.clone(), request))
    }

    /// Returns what is left to record when the connection ends.
    ///
    /// A connection that carried requests has no line of its own, because chance decides how many
    /// connections a client's pool opens.
    fn into_last_effect(self) -> Option<Effect> {
        let is_stream = self.parser.is_some();
        if let Some(request) = self.parser.and_then(RequestParser::into_unfinished) {
            Some(Effect::Request(self.to, request))
        } else if !self.has_sent_bytes {
            Some(Effect::SilentConnection(self.to))
        } else if self.has_sent_unseen_bytes || (is_stream && !self.has_sent_request) {
            Some(Effect::Traffic(self.to))
        } else {
            None
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOCKET: u64 = 1;

    fn lines(recorder: EffectRecorder) -> Vec<String> {
        let normalizer = Normalizer::new(Path::new("/app"), &["/app/target".into()], Vec::new());
        recorder.into_lines(&normalizer, Path::new("/scratch/7"), "t-0123abcd")
    }

    fn file(change: FileChange, path: &str) -> Call {
        Call::File(change, path.into())
    }

    fn recording(calls: &[Call]) -> EffectRecorder {
        let mut recorder = EffectRecorder::default();
        for call in calls {
            recorder.record_call(call.clone());
        }
        recorder
    }

    fn sending(transport: Transport, writes: &[&str]) -> EffectRecorder {
        let mut recorder = recording(&[Call::Connect {
            socket: SOCKET,
            transport,
            to: Address::Ip("127.0.0.1:40123".parse().unwrap()),
        }]);
        for text in writes {
            recorder.record_sent(SOCKET, text.as_bytes());
        }
        recorder
    }

    #[test]
    fn the_lines_are_sorted_and_hold_nothing_that_varies() {
        let mut recorder = recording(&[
            file(FileChange::Create, "/app/out/4321.log"),
            file(FileChange::CreateFolder, "/scratch/7/jobqwerty"),
            file(FileChange::Create, "/scratch/7/jobqwerty/r-1766000000.txt"),
            Call::Run {
                program: "/app/target/debug/t-0123abcd".into(),
                args: vec!["--at=localhost:5555".into(), "/v1/app/x".into()],
            },
            Call::Rename {
                from: "/app/.tmpAb3dE9".into(),
                to: "/app/target/tmp/x".into(),
            },
        ]);
        recorder.note_process(4321);
        let expected = [
            "create $TMPDIR/*/r-*.txt",
            "create out/PID.log",
            "rename .tmp* -> $TARGET/tmp/x",
            "run $TEST --at=localhost:PORT /v1/app/x",
        ];
        assert_eq!(lines(recorder), expected);
    }

    #[test]
    fn a_folder_has_a_line_only_if_nothing_is_written_in_it() {
        let recorder = recording(&[
            file(FileChange::CreateFolder, "/app/empty"),
            file(FileChange::CreateFolder, "/app/out"),
            file(FileChange::Create, "/app/out/a"),
        ]);
        assert_eq!(lines(recorder), ["create empty/", "create out/a"]);
    }

    #[test]
    fn writing_a_file_twice_is_one_line() {
        let recorder = recording(&vec![file(FileChange::Create, "/app/a"); 2]);
        assert_eq!(lines(recorder), ["create a"]);
    }

    #[test]
    fn a_repeated_request_has_a_line_each_time_and_then_a_count() {
        let repeated = |count| sending(Transport::Stream, &vec!["GET / HTTP/1.1\r\n\r\n"; count]);
        assert_eq!(lines(repeated(5)), ["http 127.0.0.1:PORT GET /"; 5]);
        assert_eq!(lines(repeated(6)), ["http 127.0.0.1:PORT GET / (6 times)"]);
    }

    #[test]
    fn a_request_is_recorded_without_its_credentials() {
        let request = "PUT /me?token=s3&v=1 HTTP/1.1\r\nAuthorization: Bearer s1\r\n\
            Content-Length: 17\r\n\r\n{\"password\": \"x\"}";
        assert_eq!(
            lines(sending(Transport::Stream, &[request])),
            [r#"http 127.0.0.1:PORT PUT /me?token=[redacted]&v=1 {"password": "[redacted]"}"#]
        );
    }

    #[test]
    fn the_request_after_an_unseen_body_is_not_taken_for_that_body() {
        let head = "PUT /a HTTP/1.1\r\nContent-Length: 9\r\n\r\nab";
        let mut recorder = sending(Transport::Stream, &[head]);
        recorder.record_unseen(SOCKET);
        recorder.record_sent(SOCKET, b"GET /b HTTP/1.1\r\n\r\n");
        let expected = [
            "http 127.0.0.1:PORT GET /b",
            "http 127.0.0.1:PORT PUT /a ab (unfinished)",
            "send 127.0.0.1:PORT",
        ];
        assert_eq!(lines(recorder), expected);
    }

    #[test]
    fn a_connection_without_requests_is_recorded_by_its_address() {
        for (transport, text, expected) in [
            (Transport::Stream, "", "connect 127.0.0.1:PORT"),
            (Transport::Stream, "\x16\x03\x01", "send 127.0.0.1:PORT"),
            (Transport::Datagrams, "x", "datagram 127.0.0.1:PORT"),
        ] {
            assert_eq!(lines(sending(transport, &[text])), [expected]);
        }
    }
}
