//! Answering the calls that send: the observer decides about each address, and is given the bytes.

use std::io;
use std::ops::ControlFlow;
use std::os::fd::OwnedFd;

use rustix::fs::{OFlags, fcntl_getfl};
use rustix::net::sockopt::socket_type;
use rustix::net::{SendFlags, SocketType, send};

use super::caller::Caller;
use super::messages::{self, Message};
use super::seccomp::Answer;
use super::syscalls::SendKind;
use crate::system::os::call::{Call, Transport};
use crate::system::os::observer::Observer;

/// Puts a call that may send on a socket to the observer.
pub(super) fn answer(
    kind: SendKind,
    caller: &Caller,
    observer: &mut dyn Observer,
) -> io::Result<Answer> {
    // A write has no address, so it matters only if the observer wants bytes.
    if !kind.takes_address() && !observer.listens(None) {
        return Ok(Answer::Proceed);
    }
    let Some(socket) = caller.socket_id()? else {
        return Ok(Answer::Proceed);
    };
    let flags = messages::flags(kind, caller);

    let mut on_connection = Vec::new();
    for message in messages::read(kind, caller)? {
        let Some(to) = caller.socket_address(message.address.pointer, message.address.size)? else {
            on_connection.push(message);
            continue;
        };
        let call = if also_connects(flags) {
            on_connection.push(message);
            Call::Connect {
                socket,
                transport: Transport::Stream,
                to,
            }
        } else {
            Call::Datagram(to)
        };
        if !observer.allows(call, caller.process) {
            return Ok(Answer::REFUSED);
        }
    }
    if !observer.listens(Some(socket)) {
        return Ok(Answer::Proceed);
    }

    // A non-blocking stream may take only some of the bytes, and the kernel does not tell us the
    // result of a call. To know which bytes were sent, we make such a call ourselves.
    if kind != SendKind::SendMessages
        && let [message] = on_connection.as_slice()
        && let Some(stream) = non_blocking_stream(message, flags, caller)?
    {
        return send_for_caller(&stream, message, flags, caller, |bytes| {
            observer.sent(socket, bytes);
        });
    }
    for message in &on_connection {
        message.read_data(caller, |bytes| {
            observer.sent(socket, bytes);
            if observer.listens(Some(socket)) {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        })?;
    }
    Ok(Answer::Proceed)
}

/// Tells the observer of a call that has the kernel copy bytes to the descriptor in argument `to`.
pub(super) fn answer_transfer(
    to: usize,
    caller: &Caller,
    observer: &mut dyn Observer,
) -> io::Result<Answer> {
    if observer.listens(None)
        && let Some(socket) = caller.socket_id_of(caller.args[to] as i32)?
        && observer.listens(Some(socket))
    {
        observer.sent_unseen(socket);
    }
    Ok(Answer::Proceed)
}

/// With TCP Fast Open, the first send on a socket also connects it.
fn also_connects(flags: i32) -> bool {
    flags & libc::MSG_FASTOPEN != 0
}

/// Returns our own descriptor for the call's socket if this is a non-blocking send on a stream, and
/// one that we can make in the caller's place.
fn non_blocking_stream(
    message: &Message,
    flags: i32,
    caller: &Caller,
) -> io::Result<Option<OwnedFd>> {
    if message.has_control_data || also_connects(flags) {
        return Ok(None);
    }
    let Some(socket) = caller.duplicate_socket() else {
        return Ok(None);
    };
    let blocks =
        flags & libc::MSG_DONTWAIT == 0 && !fcntl_getfl(&socket)?.contains(OFlags::NONBLOCK);
    if blocks || socket_type(&socket)? != SocketType::STREAM {
        return Ok(None);
    }
    Ok(Some(socket))
}

/// Sends the first piece of a message, and passes the bytes that the stream took to `report_sent`.
/// The answer gives the caller the result of our send.
fn send_for_caller(
    stream: &OwnedFd,
    message: &Message,
    flags: i32,
    caller: &Caller,
    mut report_sent: impl FnMut(&[u8]),
) -> io::Result<Answer> {
    let flags = SendFlags::from_bits_retain(flags as u32) | SendFlags::NOSIGNAL;
    let mut answer = Answer::Return(0);
    message.read_data(caller, |bytes| {
        answer = match send(stream, bytes, flags) {
            Ok(size) => {
                report_sent(&bytes[..size]);
                Answer::Return(size)
            }
            Err(errno) => Answer::Fail(errno.raw_os_error()),
        };
        ControlFlow::Break(())
    })?;
    Ok(answer)
}
