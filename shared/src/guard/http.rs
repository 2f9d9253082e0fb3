//! Finding the HTTP/1 requests in the bytes that a client sends, however it cuts them into writes.

use httparse::Status;

use crate::system::Digester;

/// Of a body that is longer than this, only the length and the digest are kept.
const MAX_BODY_SIZE: usize = 8 << 10;
/// A head that is longer than this, or has more headers, is not taken for HTTP.
const MAX_HEAD_SIZE: usize = 64 << 10;
const MAX_HEADERS: usize = 128;

/// An HTTP request. It keeps no header but `Host`, so a credential in a header is never stored.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Request {
    pub(super) method: String,
    pub(super) host: Option<String>,
    pub(super) path: String,
    /// The text of the body, or a summary if it is long or binary.
    pub(super) body: String,
}

/// Parses the bytes that are sent on one connection.
#[derive(Default)]
pub(super) struct RequestParser {
    /// The bytes so far of a head, or of a line between chunks.
    buffer: Vec<u8>,
    current: Option<PartialRequest>,
    has_given_up: bool,
}

/// The bytes are not HTTP/1.
struct NotHttp;

impl RequestParser {
    /// Takes the next bytes, and returns the requests that they complete.
    pub(super) fn push(&mut self, mut bytes: &[u8]) -> Vec<Request> {
        let mut requests = Vec::new();
        while !bytes.is_empty() && !self.has_given_up {
            let taken = match &mut self.current {
                Some(request) if request.expects_data() => request.take_data(bytes),
                _ => self.take_line(bytes),
            };
            bytes = &bytes[taken..];
            if let Some(request) = self.current.take_if(|request| request.is_complete()) {
                requests.push(request.finish());
            }
        }
        requests
    }

    /// Whether the client has sent something other than HTTP, after which nothing more is parsed.
    pub(super) fn has_given_up(&self) -> bool {
        self.has_given_up
    }

    /// Returns the request whose body was never sent to its end, if there is one.
    pub(super) fn into_unfinished(self) -> Option<Request> {
        let mut request = self.current?.finish();
        request.body.push_str(" (unfinished)");
        Some(request)
    }

    /// Takes bytes up to the end of a line, and returns how many it took.
    fn take_line(&mut self, bytes: &[u8]) -> usize {
        let line_size = memchr::memchr(b'\n', bytes).map_or(bytes.len(), |newline| newline + 1);
        let taken = line_size.min(MAX_HEAD_SIZE + 1);
        self.buffer.extend_from_slice(&bytes[..taken]);
        self.has_given_up = self.buffer.len() > MAX_HEAD_SIZE || self.parse_buffer().is_err();
        taken
    }

    /// Parses and empties the buffer if it holds a whole head, or a whole line between chunks.
    fn parse_buffer(&mut self) -> Result<(), NotHttp> {
        if let Some(request) = &mut self.current {
            if self.buffer.ends_with(b"\n") {
                request.expected = request.expected.after_line(&self.buffer)?;
                self.buffer.clear();
            }
        } else if let Some(request) = parse_head(&self.buffer)? {
            self.current = Some(request);
            self.buffer.clear();
        }
        Ok(())
    }
}

/// Parses a request line and its headers. Returns `None` if more of them is to come.
fn parse_head(bytes: &[u8]) -> Result<Option<PartialRequest>, NotHttp> {
    let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
    let mut head = httparse::Request::new(&mut headers);
    if head.parse(bytes).map_err(|_| NotHttp)?.is_partial() {
        return Ok(None);
    }
    let expected = if header(&head, "transfer-encoding").is_some() {
        Expected::ChunkSize
    } else if let Some(length) = header(&head, "content-length") {
        Expected::Data(length.parse().map_err(|_| NotHttp)?)
    } else {
        Expected::NOTHING
    };
    Ok(Some(PartialRequest {
        method: head.method.ok_or(NotHttp)?.to_owned(),
        host: header(&head, "host"),
        path: head.path.ok_or(NotHttp)?.to_owned(),
        expected,
        body: Body {
            boundary: multipart_boundary(&head),
            ..Body::default()
        },
    }))
}

