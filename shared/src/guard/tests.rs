use std::path::{Path, PathBuf};

use proptest::prelude::*;

use super::effects::Effects;
use super::http::{BODY_LIMIT, Stream};
use super::normalizer::Normalizer;
use super::*;
use crate::system::os::FileChange;

fn address(text: &str) -> Address {
    Address::Ip(text.parse().unwrap())
}

fn lines(effects: Effects, redactions: &[&str]) -> Vec<String> {
    let redactions = redactions
        .iter()
        .map(|pattern| regex::Regex::new(pattern).unwrap())
        .collect();
    let steady = Normalizer::new(Path::new("/app"), &["/app/target".into()], redactions);
    effects.lines(&steady, Path::new("/scratch/7"), "t-0123abcd")
}

fn sending(bytes: &[u8]) -> Effects {
    let mut effects = Effects::default();
    effects.add(Call::Connect {
        socket: 1,
        transport: Transport::Stream,
        to: address("127.0.0.1:40123"),
    });
    effects.sent(1, bytes);
    effects
}

#[test]
fn rules_for_addresses_mean_what_the_manual_says() {
    let cases = [
        ("127.0.0.1:80", "127.0.0.1:80", true),
        ("127.0.0.1:80", "127.0.0.1:81", false),
        ("127.0.0.1:*", "127.0.0.2:80", false),
        ("127.0.0.1:*", "[::1]:80", false),
        ("localhost:*", "[::1]:80", true),
        ("localhost:*", "192.0.2.1:53", false),
        ("[::1]:80", "[::1]:80", true),
        ("*:443", "192.0.2.1:443", true),
        ("none", "127.0.0.1:80", false),
    ];
    for (rule, to, allowed) in cases {
        assert_eq!(
            Rules::new(vec![rule.parse().unwrap()], &[], &[]).allow_net(&address(to)),
            allowed,
            "{rule} {to}"
        );
    }
    for rule in [
        "",
        "localhost",
        ":80",
        "a:0",
        "a:65536",
        "::1:80",
        "[x]:80",
        "1.2.3:80",
        "http://a:80",
        "*.a:80",
        "unix:a",
    ] {
        assert!(rule.parse::<NetRule>().is_err(), "{rule}");
    }
}

#[cfg(unix)]
#[test]
fn a_path_is_followed_through_links_and_dots_even_where_it_does_not_exist() {
    let folder = tempfile::tempdir().unwrap();
    let top = folder.path().canonicalize().unwrap();
    std::fs::create_dir_all(top.join("a/b")).unwrap();
    for (target, name) in [
        ("a/b", "down"),
        ("../missing", "a/dangling"),
        ("loop", "loop"),
    ] {
        std::os::unix::fs::symlink(target, top.join(name)).unwrap();
    }
    for (given, expected) in [
        ("down/../x", "a/x"),
        ("a/dangling", "missing"),
        ("./a/b/../../y", "y"),
        ("loop", "loop"),
    ] {
        assert_eq!(real_path(&top.join(given), None), top.join(expected));
    }
}

#[test]
fn nothing_that_varies_is_in_the_lines() {
    let mut effects = Effects::default();
    effects.saw_process(4321);
    let file = |change, path: &str| Call::File(change, PathBuf::from(path));
    for call in [
        file(FileChange::CreateFolder, "/app/out"),
        file(FileChange::Create, "/app/out/4321.log"),
        file(FileChange::CreateFolder, "/scratch/7/jobqwerty"),
        file(
            FileChange::Create,
            "/scratch/7/jobqwerty/receipt-1766000000.txt",
        ),
        Call::Rename {
            from: "/app/.tmpAb3dE9".into(),
            to: "/app/target/tmp/x".into(),
        },
        Call::Run {
            program: "/app/target/debug/t-0123abcd".into(),
            args: vec!["--at=localhost:5555".into(), "/v1/app/x".into()],
        },
    ] {
        effects.add(call);
    }
    let expected = [
        "create $TMPDIR/*/receipt-*.txt",
        "create out/PID.log",
        "rename .tmp* -> $TARGET/tmp/x",
        "run $TEST --at=localhost:PORT /v1/app/x",
    ];
    assert_eq!(lines(effects, &[]), expected);
}

#[test]
fn credentials_and_the_users_patterns_are_redacted() {
    let body = r#"{"password": "hunter2", "card": "4242"}"#;
    let request = format!(
        "PUT /me?token=s3&v=1 HTTP/1.1\r\nAuthorization: Bearer s1\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    );
    let mut effects = sending(request.as_bytes());
    let args = ["-H", "Authorization: Bearer s2", "http://me:s4@shop/"]
        .map(String::from)
        .to_vec();
    effects.add(Call::Run {
        program: "/bin/curl".into(),
        args,
    });
    let expected = [
        r#"http 127.0.0.1:PORT PUT /me?token=[redacted]&v=1 {"password": "[redacted]", "card": "[redacted]"}"#,
        r#"run curl -H "Authorization: [redacted]" http://me:[redacted]@shop/"#,
    ];
    assert_eq!(lines(effects, &[r#""card": "(\d+)""#]), expected);
}

#[test]
fn a_long_body_is_its_length_and_digest_and_other_traffic_its_destination() {
    let post = |body: String| {
        lines(
            sending(
                format!(
                    "POST / HTTP/1.1\r\nContent-Length: {}\r\n\r\n{body}",
                    body.len()
                )
                .as_bytes(),
            ),
            &[],
        )
    };
    assert!(post("a".repeat(BODY_LIMIT))[0].ends_with("aaaa"));
    let [one, other] = ["a", "b"].map(|last| post("a".repeat(BODY_LIMIT) + last));
    assert!(
        one[0].starts_with("http 127.0.0.1:PORT POST / (8193 bytes, digest ") && one != other,
        "{one:?}"
    );
    assert_eq!(
        lines(sending(b"\x16\x03\x01"), &[]),
        ["send 127.0.0.1:PORT"]
    );
    assert_eq!(lines(sending(b""), &[]), ["connect 127.0.0.1:PORT"]);
}

proptest! {
    #![proptest_config(crate::system::testing::seeded(256))]

    #[test]
    fn requests_are_the_same_however_they_are_cut_into_writes(size in 1usize..60) {
        let bytes = b"POST /a HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n3;x\r\nc\nd\r\n0\r\nT: 1\r\n\r\n\
            GET /b HTTP/1.1\r\n\r\nPUT /c HTTP/1.0\r\ncontent-length: 2\r\n\r\nhi";
        let mut stream = Stream::default();
        let seen: Vec<_> = bytes.chunks(size).flat_map(|piece| stream.push(piece)).map(|r| format!("{} {} {}", r.method, r.path, r.body)).collect();
        prop_assert_eq!(seen, ["POST /a abc\nd", "GET /b ", "PUT /c hi"]);
    }
}
