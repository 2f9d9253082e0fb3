//! The fuzz target for the bytes that a test sends on a connection.

use std::path::Path;

use super::normalizer::Normalizer;
use super::recorder::EffectRecorder;
use crate::system::os::{Address, Call, Transport};

const SOCKET: u64 = 1;
/// The input is cut into writes of at most this size. Its length picks the size.
const MAX_WRITE_SIZE: usize = 61;

/// Records the bytes as if a test had sent them. Returns `None` if they hold no HTTP request.
pub(crate) fn fuzz_http(bytes: &[u8]) -> Option<()> {
    let mut recorder = EffectRecorder::default();
    recorder.record_call(Call::Connect {
        socket: SOCKET,
        transport: Transport::Stream,
        to: Address::Other(0),
    });
    for piece in bytes.chunks(1 + bytes.len() % MAX_WRITE_SIZE) {
        recorder.record_sent(SOCKET, piece);
    }
    let normalizer = Normalizer::new(Path::new("/app"), &[], Vec::new());
    let lines = recorder.into_lines(&normalizer, Path::new("/t"), "own");
    lines.first()?.starts_with("http").then_some(())
}
