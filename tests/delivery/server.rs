//! A web server on a free port of this machine, which answers until the tests end.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;

pub(super) struct Request {
    pub(super) method: String,
    /// The path and the query.
    pub(super) target: String,
    /// By their names in lower case.
    pub(super) headers: BTreeMap<String, String>,
    pub(super) body: Vec<u8>,
}

/// Starts a server and returns its address. `answer` gives the status and the body.
pub(super) fn serve(answer: impl Fn(&Request) -> (u16, Vec<u8>) + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for stream in listener.incoming() {
            let mut stream = stream.unwrap();
            let (status, body) = answer(&read_request(&stream));
            let size = body.len();
            let head = format!(
                "HTTP/1.1 {status} -\r\nContent-Length: {size}\r\nConnection: close\r\n\r\n"
            );
            // A client may leave once it has seen the status.
            _ = stream.write_all(&[head.as_bytes(), &body].concat());
        }
    });
    address
}

fn read_request(stream: &TcpStream) -> Request {
    let mut reader = BufReader::new(stream);
    let mut lines = reader.by_ref().lines().map(Result::unwrap);
    let first = lines.next().unwrap();
    let words: Vec<_> = first.split(' ').collect();
    let mut headers = BTreeMap::new();
    for line in lines.take_while(|line| !line.is_empty()) {
        let (name, value) = line.split_once(':').unwrap();
        headers.insert(name.to_lowercase(), value.trim().to_owned());
    }
    let size = headers.get("content-length");
    let mut body = vec![0; size.map_or(0, |size| size.parse().unwrap())];
    reader.read_exact(&mut body).unwrap();
    Request {
        method: words[0].to_owned(),
        target: words[1].to_owned(),
        headers,
        body,
    }
}
