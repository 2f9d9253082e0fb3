use serde_json::json;

use crate::support::Project;

#[test]
fn a_second_charge_is_a_difference_though_the_tests_pass() {
    let project = Project::fixture("checkout").sharing_dependencies();
    for _ in 0..5 {
        project.snap("--effects --check --tests").exits(0);
    }
    project.edit(
        "src/lib.rs",
        "    charge(service, amount)?;",
        "    charge(service, amount)?;\n    charge(service, amount)?;",
    );
    project.snap("--tests").exits(0);
    project
        .snap("--effects --tests")
        .exits(1)
        .says("+ http 127.0.0.1:PORT POST /charge amount=30")
        .says("1 snapshot did not match");
    project.snap("accept").exits(0);
    project.snap("--effects --tests").exits(0);
    let stored = project.read("tests/snapshots/checkout.orders__an_order_is_placed.effects");
    assert!(
        stored.matches("/charge").count() == 2 && !stored.contains("test-key"),
        "{stored}"
    );
}

#[test]
fn a_test_has_a_file_for_as_long_as_it_exists_and_has_effects() {
    const FILE: &str = "tests/snapshots/demo__made.effects";
    let project = Project::new(
        "macro_rules! case { ($name:ident) => { #[test] fn $name() { act() } } }\ncase!(made);\nfn act() {}",
    );
    project.snap("--effects").exits(0);
    assert!(!project.has("tests"));
    let (idle, writing) = (
        "act() {}",
        "act() { std::fs::create_dir_all(\"out/a\").unwrap() }",
    );
    project.edit("src/lib.rs", idle, writing);
    project
        .snap("--effects --check")
        .exits(1)
        .says("+ create out/a/");
    assert!(!project.has("tests"));
    project.snap("update --effects").exits(0);
    project.snap("prune").exits(0);
    project.edit("src/lib.rs", "case!(made)", "#[cfg(windows)] case!(made)");
    project.snap("prune").exits(0).says("could make it");
    project.edit("src/lib.rs", "#[cfg(windows)] case!(made);", "");
    project.snap("prune").exits(0).says("deleted");
    project.snap("undo").exits(0);
    project.append("src/lib.rs", "case!(made);");
    project.snap("--effects").exits(0);
    project.edit("src/lib.rs", writing, idle);
    project
        .snap("update --effects")
        .exits(0)
        .says("- create out/a/");
    assert!(!project.has(FILE));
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
            let reader = std::thread::spawn(move || { let mut all = vec![]; server.accept().unwrap().0.read_to_end(&mut all).unwrap(); all });
            let request = [b"PUT / HTTP/1.1\r\nContent-Length: 20000000\r\n\r\n".to_vec(), b"abcde".repeat(4_000_000)].concat();
            client.set_nonblocking(nonblocking).unwrap();
            let mut rest = &request[..];
            while !rest.is_empty() {
                rest = &rest[client.write(rest).unwrap_or_else(|error| { assert_eq!(error.kind(), ErrorKind::WouldBlock); 0 })..];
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
