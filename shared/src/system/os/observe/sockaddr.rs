//! Parsing the bytes of a `struct sockaddr`.

use std::mem::offset_of;
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::path::PathBuf;

use libc::{sockaddr_in, sockaddr_in6};

use crate::system::os::call::Address;

/// Parses a socket address. `resolve` makes the path of a Unix socket absolute.
///
/// Returns `None` for an address that is cut short, leads nowhere, or leads only to the kernel.
pub(super) fn parse(bytes: &[u8], resolve: impl FnOnce(&[u8]) -> PathBuf) -> Option<Address> {
    let (&family, rest) = bytes.split_first_chunk()?;
    let family = u16::from_ne_bytes(family);
    match i32::from(family) {
        libc::AF_UNSPEC | libc::AF_NETLINK => None,
        libc::AF_INET => {
            let port = field(bytes, offset_of!(sockaddr_in, sin_port))?;
            let ip: [u8; 4] = field(bytes, offset_of!(sockaddr_in, sin_addr))?;
            Some(ip_address(ip.into(), port))
        }
        libc::AF_INET6 => {
            let port = field(bytes, offset_of!(sockaddr_in6, sin6_port))?;
            let ip: [u8; 16] = field(bytes, offset_of!(sockaddr_in6, sin6_addr))?;
            Some(ip_address(Ipv6Addr::from(ip).to_canonical(), port))
        }
        libc::AF_UNIX => match rest {
            [] => None,
            [0, abstract_name @ ..] => {
                let name = format!("@{}", String::from_utf8_lossy(abstract_name));
                Some(Address::Unix(name.into()))
            }
            path => {
                let end = memchr::memchr(0, path).unwrap_or(path.len());
                Some(Address::Unix(resolve(&path[..end])))
            }
        },
        _ => Some(Address::Other(family)),
    }
}

fn field<const SIZE: usize>(bytes: &[u8], offset: usize) -> Option<[u8; SIZE]> {
    bytes.get(offset..)?.first_chunk().copied()
}

fn ip_address(ip: IpAddr, port: [u8; 2]) -> Address {
    Address::Ip(SocketAddr::new(ip, u16::from_be_bytes(port)))
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;
    use std::path::Path;

    use super::*;

    #[track_caller]
    fn check(family: i32, rest: &[u8], expected: Option<&str>) {
        let bytes = [&(family as u16).to_ne_bytes(), rest].concat();
        let resolve = |path: &[u8]| Path::new("/cwd").join(str::from_utf8(path).unwrap());
        let parsed = parse(&bytes, resolve).map(|address| address.to_string());
        assert_eq!(parsed.as_deref(), expected);
    }

    /// The part of a `sockaddr_in6` after its family, for port 80.
    fn ipv6(ip: Ipv6Addr) -> Vec<u8> {
        [[0, 80, 0, 0, 0, 0].as_slice(), &ip.octets()].concat()
    }

    #[test]
    fn an_ip_address_is_read_with_its_port() {
        check(libc::AF_INET, &[1, 0, 127, 0, 0, 1], Some("127.0.0.1:256"));
        check(libc::AF_INET6, &ipv6(Ipv6Addr::LOCALHOST), Some("[::1]:80"));
    }

    #[test]
    fn an_ipv4_address_inside_ipv6_is_read_as_ipv4() {
        let mapped = ipv6(Ipv4Addr::LOCALHOST.to_ipv6_mapped());
        check(libc::AF_INET6, &mapped, Some("127.0.0.1:80"));
    }

    #[test]
    fn a_unix_address_is_a_path_or_an_abstract_name() {
        check(libc::AF_UNIX, b"socket\0junk", Some("unix:/cwd/socket"));
        check(libc::AF_UNIX, b"\0name", Some("unix:@name"));
    }

    #[test]
    fn an_unknown_address_keeps_only_its_family() {
        check(99, &[1, 2], Some("address family 99"));
    }

    #[test]
    fn an_address_that_leads_nowhere_is_skipped() {
        check(libc::AF_UNSPEC, &[0; 14], None);
        check(libc::AF_NETLINK, &[0; 10], None);
        check(libc::AF_UNIX, &[], None);
        check(libc::AF_INET, &[0, 80, 127], None);
    }
}
