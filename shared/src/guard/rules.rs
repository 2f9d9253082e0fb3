//! What `--allow-net`, `--allow-write` and `--allow-run` allow.

use std::collections::HashSet;
use std::net::{IpAddr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::{Mutex, PoisonError};

use super::real;
use crate::system::os::{Address, Interest};

const DNS_PORT: u16 = 53;
/// The C library asks these for the names of users and groups.
const USER_DATABASES: [&str; 2] = ["/run/nscd", "/run/systemd/userdb"];
const RESOLVER: &str = "/run/systemd/resolve";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum NetRule {
    Nothing,
    /// With no port, any.
    Ip(Host, Option<u16>),
    /// A socket, or a folder of them.
    Unix(PathBuf),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Host {
    Any,
    Loopback,
    Address(IpAddr),
    Name(String),
}

impl FromStr for NetRule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text == "none" {
            return Ok(Self::Nothing);
        }
        if let Some(path) = text.strip_prefix("unix:") {
            let unix = path
                .starts_with(['/', '@'])
                .then(|| Self::Unix(path.into()));
            return unix
                .ok_or_else(|| "expected an absolute path, or @NAME, after `unix:`".to_owned());
        }
        let expected = || {
            "expected HOST:PORT, such as localhost:8080, 127.0.0.1:* or [::1]:443, or unix:PATH, or none".to_owned()
        };
        let (host, port) = text.rsplit_once(':').ok_or_else(expected)?;
        let port = if port == "*" {
            None
        } else {
            Some(
                port.parse()
                    .ok()
                    .filter(|&port| port > 0)
                    .ok_or_else(expected)?,
            )
        };
        let is_label = |label: &str| {
            !label.is_empty()
                && label
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_')
        };
        // A name that ends in a number is a mistyped address.
        let is_name = host.split('.').all(is_label)
            && host
                .rsplit('.')
                .next()
                .is_some_and(|last| last.parse::<u64>().is_err());
        let host = match (
            host.parse(),
            host.strip_prefix('[')
                .and_then(|rest| rest.strip_suffix(']')),
        ) {
            (Ok(v4), _) => Host::Address(IpAddr::V4(v4)),
            (_, Some(v6)) => Host::Address(
                v6.parse::<Ipv6Addr>()
                    .map_err(|_| expected())?
                    .to_canonical(),
            ),
            _ if host == "*" => Host::Any,
            _ if host.eq_ignore_ascii_case("localhost") => Host::Loopback,
            _ if is_name => Host::Name(host.to_owned()),
            _ => return Err(expected()),
        };
        Ok(Self::Ip(host, port))
    }
}

/// A kind with no list is not guarded.
#[derive(Default)]
pub(crate) struct Rules {
    net: Option<Vec<NetRule>>,
    write: Option<Vec<PathBuf>>,
    /// Bare names, and real paths.
    run: Option<Vec<PathBuf>>,
    /// The addresses that each name has had so far.
    resolved: Mutex<HashSet<(String, IpAddr)>>,
}

impl Rules {
    /// Each list is as the user gave it, with its paths made absolute.
    pub(crate) fn new(net: Vec<NetRule>, write: &[String], run: &[String]) -> Self {
        let paths = |given: &[String]| {
            let allowed = given
                .iter()
                .filter(|word| *word != "none")
                .map(PathBuf::from);
            (!given.is_empty()).then(|| {
                allowed
                    .map(|path| if path.has_root() { real(&path) } else { path })
                    .collect()
            })
        };
        Self {
            net: (!net.is_empty()).then_some(net),
            write: paths(write),
            run: paths(run),
            ..Self::default()
        }
    }

    pub(crate) fn refuse_anything(&self) -> bool {
        self.net.is_some() || self.write.is_some() || self.run.is_some()
    }

    pub(super) fn interest(&self, records: bool) -> Interest {
        Interest {
            files: records || self.write.is_some(),
            programs: records || self.run.is_some(),
            addresses: records || self.net.is_some(),
            data: records,
        }
    }

    pub(super) fn allow_write(&self, path: &Path) -> bool {
        self.write
            .as_ref()
            .is_none_or(|allowed| allowed.iter().any(|place| path.starts_with(place)))
    }

    pub(super) fn allow_run(&self, program: &Path) -> bool {
        let is_it = |rule: &PathBuf| {
            if rule.has_root() {
                real(program).starts_with(rule)
            } else {
                program.ends_with(rule)
            }
        };
        self.run
            .as_ref()
            .is_none_or(|allowed| allowed.iter().any(is_it))
    }

    pub(super) fn allow_net(&self, to: &Address) -> bool {
        let Some(rules) = &self.net else { return true };
        // A name is of no use to a test that cannot look it up.
        let has_names = rules
            .iter()
            .any(|rule| matches!(rule, NetRule::Ip(Host::Name(_), _)));
        match to {
            Address::Ip(address) => {
                has_names && address.port() == DNS_PORT
                    || rules.iter().any(|rule| self.matches(rule, *address))
            }
            Address::Unix(path) => {
                let is_it = |rule: &NetRule| matches!(rule, NetRule::Unix(place) if path == place || path.starts_with(real(place)));
                is_user_database(path)
                    || has_names && path.starts_with(RESOLVER)
                    || rules.iter().any(is_it)
            }
            Address::Other(_) => false,
        }
    }

    fn matches(&self, rule: &NetRule, address: SocketAddr) -> bool {
        let NetRule::Ip(host, port) = rule else {
            return false;
        };
        port.is_none_or(|port| port == address.port())
            && match host {
                Host::Any => true,
                Host::Loopback => address.ip().is_loopback() || address.ip().is_unspecified(),
                Host::Address(allowed) => *allowed == address.ip(),
                Host::Name(name) => self.has_address(name, address.ip()),
            }
    }

    /// A name's addresses change, so it is looked up again before one is refused.
    fn has_address(&self, name: &str, ip: IpAddr) -> bool {
        let (mut resolved, wanted) = (
            self.resolved.lock().unwrap_or_else(PoisonError::into_inner),
            (name.to_owned(), ip),
        );
        if !resolved.contains(&wanted) {
            let found = (name, 0).to_socket_addrs().into_iter().flatten();
            resolved.extend(found.map(|address| (name.to_owned(), address.ip().to_canonical())));
        }
        resolved.contains(&wanted)
    }
}

pub(super) fn is_user_database(socket: &Path) -> bool {
    USER_DATABASES
        .iter()
        .any(|folder| socket.starts_with(folder))
}
