//! Guards on the network, on writing and on starting programs. Every server here is the test's own, on loopback.

use std::net::{TcpListener, UdpSocket};

use crate::support::Project;

/// Three servers, and a project whose tests call each of them and two Unix sockets.
struct Network {
    allowed: TcpListener,
    other: TcpListener,
    datagrams: UdpSocket,
    project: Project,
}

impl Network {
    fn new() -> Self {
        let allowed = TcpListener::bind("127.0.0.1:0").unwrap();
        let other = TcpListener::bind("127.0.0.1:0").unwrap();
        let datagrams = UdpSocket::bind("127.0.0.1:0").unwrap();
        other.set_nonblocking(true).unwrap();
        datagrams.set_nonblocking(true).unwrap();
        let project = Project::new(&format!(
            r#"use std::{{net::*, os::unix::net::*}};
            #[test] fn allowed() {{ TcpStream::connect("{allowed}").unwrap(); }}
            #[test] fn own_socket() {{
                let path = std::env::temp_dir().join("s");
                let _server = UnixListener::bind(&path).unwrap();
                UnixStream::connect(path).unwrap();
            }}
            #[test] fn tcp() {{ _ = TcpStream::connect("{other}"); }}
            #[test] fn udp() {{ _ = UdpSocket::bind("127.0.0.1:0").unwrap().send_to(b"x", "{datagrams}"); }}
            #[test] fn unix() {{
                let _server = UnixListener::bind("s").unwrap();
                _ = UnixStream::connect("s");
                std::fs::remove_file("s").unwrap();
            }}"#,
            allowed = allowed.local_addr().unwrap(),
            other = other.local_addr().unwrap(),
            datagrams = datagrams.local_addr().unwrap(),
        ));
        Self {
            allowed,
            other,
            datagrams,
            project,
        }
    }
}

/// Returns a project whose harness profile `strict` allows no network, and no program but `sh`.
fn strict_project(library: &str) -> Project {
    let project = Project::new(library);
    project.append(
        "Cargo.toml",
        "[workspace.metadata.harness.strict]\nallow-run = ['sh']\nallow-net = []\n",
    );
    project
}

#[test]
fn nothing_reaches_an_address_that_is_not_allowed() {
    let network = Network::new();
    let port = network.allowed.local_addr().unwrap().port();
    let other = network.other.local_addr().unwrap();
    network
        .project
        .cov(&format!(
            "--allow-net localhost:{port} --retries 1 --reporter json"
        ))
        .exits(100)
        .verdicts("allowed=passed own_socket=passed tcp=blocked udp=blocked unix=blocked")
        .omits("test-retried")
        .says(&format!(
            "connecting to {other} was refused; --allow-net {other} would allow it"
        ));
    assert!(network.other.accept().is_err());
    assert!(network.datagrams.recv(&mut [0]).is_err());
}

#[test]
fn every_port_of_a_host_and_every_socket_in_a_folder_can_be_allowed() {
    let network = Network::new();
    let folder = network.project.root.display();
    network
        .project
        .cov(&format!(
            "--allow-net '127.0.0.1:*' --allow-net 'unix:{folder}'"
        ))
        .exits(0);
}

#[test]
fn a_blocked_test_can_stop_the_run() {
    let network = Network::new();
    network
        .project
        .cov("--allow-net none --stop-on-blocked -- --test-threads 1")
        .exits(100)
        .says("not run");
}

#[test]
fn no_way_leads_out_of_an_allowed_folder() {
    let project = Project::new(
        r#"use std::{fs, os::unix::fs::*};
        #[test] fn allowed() {
            fs::create_dir_all("src").unwrap();
            fs::write("out/x", "").unwrap();
            fs::write("/dev/stdout", "").unwrap();
        }
        #[test] fn chmod() { _ = fs::File::open("keep").unwrap().set_permissions(fs::Permissions::from_mode(0)); }
        #[test] fn dots() { _ = fs::write("out/../keep", ""); }
        #[test] fn hard_link() { _ = fs::hard_link("keep", "out/hard"); }
        #[test] fn link() {
            let link = std::env::temp_dir().join("l");
            symlink(fs::canonicalize("keep").unwrap(), &link).unwrap();
            _ = fs::write(link, "");
        }
        #[test] fn prefix() { _ = fs::write("outside", ""); }
        #[test] fn rename() { _ = fs::rename("keep", "out/moved"); }
        #[test] fn shell() {
            _ = std::process::Command::new("sh").args(["-c", "cd src; echo > /proc/self/cwd/../keep"]).status();
        }"#,
    );
    project.write("keep", "kept");
    project.write("out/x", "");
    let before = project.files();
    project.cov("--allow-write out --reporter json").exits(100).says("--allow-write").verdicts(
        "allowed=passed chmod=blocked dots=blocked hard_link=blocked link=blocked prefix=blocked \
         rename=blocked shell=blocked",
    );
    assert_eq!(project.files(), before);
}

