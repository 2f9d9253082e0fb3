//! Parsing one value of `--allow-net`.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::path::PathBuf;
use std::str::FromStr;

const EXPECTED_RULE: &str =
    "expected HOST:PORT, such as localhost:8080, 127.0.0.1:* or [::1]:443, or unix:PATH, or none";
const EXPECTED_UNIX_PATH: &str = "expected an absolute path, or @NAME, after `unix:`";

/// The addresses that one value of `--allow-net` allows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum NetRule {
    /// `none`, which turns the guard on and allows no address.
    Nothing,
    /// `HOST:PORT`. A rule without a port, written `HOST:*`, allows every port.
    Ip {
        host: HostPattern,
        port: Option<u16>,
    },
    /// `unix:PATH`, which names a socket or a folder of sockets.
    Unix(PathBuf),
}

/// The part of a rule before the port.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum HostPattern {
    /// `*`, which is every host.
    Any,
    /// `localhost`, which is every address that leads to this machine's loopback interface.
    Loopback,
    /// One IP address.
    Address(IpAddr),
    /// Every address that this name resolves to.
    Name(String),
}

impl FromStr for NetRule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text == "none" {
            return Ok(Self::Nothing);
        }
        if let Some(path) = text.strip_prefix("unix:") {
            if !path.starts_with(['/', '@']) {
                return Err(EXPECTED_UNIX_PATH.to_owned());
            }
            return Ok(Self::Unix(path.into()));
        }
        parse_ip_rule(text).ok_or_else(|| EXPECTED_RULE.to_owned())
    }
}

fn parse_ip_rule(text: &str) -> Option<NetRule> {
    let (host, port) = text.rsplit_once(':')?;
    let port = match port {
        "*" => None,
        number => Some(number.parse().ok()?),
    };
    if port == Some(0) {
        return None;
    }
    let host = parse_host(host)?;
    Some(NetRule::Ip { host, port })
}

fn parse_host(host: &str) -> Option<HostPattern> {
    if let Ok(address) = host.parse::<Ipv4Addr>() {
        return Some(HostPattern::Address(address.into()));
    }
    if let Some(rest) = host.strip_prefix('[') {
        let address: Ipv6Addr = rest.strip_suffix(']')?.parse().ok()?;
        return Some(HostPattern::Address(address.to_canonical()));
    }
    if host == "*" {
        Some(HostPattern::Any)
    } else if host.eq_ignore_ascii_case("localhost") {
        Some(HostPattern::Loopback)
    } else if is_host_name(host) {
        Some(HostPattern::Name(host.to_owned()))
    } else {
        None
    }
}

fn is_host_name(host: &str) -> bool {
    // A name that ends in a number is a mistyped address.
    let last_label = host.rsplit('.').next().unwrap_or_default();
    host.split('.').all(is_label) && last_label.parse::<u64>().is_err()
}

fn is_label(label: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    !label.is_empty() && label.chars().all(is_allowed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(text: &str, host: HostPattern, port: Option<u16>) {
        assert_eq!(text.parse(), Ok(NetRule::Ip { host, port }));
    }

    #[test]
    fn each_kind_of_host_is_recognised() {
        let loopback = HostPattern::Address(Ipv4Addr::LOCALHOST.into());
        check("127.0.0.1:*", loopback.clone(), None);
        check("[::ffff:127.0.0.1]:80", loopback, Some(80));
        check("*:443", HostPattern::Any, Some(443));
        check("LocalHost:80", HostPattern::Loopback, Some(80));
        check("a-1.test:*", HostPattern::Name("a-1.test".into()), None);
    }

    #[test]
    fn a_unix_rule_needs_an_absolute_path_or_an_abstract_name() {
        assert_eq!("unix:/a".parse(), Ok(NetRule::Unix("/a".into())));
        assert_eq!("unix:@a".parse(), Ok(NetRule::Unix("@a".into())));
        assert_eq!("unix:a".parse::<NetRule>(), Err(EXPECTED_UNIX_PATH.into()));
    }

    #[test]
    fn a_malformed_host_or_port_is_an_error() {
        for text in [
            "",
            "localhost",
            ":80",
            "a:0",
            "a:65536",
            "::1:80",
            "[x]:80",
            "[::1:80",
            "1.2.3:80",
            "http://a:80",
            "*.a:80",
        ] {
            assert_eq!(text.parse::<NetRule>(), Err(EXPECTED_RULE.into()), "{text}");
        }
    }
}
