//! Effects: the files, programs and traffic of a test, recorded and kept as a snapshot.

use serde_json::json;

use crate::support::Project;

const EFFECTS_FILE: &str = "tests/snapshots/demo__made.effects";
const IDLE: &str = "act() {}";
const WRITING: &str = "act() { std::fs::create_dir_all(\"out/a\").unwrap() }";

/// Returns a project in which a macro makes the test `made`, which calls the function `act` defined as given.
fn project_with(act: &str) -> Project {
    Project::new(&format!(
        "macro_rules! case {{ ($name:ident) => {{ #[test] fn $name() {{ act() }} }} }}\n\
         case!(made);\n\
         fn {act}"
    ))
}

/// Returns a project whose one test has an effect, which is stored in [`EFFECTS_FILE`].
fn project_with_stored_effects() -> Project {
    let project = project_with(WRITING);
    project.snap("update --effects").exits(0);
    assert!(project.has(EFFECTS_FILE));
    project
}

/// Returns the `checkout` fixture with a bug that its tests do not notice.
fn checkout_that_charges_twice() -> Project {
    let project = Project::fixture("checkout").sharing_dependencies();
    let charge = "    charge(service, amount)?;";
    project.edit("src/lib.rs", charge, &format!("{charge}\n{charge}"));
    project
}

#[test]
fn the_same_code_has_the_same_effects_on_every_run() {
    let project = Project::fixture("checkout").sharing_dependencies();
    for _ in 0..5 {
        project.snap("--effects --check --tests").exits(0);
    }
}

#[test]
fn a_second_charge_is_a_difference_though_the_tests_pass() {
    let project = checkout_that_charges_twice();
    project.snap("--tests").exits(0);
    project
        .snap("--effects --tests")
        .exits(1)
        .says("+ http 127.0.0.1:PORT POST /charge amount=30")
        .says("1 snapshot did not match");
}

#[test]
fn accepted_effects_are_stored_without_their_secrets() {
    let project = checkout_that_charges_twice();
    project.snap("--effects --tests").exits(1);
    project.snap("accept").exits(0);
    project.snap("--effects --tests").exits(0);
    let stored = project.read("tests/snapshots/checkout.orders__an_order_is_placed.effects");
    assert_eq!(stored.matches("/charge").count(), 2, "{stored}");
    assert!(!stored.contains("test-key"), "{stored}");
}

#[test]
fn a_test_without_effects_has_no_file() {
    let project = project_with(IDLE);
    project.snap("--effects").exits(0);
    assert!(!project.has("tests"));
}

#[test]
fn a_check_shows_new_effects_and_writes_nothing() {
    let project = project_with(WRITING);
    project
        .snap("--effects --check")
        .exits(1)
        .says("+ create out/a/");
    assert!(!project.has("tests"));
}

#[test]
fn the_file_of_a_test_that_runs_is_not_pruned() {
    let project = project_with_stored_effects();
    project.snap("prune").exits(0);
    assert!(project.has(EFFECTS_FILE));
}

#[test]
fn the_file_of_a_test_for_another_platform_is_not_pruned() {
    let project = project_with_stored_effects();
    project.edit("src/lib.rs", "case!(made)", "#[cfg(windows)] case!(made)");
    project.snap("prune").exits(0).says("could make it");
    assert!(project.has(EFFECTS_FILE));
}

#[test]
fn the_file_of_a_test_that_is_gone_is_pruned_and_can_be_brought_back() {
    let project = project_with_stored_effects();
    project.edit("src/lib.rs", "case!(made);", "");
    project.snap("prune").exits(0).says("deleted");
    assert!(!project.has(EFFECTS_FILE));

    project.snap("undo").exits(0);
    project.append("src/lib.rs", "case!(made);");
    project.snap("--effects").exits(0);
}

#[test]
fn a_test_that_loses_its_effects_loses_its_file() {
    let project = project_with_stored_effects();
    project.edit("src/lib.rs", WRITING, IDLE);
    project
        .snap("update --effects")
        .exits(0)
        .says("- create out/a/");
    assert!(!project.has(EFFECTS_FILE));
}