#[test]
fn a_program_that_is_not_allowed_does_not_start() {
    let project = strict_project(
        r#"use std::process::Command;
        #[test] fn allowed() { assert!(Command::new("sh").args(["-c", ":"]).status().unwrap().success()); }
        #[test] fn grandchild() { _ = Command::new("sh").args(["-c", "touch made"]).status(); }
        #[test] fn missing() { assert!(Command::new("no-such-program").status().is_err()); }"#,
    );
    project
        .snap("--harness strict --reporter json")
        .exits(100)
        .says("--allow-run touch would allow it")
        .verdicts("allowed=passed grandchild=blocked missing=passed");
    assert!(!project.has("made"));
}

#[test]
fn an_empty_list_in_a_profile_allows_nothing() {
    strict_project("#[test] fn t() {}")
        .snap("--harness strict --reporter json")
        .exits(0)
        .says(r#""allow-net":["none"]"#);
}

#[test]
fn doctests_are_not_run_under_a_guard() {
    let project = strict_project(
        r#"/// ```
        /// std::fs::write("made", "").unwrap();
        /// ```
        pub fn f() {}
        #[test] fn t() {}"#,
    );
    project
        .snap("--harness strict --reporter json")
        .exits(0)
        .says("doctests are not run")
        .verdicts("t=passed");
    assert!(!project.has("made"));
}

#[test]
fn io_uring_is_unsupported_under_a_guard() {
    let project = strict_project(
        r#"#[test] fn t() {
            extern "C" { fn syscall(number: i64, ...) -> i64; }
            const IO_URING_SETUP: i64 = 425;
            unsafe { syscall(IO_URING_SETUP, 1, 0) };
            assert_eq!(std::io::Error::last_os_error().kind(), std::io::ErrorKind::Unsupported);
        }"#,
    );
    project
        .snap("--harness strict --reporter json")
        .exits(0)
        .verdicts("t=passed");
}

#[test]
fn snapshots_are_collected_under_every_guard() {
    let project = Project::with_insta(
        "#[test] fn t() { insta::assert_snapshot!(1); insta::assert_snapshot!(2, @\"\"); }",
    );
    project
        .snap("update --lib --effects --allow-write none --allow-run none --allow-net none")
        .exits(0)
        .says("Accepted 2 snapshots");
}

#[test]
fn a_guard_that_cannot_be_enforced_is_an_error() {
    let project = Project::new(
        r#"#[test] fn t() {
            let inner = std::process::Command::new("cargo-snap").args(["--allow-net", "none"]).output().unwrap();
            assert_eq!(inner.status.code(), Some(2));
            assert!(String::from_utf8_lossy(&inner.stderr).contains("another program already observes"));
        }"#,
    );
    project
        .snap("--lib --allow-net none")
        .exits(0)
        .says("1 passed");
}

#[test]
fn attributes_cannot_be_changed_through_a_file_that_is_open_for_reading() {
    let project = Project::new(
        r#"use std::{fs::File, os::fd::AsRawFd};
        extern "C" { fn ioctl(file: i32, request: u64, ...) -> i32; fn syscall(number: i64, ...) -> i64; }
        fn control(request: u64) {
            let file = File::open("keep").unwrap();
            unsafe { ioctl(file.as_raw_fd(), request, [0u64; 4].as_mut_ptr()) };
        }
        #[test] fn file_setattr() { unsafe { syscall(469, -100i64, b"keep\0".as_ptr(), [0u64; 3].as_ptr(), 24i64, 0i64) }; }
        #[test] fn get_flags() { control(0x8008_6601) }
        #[test] fn set_attributes() { control(0x401c_5820) }
        #[test] fn set_flags() { control(0x4008_6602) }"#,
    );
    project.write("keep", "kept");
    project
        .snap("--lib --allow-write none --reporter json")
        .exits(100)
        .verdicts("file_setattr=blocked get_flags=passed set_attributes=blocked set_flags=blocked");
}
