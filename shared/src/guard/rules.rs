//! What `--allow-net`, `--allow-write` and `--allow-run` allow.

use std::collections::HashSet;
use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use super::net_rule::{HostPattern, NetRule};
use crate::system::os::{Address, Interest, real_path};

const DNS_PORT: u16 = 53;
/// The C library asks the sockets in this folder for the addresses of hosts.
const RESOLVER_FOLDER: &str = "/run/systemd/resolve";
/// The C library asks the sockets in these folders for the names of users and groups.
const USER_DATABASE_FOLDERS: [&str; 2] = ["/run/nscd", "/run/systemd/userdb"];

/// The user's lists of what a test may do. A kind of call whose list is `None` is not guarded.
#[derive(Default)]
pub(crate) struct Rules {
    net: Option<Vec<NetRule>>,
    /// The real paths of files and folders.
    write: Option<Vec<PathBuf>>,
    /// The bare names of programs, and the real paths of programs and folders.
    run: Option<Vec<PathBuf>>,
    /// Each host name that has been looked up, paired with every address that it has had.
    resolved: Mutex<HashSet<(String, IpAddr)>>,
}

impl Rules {
    /// Takes the values of the three flags as the user gave them, but with paths made absolute.
    pub(crate) fn new(net: Vec<NetRule>, write: &[String], run: &[String]) -> Self {
        Self {
            net: (!net.is_empty()).then_some(net),
            write: allowed_paths(write),
            run: allowed_paths(run),
            resolved: Mutex::default(),
        }
    }

    /// Whether any kind of call is guarded.
    pub(crate) fn refuse_anything(&self) -> bool {
        self.net.is_some() || self.write.is_some() || self.run.is_some()
    }

    /// Returns the kinds of call that must be observed to enforce the rules.
    pub(super) fn interest(&self) -> Interest {
        Interest {
            files: self.write.is_some(),
            programs: self.run.is_some(),
            addresses: self.net.is_some(),
            data: false,
        }
    }

    pub(super) fn allow_write(&self, path: &Path) -> bool {
        let Some(allowed) = &self.write else {
            return true;
        };
        allowed.iter().any(|place| path.starts_with(place))
    }

    pub(super) fn allow_run(&self, program: &Path) -> bool {
        let Some(allowed) = &self.run else {
            return true;
        };
        allowed.iter().any(|rule| {
            if rule.has_root() {
                real_path(program, None).starts_with(rule)
            } else {
                program.ends_with(rule)
            }
        })
    }

    pub(super) fn allow_net(&self, to: &Address) -> bool {
        let Some(rules) = &self.net else {
            return true;
        };
        // Allowing a host by name is of no use unless the test can look the name up.
        if is_name_service(to) && rules.iter().any(has_host_name) {
            return true;
        }
        match to {
            Address::Ip(address) => rules.iter().any(|rule| self.matches_ip(rule, *address)),
            Address::Unix(path) => {
                is_user_database(path) || rules.iter().any(|rule| matches_unix(rule, path))
            }
            Address::Other(_) => false,
        }
    }

    fn matches_ip(&self, rule: &NetRule, address: SocketAddr) -> bool {
        let NetRule::Ip { host, port } = rule else {
            return false;
        };
        if port.is_some_and(|port| port != address.port()) {
            return false;
        }
        let ip = address.ip();
        match host {
            HostPattern::Any => true,
            HostPattern::Loopback => ip.is_loopback() || ip.is_unspecified(),
            HostPattern::Address(allowed) => *allowed == ip,
            HostPattern::Name(name) => self.resolves_to(name, ip),
        }
    }

    /// The addresses of a name can change, so it is looked up again before an address is refused.
    fn resolves_to(&self, name: &str, ip: IpAddr) -> bool {
        let mut resolved = self.resolved.lock().unwrap_or_else(PoisonError::into_inner);
        let wanted = (name.to_owned(), ip);
        if !resolved.contains(&wanted)
            && let Ok(addresses) = (name, 0).to_socket_addrs()
        {
            for address in addresses {
                resolved.insert((name.to_owned(), address.ip().to_canonical()));
            }
        }
        resolved.contains(&wanted)
    }
}

