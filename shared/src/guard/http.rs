//! The HTTP/1 requests in the bytes that a client sends, however those are cut into writes.

use httparse::Status;

use crate::system::Digester;

/// Past this, only a body's length and digest are kept.
pub(super) const BODY_LIMIT: usize = 8 << 10;
/// A longer head is not taken for HTTP.
const HEAD_LIMIT: usize = 64 << 10;

/// No header is kept but the host, so that no credential in one can be.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Request {
    pub(super) method: String,
    pub(super) host: Option<String>,
    pub(super) path: String,
    pub(super) body: String,
}

#[derive(Default)]
pub(super) struct Stream {
    /// What has come of a head, or of a line between chunks.
    held: Vec<u8>,
    open: Option<Open>,
    /// It has sent something else, and is no longer read.
    pub(super) is_opaque: bool,
}

/// A request whose body is still coming.
struct Open {
    request: Request,
    /// Chosen at random for each multipart body.
    boundary: Option<String>,
    expected: Expected,
    start: Vec<u8>,
    size: u64,
    digest: Digester,
}

#[derive(Clone, Copy)]
enum Expected {
    Bytes(u64),
    ChunkSize,
    Chunk(u64),
    ChunkEnd,
    Trailer,
}

impl Stream {
    /// Gives the requests that these bytes complete.
    pub(super) fn push(&mut self, mut bytes: &[u8]) -> Vec<Request> {
        let mut complete = Vec::new();
        while !bytes.is_empty() && !self.is_opaque {
            let taken = match &mut self.open {
                Some(open) if matches!(open.expected, Expected::Bytes(_) | Expected::Chunk(_)) => {
                    open.take(bytes)
                }
                _ => {
                    let line = memchr::memchr(b'\n', bytes)
                        .map_or(bytes.len(), |at| at + 1)
                        .min(HEAD_LIMIT + 1);
                    self.held.extend_from_slice(&bytes[..line]);
                    self.is_opaque = self.held.len() > HEAD_LIMIT || self.read_held().is_none();
                    line
                }
            };
            bytes = &bytes[taken..];
            complete.extend(
                self.open
                    .take_if(|open| matches!(open.expected, Expected::Bytes(0)))
                    .map(Open::close),
            );
        }
        complete
    }

    /// A request that was never finished.
    pub(super) fn finish(self) -> Option<Request> {
        self.open.map(Open::close).map(|request| Request {
            body: request.body + " (unfinished)",
            ..request
        })
    }

    /// `None` if it is not HTTP.
    fn read_held(&mut self) -> Option<()> {
        let Some(open) = &mut self.open else {
            self.open = read_head(&self.held)?;
            self.open.iter().for_each(|_| self.held.clear());
            return Some(());
        };
        if self.held.ends_with(b"\n") {
            open.expected = match (open.expected, self.held.trim_ascii()) {
                (Expected::ChunkSize, _) => match httparse::parse_chunk_size(&self.held).ok()? {
                    Status::Complete((_, 0)) => Expected::Trailer,
                    Status::Complete((_, size)) => Expected::Chunk(size),
                    Status::Partial => return None,
                },
                (Expected::Trailer, []) => Expected::Bytes(0),
                (Expected::Trailer, _) => Expected::Trailer,
                _ => Expected::ChunkSize,
            };
            self.held.clear();
        }
        Some(())
    }
}

/// `None` if it is not HTTP, and `Some(None)` if more is to come.
fn read_head(bytes: &[u8]) -> Option<Option<Open>> {
    let mut headers = [httparse::EMPTY_HEADER; 128];
    let mut head = httparse::Request::new(&mut headers);
    if head.parse(bytes).ok()?.is_partial() {
        return Some(None);
    }
    let header = |name: &str| {
        let found = head
            .headers
            .iter()
            .find(|header| header.name.eq_ignore_ascii_case(name));
        found.map(|header| String::from_utf8_lossy(header.value).trim().to_owned())
    };
    let expected = match (header("transfer-encoding"), header("content-length")) {
        (Some(_), _) => Expected::ChunkSize,
        (None, length) => Expected::Bytes(length.map_or(Some(0), |length| length.parse().ok())?),
    };
    let boundary = header("content-type")
        .and_then(|kind| Some(kind.split_once("boundary=")?.1.trim_matches('"').to_owned()));
    let request = Request {
        method: head.method?.to_owned(),
        host: header("host"),
        path: head.path?.to_owned(),
        body: String::new(),
    };
    let boundary = boundary.filter(|boundary| !boundary.is_empty());
    Some(Some(Open {
        request,
        boundary,
        expected,
        start: Vec::new(),
        size: 0,
        digest: Digester::default(),
    }))
}

impl Open {
    /// Gives how many of the bytes belong to the body.
    fn take(&mut self, bytes: &[u8]) -> usize {
        let (Expected::Bytes(left) | Expected::Chunk(left)) = &mut self.expected else {
            return 0;
        };
        let own = &bytes[..bytes
            .len()
            .min(usize::try_from(*left).unwrap_or(usize::MAX))];
        *left -= own.len() as u64;
        self.size += own.len() as u64;
        self.digest.add(own);
        self.start
            .extend_from_slice(&own[..own.len().min(BODY_LIMIT - self.start.len())]);
        if matches!(self.expected, Expected::Chunk(0)) {
            self.expected = Expected::ChunkEnd;
        }
        own.len()
    }

    fn close(self) -> Request {
        let body = match (String::from_utf8(self.start), &self.boundary) {
            (Ok(text), Some(boundary)) if self.size == text.len() as u64 => {
                text.replace(boundary, "BOUNDARY")
            }
            (Ok(text), None) if self.size == text.len() as u64 => text,
            // A digest would be that of the boundary too.
            (_, Some(_)) => format!("({} bytes, multipart)", self.size),
            (_, None) => format!("({} bytes, digest {})", self.size, self.digest.finish()),
        };
        Request {
            body,
            ..self.request
        }
    }
}
