//! What one test did, and the lines that say so.
//!
//! A line tells what was asked for, and not what was there before, so that a second run gives the same lines.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use super::{http::Request, http::Stream};
use super::{normalizer::Normalizer, normalizer::VaryingValues};
use crate::system::os::{Address, Call, FileChange, Transport};
use crate::system::paths;
use crate::workspace::is_pending_snapshot;

/// How many different effects of one test are kept.
const LIMIT: usize = 10_000;
/// An effect that happens more often than this is one line with its count.
const REPEATS: usize = 5;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Effect {
    Call(Call),
    /// A connection on which nothing was sent.
    Connection(Address),
    /// A connection on which something other than HTTP was sent.
    Traffic(Address),
    Request(Address, Request),
}

struct Connection {
    to: Address,
    /// `None` where it carries datagrams.
    stream: Option<Stream>,
    has_sent: bool,
    has_request: bool,
}

#[derive(Default)]
pub(super) struct Effects {
    counts: BTreeMap<Effect, usize>,
    overflowed: bool,
    connections: HashMap<u64, Connection>,
    processes: BTreeSet<u32>,
    /// Insta makes the folder of each, which is not the doing of the test.
    pending_snapshots: BTreeSet<PathBuf>,
}

impl Effects {
    pub(super) fn saw_process(&mut self, process: u32) {
        self.processes.insert(process);
    }

    pub(super) fn saw_pending(&mut self, path: PathBuf) {
        self.pending_snapshots
            .extend(Some(path).filter(|path| is_pending_snapshot(path)));
    }

    pub(super) fn add(&mut self, call: Call) {
        let Call::Connect {
            socket,
            transport,
            to,
        } = call
        else {
            return self.count(Effect::Call(call));
        };
        if self.connections.len() >= LIMIT {
            self.overflowed = true;
        } else if self
            .connections
            .get(&socket)
            .is_none_or(|known| known.to != to)
        {
            let stream = (transport == Transport::Stream).then(Stream::default);
            let earlier = self.connections.insert(
                socket,
                Connection {
                    to,
                    stream,
                    has_sent: false,
                    has_request: false,
                },
            );
            earlier.into_iter().for_each(|earlier| self.close(earlier));
        }
    }

    fn count(&mut self, effect: Effect) {
        if self.counts.len() < LIMIT || self.counts.contains_key(&effect) {
            *self.counts.entry(effect).or_default() += 1;
        } else {
            self.overflowed = true;
        }
    }

    pub(super) fn listens(&self, socket: Option<u64>) -> bool {
        let is_read = |connection: &Connection| {
            connection
                .stream
                .as_ref()
                .is_none_or(|stream| !stream.is_opaque)
        };
        socket.map_or(!self.connections.is_empty(), |socket| {
            self.connections.get(&socket).is_some_and(is_read)
        })
    }

    pub(super) fn sent(&mut self, socket: u64, bytes: &[u8]) {
        let Some(connection) = self.connections.get_mut(&socket) else {
            return;
        };
        connection.has_sent |= !bytes.is_empty();
        let to = connection.to.clone();
        let Some(stream) = &mut connection.stream else {
            return self.count(Effect::Call(Call::Datagram(to)));
        };
        let requests = stream.push(bytes);
        connection.has_request |= !requests.is_empty();
        requests
            .into_iter()
            .for_each(|request| self.count(Effect::Request(to.clone(), request)));
    }

    /// A connection that carried requests has no line of its own, since clients pool them as chance has it.
    fn close(
        &mut self,
        Connection {
            to,
            stream,
            has_sent,
            has_request,
        }: Connection,
    ) {
        let is_stream = stream.is_some();
        match stream.and_then(Stream::finish) {
            Some(request) => self.count(Effect::Request(to, request)),
            None if !has_sent => self.count(Effect::Connection(to)),
            None if is_stream && !has_request => self.count(Effect::Traffic(to)),
            None => {}
        }
    }