fn header(head: &httparse::Request<'_, '_>, name: &str) -> Option<String> {
    let header = head
        .headers
        .iter()
        .find(|header| header.name.eq_ignore_ascii_case(name))?;
    Some(String::from_utf8_lossy(header.value).trim().to_owned())
}

fn multipart_boundary(head: &httparse::Request<'_, '_>) -> Option<String> {
    let content_type = header(head, "content-type")?;
    let boundary = parameter(&content_type, "boundary")?;
    (!boundary.is_empty()).then(|| boundary.to_owned())
}

/// Finds a parameter in a header's value, such as `a` in `text/plain; a="1"; b=2`.
fn parameter<'a>(header: &'a str, wanted: &str) -> Option<&'a str> {
    let mut is_quoted = false;
    let ends_parameter = |c: char| {
        is_quoted ^= c == '"';
        c == ';' && !is_quoted
    };
    for parameter in header.split(ends_parameter) {
        if let Some((name, value)) = parameter.split_once('=')
            && name.trim().eq_ignore_ascii_case(wanted)
        {
            return Some(value.trim().trim_matches('"'));
        }
    }
    None
}

/// What comes next in the body of a request.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Expected {
    /// This many bytes, which end the request.
    Data(u64),
    /// The line that gives the size of a chunk.
    ChunkSize,
    /// This many bytes, which end a chunk.
    ChunkData(u64),
    /// The line break after a chunk.
    ChunkEnd,
    /// A header after the last chunk, or the empty line that ends the request.
    Trailer,
}

impl Expected {
    /// The request is complete.
    const NOTHING: Self = Self::Data(0);

    /// Returns what comes after a whole line of a chunked body.
    fn after_line(self, line: &[u8]) -> Result<Self, NotHttp> {
        match self {
            Self::ChunkSize => match httparse::parse_chunk_size(line) {
                Ok(Status::Complete((_, 0))) => Ok(Self::Trailer),
                Ok(Status::Complete((_, size))) => Ok(Self::ChunkData(size)),
                Ok(Status::Partial) | Err(_) => Err(NotHttp),
            },
            Self::Trailer if line.trim_ascii().is_empty() => Ok(Self::NOTHING),
            Self::Trailer => Ok(Self::Trailer),
            _ => Ok(Self::ChunkSize),
        }
    }
}

/// A request whose body is still coming.
struct PartialRequest {
    method: String,
    host: Option<String>,
    path: String,
    expected: Expected,
    body: Body,
}

impl PartialRequest {
    fn expects_data(&self) -> bool {
        matches!(self.expected, Expected::Data(_) | Expected::ChunkData(_))
    }

    fn is_complete(&self) -> bool {
        self.expected == Expected::NOTHING
    }

    /// Takes the bytes that belong to the body, and returns how many it took.
    fn take_data(&mut self, bytes: &[u8]) -> usize {
        let (Expected::Data(left) | Expected::ChunkData(left)) = &mut self.expected else {
            return 0;
        };
        let taken = usize::try_from(*left)
            .unwrap_or(usize::MAX)
            .min(bytes.len());
        *left -= taken as u64;
        self.body.add(&bytes[..taken]);
        if self.expected == Expected::ChunkData(0) {
            self.expected = Expected::ChunkEnd;
        }
        taken
    }

    fn finish(self) -> Request {
        Request {
            method: self.method,
            host: self.host,
            path: self.path,
            body: self.body.into_text(),
        }
    }
}

/// What is kept of a body while it comes in.
#[derive(Default)]
struct Body {
    /// The separator of a multipart body, which the client chooses at random.
    boundary: Option<String>,
    /// The first [`MAX_BODY_SIZE`] bytes.
    start: Vec<u8>,
    size: u64,
    digester: Digester,
}

impl Body {
    fn add(&mut self, bytes: &[u8]) {
        self.size += bytes.len() as u64;
        self.digester.add(bytes);
        let kept = bytes.len().min(MAX_BODY_SIZE - self.start.len());
        self.start.extend_from_slice(&bytes[..kept]);
    }