#[test]
fn files_programs_and_traffic_of_a_test_and_its_children_are_recorded() {
    let project = Project::new(
        r#"use std::{fs, io::*, net::*, process::*};
        #[test] fn t() {
            fs::write("a", "").unwrap();
            fs::File::options().append(true).open("a").unwrap();
            fs::rename("a", "b").unwrap();
            Command::new("rm").arg("b").status().unwrap();
            fs::write(std::env::temp_dir().join(format!("{}.pid", id())), "").unwrap();
            let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
            udp.send_to(b"x", udp.local_addr().unwrap()).unwrap();
            let server = TcpListener::bind("127.0.0.1:0").unwrap();
            TcpStream::connect(server.local_addr().unwrap()).unwrap().write_all(b"\x16tls").unwrap();
            let parts = [IoSlice::new(b"GET /card/4242"), IoSlice::new(b" HTTP/1.1\r\n\r\n")];
            TcpStream::connect(server.local_addr().unwrap()).unwrap().write_vectored(&parts).unwrap();
            panic!()
        }"#,
    );
    let ran = project
        .cov("--effects --redact 'card/([0-9]+)' --reporter json")
        .exits(100)
        .says("effects │ change a");
    let expected = json!([
        "change a",
        "create $TMPDIR/PID.pid",
        "create a",
        "datagram 127.0.0.1:PORT",
        "http 127.0.0.1:PORT GET /card/[redacted]",
        "remove b",
        "rename a -> b",
        "run rm b",
        "send 127.0.0.1:PORT",
    ]);
    assert_eq!(ran.finished()["t"]["effects"], expected);
}

#[test]
fn a_large_body_arrives_whole_and_reads_the_same_whether_or_not_the_socket_waits() {
    let project = Project::new(
        r#"use std::{io::*, net::*};
        fn upload(nonblocking: bool) {
            let server = TcpListener::bind("127.0.0.1:0").unwrap();
            let mut client = TcpStream::connect(server.local_addr().unwrap()).unwrap();
            let reader = std::thread::spawn(move || {
                let (mut stream, _) = server.accept().unwrap();
                let mut all = vec![];
                stream.read_to_end(&mut all).unwrap();
                all
            });
            let head = b"PUT / HTTP/1.1\r\nContent-Length: 20000000\r\n\r\n";
            let request = [head.to_vec(), b"abcde".repeat(4_000_000)].concat();
            client.set_nonblocking(nonblocking).unwrap();
            let mut rest = &request[..];
            while !rest.is_empty() {
                match client.write(rest) {
                    Ok(written) => rest = &rest[written..],
                    Err(error) => assert_eq!(error.kind(), ErrorKind::WouldBlock),
                }
            }
            drop(client);
            assert!(reader.join().unwrap() == request);
        }
        #[test] fn waits() { upload(false) }
        #[test] fn does_not_wait() { upload(true) }"#,
    );
    let finished = project
        .cov("--effects --reporter json")
        .exits(0)
        .says("PUT / (20000000 bytes, digest ")
        .finished();
    assert_eq!(
        finished["waits"]["effects"],
        finished["does_not_wait"]["effects"]
    );
}

#[test]
fn bytes_count_whichever_call_puts_them_on_a_socket() {
    let project = project_with(
        r#"act() {
            use std::{io::*, net::*, os::fd::AsRawFd};
            extern "C" {
                fn pwritev2(to: i32, buffers: *const IoSlice, count: i32, offset: i64, flags: i32) -> isize;
                fn sendfile(to: i32, from: i32, offset: usize, size: usize) -> isize;
                fn splice(from: i32, offset: usize, to: i32, to_offset: usize, size: usize, flags: u32) -> isize;
            }
            let server = TcpListener::bind("127.0.0.1:0").unwrap();
            let sockets = [(); 3].map(|_| TcpStream::connect(server.local_addr().unwrap()).unwrap());
            let file = std::fs::File::open("Cargo.toml").unwrap();
            let (reader, mut writer) = pipe().unwrap();
            writer.write_all(b"x").unwrap();
            let request = IoSlice::new(b"GET /a HTTP/1.1\r\n\r\n");
            unsafe {
                assert_eq!(pwritev2(sockets[0].as_raw_fd(), &request, 1, -1, 0), 19);
                assert_eq!(sendfile(sockets[1].as_raw_fd(), file.as_raw_fd(), 0, 1), 1);
                assert_eq!(splice(reader.as_raw_fd(), 0, sockets[2].as_raw_fd(), 0, 1, 0), 1);
            }
        }"#,
    );
    project.snap("update --lib --effects").exits(0);
    let stored = project.read(EFFECTS_FILE);
    let expected = "http 127.0.0.1:PORT GET /a\nsend 127.0.0.1:PORT\nsend 127.0.0.1:PORT\n";
    assert!(stored.ends_with(expected), "{stored}");
}
