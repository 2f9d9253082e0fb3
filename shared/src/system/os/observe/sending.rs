//! Calls that send: where to, and what.

use std::io;

use rustix::fs::OFlags;
use rustix::net::{SendFlags, SocketType};

use super::REFUSED;
use super::caller::Caller;
use super::calls::Shape;
use super::seccomp::Answer;
use crate::system::os::{Call, Observer, Transport};

/// How much of a caller's memory is held at once.
const PIECE: u64 = 1 << 20;
/// The kernel takes no more buffers, or messages, in one call.
const MOST_PARTS: u64 = libc::UIO_MAXIOV as u64;

#[derive(Default)]
struct Message {
    /// The pointer to its address, and that one's size.
    to: (u64, u64),
    /// Each one's pointer and size.
    buffers: Vec<[u64; 2]>,
    has_control_data: bool,
}

pub(super) fn answer(
    shape: Shape,
    caller: &Caller,
    observer: &mut dyn Observer,
) -> io::Result<Answer> {
    if matches!(shape, Shape::Write | Shape::WriteVector) && !observer.listens(None) {
        return Ok(Answer::Proceed);
    }
    let Some(socket) = caller.socket()? else {
        return Ok(Answer::Proceed);
    };
    let (mut messages, flags) = read_messages(shape, caller)?;
    let mut addressed = Vec::new();
    for message in &messages {
        let to = caller.address(message.to.0, message.to.1)?;
        // With this flag, a first send also connects.
        let connects = flags & libc::MSG_FASTOPEN != 0;
        addressed.push(to.is_some() && !connects);
        let call = to.map(|to| {
            if connects {
                Call::Connect {
                    socket,
                    transport: Transport::Stream,
                    to,
                }
            } else {
                Call::Datagram(to)
            }
        });
        if call.is_some_and(|call| !observer.allows(call, caller.process)) {
            return Ok(REFUSED);
        }
    }
    let mut addressed = addressed.into_iter();
    messages.retain(|_| addressed.next() == Some(false) && observer.listens(Some(socket)));
    if let [message] = &messages[..]
        && !matches!(shape, Shape::SendMessages)
        && let Some(result) =
            send_in_its_place(message, flags, caller, |bytes| observer.sent(socket, bytes))?
    {
        return Ok(Answer::Return(result));
    }
    for message in &messages {
        read_pieces(message, caller, |bytes| {
            observer.sent(socket, bytes);
            observer.listens(Some(socket))
        })?;
    }
    Ok(Answer::Proceed)
}

/// With the call's flags.
fn read_messages(shape: Shape, caller: &Caller) -> io::Result<(Vec<Message>, i32)> {
    let [_, pointer, size, fourth, to, to_size] = caller.args;
    let buffers = |list: u64, count: u64| -> io::Result<Vec<_>> {
        (0..count.min(MOST_PARTS))
            .map(|index| caller.words(list.wrapping_add(16 * index)))
            .collect()
    };
    let header = |pointer: u64| {
        let [to, to_size, list, count, _, control_size] = caller.words(pointer)?;
        Ok(Message {
            to: (to, to_size),
            buffers: buffers(list, count)?,
            has_control_data: control_size > 0,
        })
    };
    let plain = |buffers| Message {
        buffers,
        ..Message::default()
    };
    Ok(match shape {
        Shape::Write => (vec![plain(vec![[pointer, size]])], 0),
        Shape::WriteVector => (vec![plain(buffers(pointer, size)?)], 0),
        Shape::SendMessage => (vec![header(pointer)?], size as i32),
        Shape::SendMessages => {
            let starts = (0..u64::from(size as u32).min(MOST_PARTS))
                .map(|index| index * size_of::<libc::mmsghdr>() as u64);
            (
                starts
                    .map(|start| header(pointer.wrapping_add(start)))
                    .collect::<io::Result<_>>()?,
                fourth as i32,
            )
        }
        _ => (
            vec![Message {
                to: (to, to_size),
                ..plain(vec![[pointer, size]])
            }],
            fourth as i32,
        ),
    })
}

/// Calls `take` at least once, and for as long as it wants more. A datagram is one piece.
fn read_pieces(
    message: &Message,
    caller: &Caller,
    mut take: impl FnMut(&[u8]) -> bool,
) -> io::Result<()> {
    let mut piece = Vec::new();
    for &[pointer, size] in &message.buffers {
        for start in (0..size).step_by(PIECE as usize) {
            if piece.len() as u64 >= PIECE && !take(&std::mem::take(&mut piece)) {
                return Ok(());
            }
            piece.extend(caller.bytes(
                pointer.wrapping_add(start),
                (size - start).min(PIECE) as usize,
            )?);
        }
    }
    take(&piece);
    Ok(())
}

/// A socket that does not wait may take only a part of the bytes, and we are not told the result of a call. So such a
/// call is made here. `None` where the caller can make it itself.
fn send_in_its_place(
    message: &Message,
    flags: i32,
    caller: &Caller,
    mut sent: impl FnMut(&[u8]),
) -> io::Result<Option<Result<usize, i32>>> {
    let is_plain = !message.has_control_data && flags & libc::MSG_FASTOPEN == 0;
    let Some(socket) = is_plain.then(|| caller.borrow_socket()).flatten() else {
        return Ok(None);
    };
    let waits = flags & libc::MSG_DONTWAIT == 0
        && !rustix::fs::fcntl_getfl(&socket)?.contains(OFlags::NONBLOCK);
    if waits || rustix::net::sockopt::socket_type(&socket)? != SocketType::STREAM {
        return Ok(None);
    }
    let mut result = Ok(0);
    read_pieces(message, caller, |bytes| {
        let flags = SendFlags::from_bits_retain(flags as u32) | SendFlags::NOSIGNAL;
        result = rustix::net::send(&socket, bytes, flags)
            .inspect(|&size| sent(&bytes[..size]))
            .map_err(|errno| errno.raw_os_error());
        false
    })?;
    Ok(Some(result))
}
