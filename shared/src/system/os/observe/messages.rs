//! Reading the messages of a call that sends out of the caller's memory.

use std::io;
use std::ops::ControlFlow;

use super::caller::Caller;
use super::syscalls::SendKind;

/// How many bytes of a message are read from the caller's memory at a time.
const PIECE_SIZE: usize = 1 << 20;
/// The kernel takes no more buffers, or messages, than this in one call.
const MAX_PARTS: u64 = libc::UIO_MAXIOV as u64;

/// A range of the caller's memory.
#[derive(Clone, Copy, Default)]
pub(super) struct Buffer {
    pub(super) pointer: u64,
    pub(super) size: u64,
}

/// Where the parts of one message are in the caller's memory.
#[derive(Default)]
pub(super) struct Message {
    /// The destination. Its pointer is null if the message goes where the socket is connected.
    pub(super) address: Buffer,
    data: Vec<Buffer>,
    pub(super) has_control_data: bool,
}

/// Returns the `MSG_*` flags of a call.
pub(super) fn flags(kind: SendKind, caller: &Caller) -> i32 {
    match kind {
        SendKind::WriteVectorAt if caller.args[5] as i32 & libc::RWF_NOWAIT != 0 => {
            libc::MSG_DONTWAIT
        }
        SendKind::Write | SendKind::WriteVector | SendKind::WriteVectorAt => 0,
        SendKind::SendMessage => caller.args[2] as i32,
        SendKind::SendTo | SendKind::SendMessages => caller.args[3] as i32,
    }
}

/// Finds the messages of a call, without reading their data.
pub(super) fn read(kind: SendKind, caller: &Caller) -> io::Result<Vec<Message>> {
    match kind {
        SendKind::Write => {
            let [_socket, pointer, size, ..] = caller.args;
            Ok(vec![Message {
                data: vec![Buffer { pointer, size }],
                ..Message::default()
            }])
        }
        SendKind::WriteVector | SendKind::WriteVectorAt => {
            let [_socket, iovecs, count, ..] = caller.args;
            Ok(vec![Message {
                data: read_iovecs(caller, iovecs, count)?,
                ..Message::default()
            }])
        }
        SendKind::SendTo => {
            let [_socket, pointer, size, _flags, address, address_size] = caller.args;
            Ok(vec![Message {
                address: Buffer {
                    pointer: address,
                    size: address_size,
                },
                data: vec![Buffer { pointer, size }],
                has_control_data: false,
            }])
        }
        SendKind::SendMessage => {
            let [_socket, header, ..] = caller.args;
            Ok(vec![read_msghdr(caller, header)?])
        }
        SendKind::SendMessages => {
            let [_socket, headers, count, ..] = caller.args;
            let mut messages = Vec::new();
            for index in 0..u64::from(count as u32).min(MAX_PARTS) {
                let header = element::<libc::mmsghdr>(headers, index);
                messages.push(read_msghdr(caller, header)?);
            }
            Ok(messages)
        }
    }
}

fn read_msghdr(caller: &Caller, header: u64) -> io::Result<Message> {
    let [pointer, size, iovecs, count, _control, control_size] = caller.read_words(header)?;
    Ok(Message {
        address: Buffer { pointer, size },
        data: read_iovecs(caller, iovecs, count)?,
        has_control_data: control_size > 0,
    })
}

fn read_iovecs(caller: &Caller, iovecs: u64, count: u64) -> io::Result<Vec<Buffer>> {
    let mut buffers = Vec::new();
    for index in 0..count.min(MAX_PARTS) {
        let [pointer, size] = caller.read_words(element::<libc::iovec>(iovecs, index))?;
        buffers.push(Buffer { pointer, size });
    }
    Ok(buffers)
}

/// Returns the pointer to an element of an array of `T` in the caller's memory.
fn element<T>(array: u64, index: u64) -> u64 {
    array.wrapping_add(index * size_of::<T>() as u64)
}

impl Message {
    /// Passes the data to `consume` in pieces, until that breaks off.
    ///
    /// There is always at least one piece, and a datagram is always exactly one.
    pub(super) fn read_data(
        &self,
        caller: &Caller,
        mut consume: impl FnMut(&[u8]) -> ControlFlow<()>,
    ) -> io::Result<()> {
        let mut piece = Vec::new();
        for buffer in &self.data {
            for start in (0..buffer.size).step_by(PIECE_SIZE) {
                if piece.len() >= PIECE_SIZE {
                    if consume(&piece).is_break() {
                        return Ok(());
                    }
                    piece.clear();
                }
                let size = (buffer.size - start).min(PIECE_SIZE as u64) as usize;
                piece.extend(caller.read_bytes(buffer.pointer.wrapping_add(start), size)?);
            }
        }
        _ = consume(&piece);
        Ok(())
    }
}