/// Whether the C library asks this socket for the names of users and groups.
pub(super) fn is_user_database(socket: &Path) -> bool {
    USER_DATABASE_FOLDERS
        .iter()
        .any(|folder| socket.starts_with(folder))
}

/// Reads the values of `--allow-write` or `--allow-run`. Returns `None` if the flag was not given.
fn allowed_paths(values: &[String]) -> Option<Vec<PathBuf>> {
    if values.is_empty() {
        return None;
    }
    let mut paths = Vec::new();
    for value in values.iter().filter(|value| *value != "none") {
        let path = Path::new(value);
        if path.has_root() {
            paths.push(real_path(path, None));
        } else {
            paths.push(path.to_owned());
        }
    }
    Some(paths)
}

/// Whether host names are looked up at this address.
fn is_name_service(to: &Address) -> bool {
    match to {
        Address::Ip(address) => address.port() == DNS_PORT,
        Address::Unix(path) => path.starts_with(RESOLVER_FOLDER),
        Address::Other(_) => false,
    }
}

fn has_host_name(rule: &NetRule) -> bool {
    match rule {
        NetRule::Ip { host, .. } => matches!(host, HostPattern::Name(_)),
        NetRule::Nothing | NetRule::Unix(_) => false,
    }
}

fn matches_unix(rule: &NetRule, socket: &Path) -> bool {
    let NetRule::Unix(allowed) = rule else {
        return false;
    };
    socket == allowed || socket.starts_with(real_path(allowed, None))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Only compares values. No rule here has a host name, so nothing is looked up.
    fn allows_ip(rule: &str, to: &str) -> bool {
        let rules = Rules::new(vec![rule.parse().unwrap()], &[], &[]);
        rules.allow_net(&Address::Ip(to.parse().unwrap()))
    }

    #[test]
    fn a_rule_with_an_address_allows_only_that_address() {
        assert!(allows_ip("127.0.0.1:80", "127.0.0.1:80"));
        assert!(allows_ip("[::1]:80", "[::1]:80"));
        assert!(!allows_ip("127.0.0.1:80", "127.0.0.1:81"));
        assert!(!allows_ip("127.0.0.1:*", "127.0.0.2:80"));
        assert!(!allows_ip("127.0.0.1:*", "[::1]:80"));
    }

    #[test]
    fn localhost_allows_only_loopback_addresses() {
        assert!(allows_ip("localhost:*", "[::1]:80"));
        assert!(!allows_ip("localhost:*", "192.0.2.1:53"));
    }

    #[test]
    fn a_star_allows_every_host() {
        assert!(allows_ip("*:443", "192.0.2.1:443"));
    }

    #[test]
    fn none_allows_nothing() {
        let rules = Rules::new(Vec::new(), &["none".into()], &["none".into()]);
        assert!(!rules.allow_write(Path::new("none")));
        assert!(!rules.allow_run(Path::new("/app/none")));
        assert!(!allows_ip("none", "127.0.0.1:80"));
    }

    #[test]
    fn a_kind_of_call_without_a_list_is_not_guarded() {
        let rules = Rules::new(Vec::new(), &[], &[]);
        assert!(!rules.refuse_anything());
        assert!(rules.allow_write(Path::new("/app/a")));
        assert!(rules.allow_run(Path::new("/app/a")));
        assert!(rules.allow_net(&Address::Other(99)));
    }

    #[test]
    fn a_folder_allows_writing_only_below_it() {
        let rules = Rules::new(Vec::new(), &["/no-such/out".into()], &[]);
        assert!(rules.allow_write(Path::new("/no-such/out/a")));
        assert!(!rules.allow_write(Path::new("/no-such/outside")));
    }

    #[test]
    fn a_program_is_allowed_by_its_name_or_its_folder() {
        let rules = Rules::new(Vec::new(), &[], &["git".into(), "/no-such/tools".into()]);
        assert!(rules.allow_run(Path::new("/no-such/bin/git")));
        assert!(rules.allow_run(Path::new("/no-such/tools/lint")));
        assert!(!rules.allow_run(Path::new("/no-such/bin/legit")));
    }
}
