//! Every server here is the test's own, on loopback.

use std::net::{TcpListener, UdpSocket};

use crate::support::Project;

#[test]
fn nothing_reaches_an_address_that_is_not_allowed() {
    let [allowed, other] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
    let [yes, no, datagrams] =
        [allowed.local_addr(), other.local_addr(), udp.local_addr()].map(Result::unwrap);
    let project = Project::new(&format!(
        r#"use std::{{net::*, os::unix::net::*}};
        #[test] fn allowed() {{ TcpStream::connect("{yes}").unwrap(); }}
        #[test] fn own_socket() {{
            let (path, _server) = (std::env::temp_dir().join("s"), UnixListener::bind(std::env::temp_dir().join("s")).unwrap());
            UnixStream::connect(path).unwrap();
        }}
        #[test] fn tcp() {{ _ = TcpStream::connect("{no}"); }}
        #[test] fn udp() {{ _ = UdpSocket::bind("127.0.0.1:0").unwrap().send_to(b"x", "{datagrams}"); }}
        #[test] fn unix() {{ let _server = UnixListener::bind("s").unwrap(); _ = UnixStream::connect("s"); std::fs::remove_file("s").unwrap(); }}"#
    ));
    let ran = project
        .cov(&format!(
            "--allow-net localhost:{} --retries 1 --reporter json",
            yes.port()
        ))
        .exits(100);
    let ran = ran
        .verdicts("allowed=passed own_socket=passed tcp=blocked udp=blocked unix=blocked")
        .omits("test-retried");
    ran.says(&format!(
        "connecting to {no} was refused; --allow-net {no} would allow it"
    ));
    other
        .set_nonblocking(true)
        .and_then(|()| udp.set_nonblocking(true))
        .unwrap();
    assert!(other.accept().is_err() && udp.recv(&mut [0]).is_err());
    project
        .cov(&format!(
            "--allow-net '127.0.0.1:*' --allow-net 'unix:{}'",
            project.root.display()
        ))
        .exits(0);
    project
        .cov("--allow-net none --stop-on-blocked -- --test-threads 1")
        .exits(100)
        .says("not run");
}

#[test]
fn no_way_leads_out_of_an_allowed_folder() {
    let project = Project::new(
        r#"use std::{fs, os::unix::fs::*};
        #[test] fn allowed() { fs::create_dir_all("src").unwrap(); fs::write("out/x", "").unwrap(); fs::write("/dev/stdout", "").unwrap(); }
        #[test] fn chmod() { _ = fs::File::open("keep").unwrap().set_permissions(fs::Permissions::from_mode(0)); }
        #[test] fn dots() { _ = fs::write("out/../keep", ""); }
        #[test] fn hard_link() { _ = fs::hard_link("keep", "out/hard"); }
        #[test] fn link() { let link = std::env::temp_dir().join("l"); symlink(fs::canonicalize("keep").unwrap(), &link).unwrap(); _ = fs::write(link, ""); }
        #[test] fn prefix() { _ = fs::write("outside", ""); }
        #[test] fn rename() { _ = fs::rename("keep", "out/moved"); }
        #[test] fn shell() { _ = std::process::Command::new("sh").args(["-c", "cd src; echo > /proc/self/cwd/../keep"]).status(); }"#,
    );
    project.write("keep", "kept");
    project.write("out/x", "");
    let before = project.files();
    let ran = project
        .cov("--allow-write out --reporter json")
        .exits(100)
        .says("--allow-write");
    ran.verdicts("allowed=passed chmod=blocked dots=blocked hard_link=blocked link=blocked prefix=blocked rename=blocked shell=blocked");
    assert_eq!(project.files(), before);
}

#[test]
fn a_program_that_is_not_allowed_does_not_start() {
    let project = Project::new(
        r#"use std::process::Command;
        /// ```
        /// std::fs::write("made", "").unwrap();
        /// ```
        pub fn f() {}
        #[test] fn allowed() { assert!(Command::new("sh").args(["-c", ":"]).status().unwrap().success()); }
        #[test] fn grandchild() { _ = Command::new("sh").args(["-c", "touch made"]).status(); }
        #[test] fn missing() { assert!(Command::new("no-such-program").status().is_err()); }
        #[test] fn ring() {
            extern "C" { fn syscall(number: i64, ...) -> i64; }
            unsafe { syscall(425, 1, 0) };
            assert_eq!(std::io::Error::last_os_error().kind(), std::io::ErrorKind::Unsupported);
        }"#,
    );
    project.append(
        "Cargo.toml",
        "[workspace.metadata.harness.strict]\nallow-run = ['sh']\nallow-net = []\n",
    );
    let ran = project
        .snap("--harness strict --reporter json")
        .exits(100)
        .says("--allow-run touch would allow it");
    ran.says(r#""allow-net":["none"]"#)
        .says("doctests are not run")
        .verdicts("allowed=passed grandchild=blocked missing=passed ring=passed");
    assert!(!project.has("made"));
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
