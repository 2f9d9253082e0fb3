//! One thing that a test did, and the line that describes it.
//!
//! Users keep these lines in their `.effects` files, so the text must never change.

use std::path::{Path, PathBuf};

use super::http::Request;
use crate::system::os::{Address, Call, FileChange};
use crate::system::paths;

/// One thing that a test did.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Effect {
    /// A call that is an effect by itself, such as writing a file.
    Call(Call),
    /// A connection on which nothing was sent.
    SilentConnection(Address),
    /// A connection on which something other than HTTP was sent.
    Traffic(Address),
    /// An HTTP request.
    Request(Address, Request),
}

impl Effect {
    /// Returns the file or folder that the effect creates or changes.
    pub(super) fn written_path(&self) -> Option<&PathBuf> {
        match self {
            Self::Call(Call::File(change, path)) if *change != FileChange::Remove => Some(path),
            _ => None,
        }
    }

    /// Whether it matters how often this happens.
    ///
    /// Two requests differ from one. Connecting again and again until a server is up does not.
    pub(super) fn repeats_matter(&self) -> bool {
        matches!(
            self,
            Self::Call(Call::Run { .. } | Call::Datagram(_)) | Self::Traffic(_) | Self::Request(..)
        )
    }

    /// Describes the effect. Each part that comes from the test goes through `normalize`.
    pub(super) fn line(&self, normalize: &dyn Fn(&str) -> String) -> String {
        match self {
            Self::Call(call) => call_line(call, normalize),
            Self::SilentConnection(to) => format!("connect {}", normalize(&to.to_string())),
            Self::Traffic(to) => format!("send {}", normalize(&to.to_string())),
            Self::Request(to, request) => request_line(to, request, normalize),
        }
    }
}

fn call_line(call: &Call, normalize: &dyn Fn(&str) -> String) -> String {
    let show = |path: &Path| normalize(&path.to_string_lossy());
    match call {
        Call::File(change, path) => match change {
            FileChange::Create | FileChange::CreateNew => format!("create {}", show(path)),
            FileChange::CreateFolder => format!("create {}/", show(path)),
            FileChange::Change | FileChange::ChangeOrCreate => format!("change {}", show(path)),
            FileChange::Remove => format!("remove {}", show(path)),
        },
        Call::HardLink { name, .. } => format!("create {}", show(name)),
        Call::Rename { from, to } => format!("rename {} -> {}", show(from), show(to)),
        Call::Run { program, args } => run_line(program, args, normalize),
        Call::Datagram(to) => format!("datagram {}", normalize(&to.to_string())),
        Call::Connect { to, .. } => format!("connect {}", normalize(&to.to_string())),
    }
}

fn run_line(program: &Path, args: &[String], normalize: &dyn Fn(&str) -> String) -> String {
    let mut words = vec![normalize(paths::file_name(program))];
    for arg in args {
        let word = normalize(arg);
        if word.is_empty() || word.contains(' ') {
            words.push(format!("\"{word}\""));
        } else {
            words.push(word);
        }
    }
    format!("run {}", words.join(" "))
}

fn request_line(to: &Address, request: &Request, normalize: &dyn Fn(&str) -> String) -> String {
    let host = match (to, &request.host) {
        // A host's name stays the same when its addresses change.
        (Address::Ip(_), Some(name)) => normalize(name),
        _ => normalize(&to.to_string()),
    };
    let path = normalize(&request.path);
    let body = normalize(&request.body);
    let line = format!("http {host} {} {path} {body}", request.method);
    line.trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(effect: Effect, expected: &str) {
        assert_eq!(effect.line(&str::to_owned), expected);
    }

    #[test]
    fn each_change_to_a_file_has_its_verb() {
        let file = |change| Effect::Call(Call::File(change, "/a".into()));
        check(file(FileChange::Create), "create /a");
        check(file(FileChange::CreateNew), "create /a");
        check(file(FileChange::CreateFolder), "create /a/");
        check(file(FileChange::Change), "change /a");
        check(file(FileChange::ChangeOrCreate), "change /a");
        check(file(FileChange::Remove), "remove /a");
    }

    #[test]
    fn a_hard_link_creates_its_new_name() {
        let link = Call::HardLink {
            original: "/a".into(),
            name: "/b".into(),
        };
        check(Effect::Call(link), "create /b");
    }

    #[test]
    fn an_argument_is_quoted_if_it_is_empty_or_has_a_space() {
        let run = Call::Run {
            program: "/bin/echo".into(),
            args: vec!["a".into(), String::new(), "b c".into()],
        };
        check(Effect::Call(run), r#"run echo a "" "b c""#);
    }

    #[test]
    fn the_host_header_replaces_only_an_ip_address() {
        let request = Request {
            method: "GET".into(),
            host: Some("shop".into()),
            path: "/".into(),
            body: String::new(),
        };
        let ip = Address::Ip("127.0.0.1:80".parse().unwrap());
        check(Effect::Request(ip, request.clone()), "http shop GET /");
        let unix = Address::Unix("/s".into());
        check(Effect::Request(unix, request), "http unix:/s GET /");
    }
}
