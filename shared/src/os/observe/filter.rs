//! The program by which the kernel decides which calls to stop at.

use libc::{BPF_ABS, BPF_JEQ, BPF_JGE, BPF_JGT, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W, sock_filter};

use super::calls::{self, Shape};
use crate::guard::Interest;

/// `AUDIT_ARCH_X86_64` and `AUDIT_ARCH_AARCH64`.
const ARCHITECTURE: u32 = if cfg!(target_arch = "x86_64") { 0xc000_003e } else { 0xc000_00b7 };
/// From here on are the numbers of the x32 interface.
const FOREIGN_NUMBERS: u32 = 0x4000_0000;
const MISSING: u32 = libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32;

pub(super) fn program(interest: Interest) -> Vec<sock_filter> {
    let load = |offset: usize| sock_filter { code: (BPF_LD | BPF_W | BPF_ABS) as u16, jt: 0, jf: 0, k: offset as u32 };
    let give = |k: u32| sock_filter { code: BPF_RET as u16, jt: 0, jf: 0, k };
    let skip_unless =
        |test: u32, k: u32, count: usize| sock_filter { code: (BPF_JMP | test) as u16, jt: 0, jf: count as u8, k };
    let (stop, allow) = (give(libc::SECCOMP_RET_USER_NOTIF), give(libc::SECCOMP_RET_ALLOW));
    // The offsets are those of `seccomp_data`. Of an argument, the low half is read.
    let stop_if =
        |argument: usize, test: u32, k: u32| vec![load(16 + 8 * argument), skip_unless(test, k, 1), stop, allow];

    // A 32-bit program numbers its calls differently, and would get past us.
    let mut program = vec![
        load(4),
        sock_filter { jt: 1, ..skip_unless(BPF_JEQ, ARCHITECTURE, 0) },
        give(libc::SECCOMP_RET_KILL_PROCESS),
    ];
    program.extend([load(0), skip_unless(BPF_JGE, FOREIGN_NUMBERS, 1), give(MISSING)]);
    // What is done through a ring is no call. Told that there are none, libraries do without.
    program.extend([skip_unless(BPF_JEQ, libc::SYS_io_uring_setup as u32, 1), give(MISSING)]);
    for (number, shape) in calls::wanted(interest) {
        let decision = match shape {
            Shape::Open { flags, .. } => stop_if(flags, BPF_JSET, calls::WRITING as u32),
            Shape::Write | Shape::WriteVector => stop_if(0, BPF_JGT, libc::STDERR_FILENO as u32),
            // With no address, it goes where `connect` was allowed to.
            Shape::SendTo if !interest.data => stop_if(5, BPF_JGT, 0),
            _ => vec![stop],
        };
        program.push(skip_unless(BPF_JEQ, number as u32, decision.len()));
        program.extend(decision);
    }
    program.push(allow);
    program
}