    fn into_text(self) -> String {
        let is_whole = self.size == self.start.len() as u64;
        if is_whole && let Ok(text) = String::from_utf8(self.start) {
            return match &self.boundary {
                Some(boundary) => text.replace(boundary, "BOUNDARY"),
                None => text,
            };
        }
        match self.boundary {
            // A digest would cover the random boundary, and so differ on every run.
            Some(_) => format!("({} bytes, multipart)", self.size),
            None => format!("({} bytes, digest {})", self.size, self.digester.finish()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::system::Digest;

    const MULTIPART: &str = "multipart/form-data; boundary=\"x7f\"";

    #[track_caller]
    fn check_body(content_type: &str, body: impl AsRef<[u8]>, expected: &str) {
        let body = body.as_ref();
        let head = format!(
            "POST / HTTP/1.1\r\nContent-Type: {content_type}\r\nContent-Length: {}\r\n\r\n",
            body.len()
        );
        let requests = RequestParser::default().push(&[head.as_bytes(), body].concat());
        assert_eq!(requests[0].body, expected);
    }

    #[test]
    fn requests_are_the_same_however_they_are_cut_into_writes() {
        let bytes = b"POST /a HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n\
            2\r\nab\r\n3;x\r\nc\nd\r\n0\r\nT: 1\r\n\r\n\
            GET /b HTTP/1.1\r\n\r\n\
            PUT /c HTTP/1.0\r\ncontent-length: 2\r\n\r\nhi";
        for size in 1..=bytes.len() {
            let mut parser = RequestParser::default();
            let mut seen = Vec::new();
            for piece in bytes.chunks(size) {
                for request in parser.push(piece) {
                    seen.push([request.method, request.path, request.body].join(" "));
                }
            }
            assert_eq!(seen, ["POST /a abc\nd", "GET /b ", "PUT /c hi"], "{size}");
        }
    }

    #[test]
    fn a_body_up_to_the_limit_is_kept() {
        let body = "a".repeat(MAX_BODY_SIZE);
        check_body("text/plain", &body, &body);
    }

    #[test]
    fn a_long_or_binary_body_becomes_its_length_and_digest() {
        for body in [vec![b'a'; MAX_BODY_SIZE + 1], vec![0xff]] {
            let expected = format!("({} bytes, digest {})", body.len(), Digest::of(&body));
            check_body("text/plain", body, &expected);
        }
    }

    #[test]
    fn the_boundary_of_a_multipart_body_does_not_show() {
        check_body(MULTIPART, "--x7f a --x7f--", "--BOUNDARY a --BOUNDARY--");
        check_body(MULTIPART, b"--x7f\xff", "(6 bytes, multipart)");
    }

    #[test]
    fn the_boundary_is_found_among_other_parameters() {
        for parameters in [
            "boundary=x7f; charset=utf-8",
            "charset=utf-8;Boundary=\"x7f\" ; a=b",
            "type=\"a; boundary=b\"; other-boundary=c; boundary=x7f",
        ] {
            let content_type = format!("multipart/related; {parameters}");
            check_body(&content_type, "--x7f a b c", "--BOUNDARY a b c");
        }
    }

    #[test]
    fn a_body_that_is_cut_short_is_marked() {
        let mut parser = RequestParser::default();
        parser.push(b"PUT / HTTP/1.1\r\nContent-Length: 9\r\n\r\nab");
        assert_eq!(parser.into_unfinished().unwrap().body, "ab (unfinished)");
    }

    #[test]
    fn the_parser_gives_up_on_anything_but_http() {
        for text in [
            "\x16\x03\x01",
            "PUT / HTTP/1.1\r\nContent-Length: many\r\n\r\n",
            "PUT / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\nxyz\r\n",
            &"A".repeat(MAX_HEAD_SIZE + 1),
        ] {
            let mut parser = RequestParser::default();
            parser.push(text.as_bytes());
            assert!(parser.has_given_up(), "{text:.60}");
        }
    }
}
