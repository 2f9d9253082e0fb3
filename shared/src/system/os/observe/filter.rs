//! The program by which the kernel decides which calls to stop at.

use libc::{
    BPF_ABS, BPF_JEQ, BPF_JGE, BPF_JGT, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W, c_long,
    sock_filter,
};

use super::calls::{self, Shape};
use crate::system::os::Interest;

/// `AUDIT_ARCH_X86_64` and `AUDIT_ARCH_AARCH64`.
const ARCHITECTURE: u32 = if cfg!(target_arch = "x86_64") {
    0xc000_003e
} else {
    0xc000_00b7
};
/// From here on are the numbers of the x32 interface.
const FOREIGN_NUMBERS: u32 = 0x4000_0000;

const ALLOW: sock_filter = give(libc::SECCOMP_RET_ALLOW);
const STOP: sock_filter = give(libc::SECCOMP_RET_USER_NOTIF);
const MISSING: sock_filter = give(libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32);

const fn give(result: u32) -> sock_filter {
    sock_filter {
        code: BPF_RET as u16,
        jt: 0,
        jf: 0,
        k: result,
    }
}

/// From `seccomp_data`: the call's number is at 0, the architecture at 4, and the arguments from 16.
fn load(offset: usize) -> Vec<sock_filter> {
    vec![sock_filter {
        code: (BPF_LD | BPF_W | BPF_ABS) as u16,
        jt: 0,
        jf: 0,
        k: offset as u32,
    }]
}

/// A jump is one byte, so `otherwise` must have fewer than 256 instructions.
fn branch(
    test: u32,
    value: u32,
    then: Vec<sock_filter>,
    otherwise: Vec<sock_filter>,
) -> Vec<sock_filter> {
    [
        vec![sock_filter {
            code: (BPF_JMP | test) as u16,
            jt: otherwise.len() as u8,
            jf: 0,
            k: value,
        }],
        otherwise,
        then,
    ]
    .concat()
}

pub(super) fn program(interest: Interest) -> Vec<sock_filter> {
    // Of an argument, the low half is read.
    let stop_if = |argument: usize, test, value| {
        [
            load(16 + 8 * argument),
            branch(test, value, vec![STOP], vec![ALLOW]),
        ]
        .concat()
    };
    let decisions = calls::wanted(interest).map(|(number, shape)| match shape {
        Shape::Open { flags, .. } => (number, stop_if(flags, BPF_JSET, calls::WRITING as u32)),
        Shape::Write | Shape::WriteVector => {
            (number, stop_if(0, BPF_JGT, libc::STDERR_FILENO as u32))
        }
        // With no address, it goes where `connect` was allowed to.
        Shape::SendTo if !interest.data => (number, stop_if(5, BPF_JGT, 0)),
        _ => (number, vec![STOP]),
    });
    // What is done through a ring is no call. Told that there are none, libraries do without.
    let mut decisions: Vec<_> = decisions
        .chain([(libc::SYS_io_uring_setup, vec![MISSING])])
        .collect();
    decisions.sort_by_key(|&(number, _)| number);
    let native = [
        load(0),
        branch(BPF_JGE, FOREIGN_NUMBERS, vec![MISSING], search(&decisions)),
    ]
    .concat();
    // A 32-bit program numbers its calls differently, and would get past us.
    [
        load(4),
        branch(
            BPF_JEQ,
            ARCHITECTURE,
            native,
            vec![give(libc::SECCOMP_RET_KILL_PROCESS)],
        ),
    ]
    .concat()
}

/// By halves, since the kernel tries every number on a new filter, and each test gets one.
fn search(decisions: &[(c_long, Vec<sock_filter>)]) -> Vec<sock_filter> {
    if decisions.len() <= 6 {
        return decisions
            .iter()
            .fold(vec![ALLOW], |others, (number, decision)| {
                branch(BPF_JEQ, *number as u32, decision.clone(), others)
            });
    }
    let (lower, upper) = decisions.split_at(decisions.len() / 2);
    branch(BPF_JGE, upper[0].0 as u32, search(upper), search(lower))
}