    /// Sorted, so that the order between threads does not show. `own_name` is that of the test binary.
    pub(super) fn lines(
        mut self,
        steady: &Normalizer,
        tmpdir: &Path,
        own_name: &str,
    ) -> Vec<String> {
        std::mem::take(&mut self.connections)
            .into_values()
            .for_each(|connection| self.close(connection));
        if self.counts.is_empty() {
            return Vec::new();
        }
        let particulars = self.particulars(tmpdir, own_name);
        let made: BTreeSet<&PathBuf> = self
            .counts
            .keys()
            .filter_map(Effect::made)
            .chain(&self.pending_snapshots)
            .collect();
        // Whether a folder above had to be made depends on earlier runs.
        let is_above_another = |folder: &PathBuf| {
            made.range::<&PathBuf, _>(folder..)
                .nth(1)
                .is_some_and(|next| next.starts_with(folder))
        };
        let mut lines: BTreeMap<String, usize> = BTreeMap::new();
        for (effect, &count) in &self.counts {
            if !matches!(effect, Effect::Call(Call::File(FileChange::CreateFolder, folder)) if is_above_another(folder))
            {
                let sum = lines
                    .entry(effect.line(&|text| steady.text(text, &particulars)))
                    .or_default();
                *sum = if effect.adds_up() { *sum + count } else { 1 };
            }
        }
        let repeated = lines.into_iter().flat_map(|(line, count)| {
            if count > REPEATS {
                vec![format!("{line} ({count} times)")]
            } else {
                vec![line; count]
            }
        });
        repeated
            .chain(
                self.overflowed
                    .then(|| format!("and more, past the limit of {LIMIT}")),
            )
            .collect()
    }

    fn particulars<'a>(&'a self, tmpdir: &'a Path, own_name: &'a str) -> VaryingValues<'a> {
        let mut particulars = VaryingValues::new(tmpdir, own_name, &self.processes);
        for effect in self.counts.keys() {
            match effect {
                Effect::Call(Call::File(change, path)) => particulars.saw_file(*change, path),
                Effect::Call(Call::Datagram(to))
                | Effect::Connection(to)
                | Effect::Traffic(to)
                | Effect::Request(to, _) => {
                    particulars.saw_address(to);
                }
                Effect::Call(_) => {}
            }
        }
        particulars
    }
}

impl Effect {
    fn made(&self) -> Option<&PathBuf> {
        match self {
            Self::Call(Call::File(change, path)) if *change != FileChange::Remove => Some(path),
            _ => None,
        }
    }

    /// Whether doing it twice is more than doing it once. Waiting for a server to start is not.
    fn adds_up(&self) -> bool {
        matches!(
            self,
            Self::Call(Call::Run { .. } | Call::Datagram(_)) | Self::Traffic(_) | Self::Request(..)
        )
    }

    fn line(&self, steady: &dyn Fn(&str) -> String) -> String {
        let (path, place) = (
            |path: &Path| steady(&path.to_string_lossy()),
            |to: &Address| steady(&to.to_string()),
        );
        match self {
            Self::Call(
                Call::File(FileChange::Create | FileChange::CreateNew, file)
                | Call::HardLink { name: file, .. },
            ) => {
                format!("create {}", path(file))
            }
            Self::Call(Call::File(FileChange::CreateFolder, folder)) => {
                format!("create {}/", path(folder))
            }
            Self::Call(Call::File(FileChange::Change | FileChange::ChangeOrCreate, file)) => {
                format!("change {}", path(file))
            }
            Self::Call(Call::File(FileChange::Remove, file)) => format!("remove {}", path(file)),
            Self::Call(Call::Rename { from, to }) => {
                format!("rename {} -> {}", path(from), path(to))
            }
            Self::Call(Call::Run { program, args }) => {
                let quoted = |word: String| {
                    if word.is_empty() || word.contains(' ') {
                        format!(" \"{word}\"")
                    } else {
                        format!(" {word}")
                    }
                };
                format!(
                    "run {}{}",
                    steady(paths::file_name(program)),
                    args.iter()
                        .map(|arg| quoted(steady(arg)))
                        .collect::<String>()
                )
            }
            Self::Call(Call::Datagram(to)) => format!("datagram {}", place(to)),
            Self::Call(Call::Connect { to, .. }) | Self::Connection(to) => {
                format!("connect {}", place(to))
            }
            Self::Traffic(to) => format!("send {}", place(to)),
            Self::Request(
                to,
                Request {
                    method,
                    host,
                    path,
                    body,
                },
            ) => {
                // A name stays the same where its addresses do not.
                let host = host
                    .as_deref()
                    .filter(|_| matches!(to, Address::Ip(_)))
                    .map_or_else(|| place(to), steady);
                format!("http {host} {method} {} {}", steady(path), steady(body))
                    .trim_end()
                    .to_owned()
            }
        }
    }
}
