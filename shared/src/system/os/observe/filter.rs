//! The BPF program by which the kernel decides which calls to stop a process at.

use std::mem::offset_of;

use libc::{
    BPF_ABS, BPF_JEQ, BPF_JGE, BPF_JGT, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W, c_long,
    seccomp_data, sock_filter,
};

use super::reading;
use super::syscalls::{self, CHANGING_IOCTLS, SendKind, Syscall, WRITING_FLAGS};
use crate::system::os::observer::Interest;

/// A sequence of BPF instructions in which every path returns.
type Code = Vec<sock_filter>;

const AUDIT_ARCH_X86_64: u32 = 0xc000_003e;
const AUDIT_ARCH_AARCH64: u32 = 0xc000_00b7;
pub(super) const NATIVE_ARCHITECTURE: u32 = if cfg!(target_arch = "x86_64") {
    AUDIT_ARCH_X86_64
} else {
    AUDIT_ARCH_AARCH64
};
/// Call numbers from this one up belong to the x32 interface.
const FIRST_X32_NUMBER: u32 = 0x4000_0000;

/// The index of the descriptor among the arguments of `write` and `writev`.
const WRITE_DESCRIPTOR: usize = 0;
/// The index of the address's size among the arguments of `sendto`.
const SENDTO_ADDRESS_SIZE: usize = 5;
/// The index of the offset among the arguments of `pwritev2`.
const PWRITE_OFFSET: usize = 3;
/// The index of the request among the arguments of `ioctl`.
const IOCTL_REQUEST: usize = 1;
/// The index of the flags among the arguments of `open_by_handle_at`.
const HANDLE_FLAGS: usize = 2;
/// Up to this many call numbers are compared one by one.
const MAX_LINEAR_SEARCH: usize = 6;

// The results that the program can return.
const ALLOW: u32 = libc::SECCOMP_RET_ALLOW;
const STOP: u32 = libc::SECCOMP_RET_USER_NOTIF;
const NO_SUCH_CALL: u32 = libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32;
const KILL: u32 = libc::SECCOMP_RET_KILL_PROCESS;

/// The code that decides about one system call.
struct Case {
    number: c_long,
    code: Code,
}

/// Builds the program that stops at the calls that `interest` covers.
pub(super) fn program(interest: Interest) -> Code {
    // Work that goes through an io_uring makes no calls that we could stop at. Libraries do without
    // one when they are told that the kernel has none. A 32-bit program numbers its calls
    // differently, so it would get past the filter.
    assemble(cases_of(interest), NO_SUCH_CALL, KILL)
}

/// Builds the program that stops at every call that names a file, and at those of an `interest`.
pub(super) fn program_with_reads(interest: Option<Interest>) -> Code {
    let mut cases = interest.map(cases_of).unwrap_or_default();
    for number in reading::numbers() {
        cases.retain(|case| case.number != number);
        let code = ret(STOP);
        cases.push(Case { number, code });
    }
    match interest {
        Some(_) => assemble(cases, NO_SUCH_CALL, KILL),
        // Reads are only noted, so what gets past the filter is noted too and may go on.
        None => assemble(cases, STOP, STOP),
    }
}

fn cases_of(interest: Interest) -> Vec<Case> {
    let mut cases = Vec::new();
    for (number, syscall) in syscalls::covered_by(interest) {
        let code = decide(syscall, interest);
        cases.push(Case { number, code });
    }
    cases
}

/// The last two are the results for setting up an io_uring, and for another processor's calls.
fn assemble(mut cases: Vec<Case>, for_io_uring: u32, for_foreign: u32) -> Code {
    cases.push(Case {
        number: libc::SYS_io_uring_setup,
        code: ret(for_io_uring),
    });
    cases.sort_by_key(|case| case.number);

    let by_number = branch(BPF_JGE, FIRST_X32_NUMBER, ret(NO_SUCH_CALL), search(&cases));
    let native = load(offset_of!(seccomp_data, nr), by_number);
    let by_architecture = branch(BPF_JEQ, NATIVE_ARCHITECTURE, native, ret(for_foreign));
    load(offset_of!(seccomp_data, arch), by_architecture)
}

/// Builds the code for one call, which lets it through if its arguments show it to be harmless.
fn decide(syscall: Syscall, interest: Interest) -> Code {
    match syscall {
        Syscall::Open { flags, .. } => stop_if(flags, BPF_JSET, WRITING_FLAGS as u32),
        Syscall::Send(SendKind::Write | SendKind::WriteVector) => {
            stop_if(WRITE_DESCRIPTOR, BPF_JGT, libc::STDERR_FILENO as u32)
        }
        Syscall::Send(SendKind::WriteVectorAt) => stop_if(PWRITE_OFFSET, BPF_JEQ, u32::MAX),
        Syscall::Transfer { to } => stop_if(to, BPF_JGT, libc::STDERR_FILENO as u32),
        Syscall::OpenByHandle => stop_if(HANDLE_FLAGS, BPF_JSET, WRITING_FLAGS as u32),
        Syscall::Ioctl => stop_if_any(IOCTL_REQUEST, &CHANGING_IOCTLS),
        // Without an address, the bytes go where `connect` was already allowed to.
        Syscall::Send(SendKind::SendTo) if !interest.data => {
            stop_if(SENDTO_ADDRESS_SIZE, BPF_JGT, 0)
        }
        _ => ret(STOP),
    }
}

/// Stops the call if the low half of an argument passes a comparison, and otherwise allows it.
fn stop_if(argument: usize, comparison: u32, value: u32) -> Code {
    load_argument(argument, branch(comparison, value, ret(STOP), ret(ALLOW)))
}

/// Stops the call if the low half of an argument is one of `values`, and otherwise allows it.
fn stop_if_any(argument: usize, values: &[u32]) -> Code {
    let mut code = ret(ALLOW);
    for &value in values {
        code = branch(BPF_JEQ, value, ret(STOP), code);
    }
    load_argument(argument, code)
}

/// Loads the low half of an argument, and goes on with `then`.
fn load_argument(argument: usize, then: Code) -> Code {
    let offset = offset_of!(seccomp_data, args) + argument * size_of::<u64>();
    load(offset, then)
}

/// Finds the loaded call number among sorted cases, and allows the call if it is not there.
///
/// The search is binary because the kernel tries every number on a new filter, and each process
/// that we start gets a new one.
fn search(cases: &[Case]) -> Code {
    if cases.len() > MAX_LINEAR_SEARCH {
        let (lower, upper) = cases.split_at(cases.len() / 2);
        let middle = upper[0].number as u32;
        return branch(BPF_JGE, middle, search(upper), search(lower));
    }
    let mut code = ret(ALLOW);
    for case in cases {
        code = branch(BPF_JEQ, case.number as u32, case.code.clone(), code);
    }
    code
}

/// Returns a result to the kernel.
fn ret(result: u32) -> Code {
    vec![instruction(BPF_RET, result)]
}

/// Loads the 32 bits at an offset in `seccomp_data`, and goes on with `then`.
fn load(offset: usize, then: Code) -> Code {
    let mut code = vec![instruction(BPF_LD | BPF_W | BPF_ABS, offset as u32)];
    code.extend(then);
    code
}

/// Compares what was last loaded with `value`, and goes on with `then` or `otherwise`.
///
/// The length of a jump is one byte, so `otherwise` must have fewer than 256 instructions.
fn branch(comparison: u32, value: u32, then: Code, otherwise: Code) -> Code {
    let mut jump = instruction(BPF_JMP | comparison, value);
    jump.jt = otherwise.len() as u8;
    let mut code = vec![jump];
    code.extend(otherwise);
    code.extend(then);
    code
}

fn instruction(opcode: u32, operand: u32) -> sock_filter {
    sock_filter {
        code: opcode as u16,
        jt: 0,
        jf: 0,
        k: operand,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ADDRESSES: Interest = Interest {
        addresses: true,
        ..Interest::NOTHING
    };

    /// Evaluates a program for one call, by the rules of classic BPF.
    fn evaluate(program: &[sock_filter], architecture: u32, number: c_long, args: &[u32]) -> u32 {
        // This is `seccomp_data` in words. The two after the architecture are never read.
        let mut data = vec![number as u32, architecture, 0, 0];
        for &low_half in args {
            data.extend([low_half, 0]);
        }
        let mut loaded = 0;
        let mut next = 0;
        loop {
            let sock_filter { code, jt, jf, k } = program[next];
            next += 1;
            let passes = match u32::from(code) {
                BPF_RET => return k,
                code if code == BPF_LD | BPF_W | BPF_ABS => {
                    loaded = data[k as usize / size_of::<u32>()];
                    continue;
                }
                code if code == BPF_JMP | BPF_JEQ => loaded == k,
                code if code == BPF_JMP | BPF_JGE => loaded >= k,
                code if code == BPF_JMP | BPF_JGT => loaded > k,
                code if code == BPF_JMP | BPF_JSET => loaded & k != 0,
                code => panic!("unknown opcode {code}"),
            };
            next += usize::from(if passes { jt } else { jf });
        }
    }

    #[track_caller]
    fn check(interest: Interest, number: c_long, args: &[u32], expected: u32) {
        let result = evaluate(&program(interest), NATIVE_ARCHITECTURE, number, args);
        assert_eq!(result, expected, "call {number} with {args:?}");
    }

    #[test]
    fn the_largest_program_stops_at_the_known_calls_and_no_others() {
        for number in (0..1024).filter(|&number| number != libc::SYS_io_uring_setup) {
            let expected = match syscalls::by_number(number) {
                None | Some(Syscall::Ioctl) => ALLOW,
                Some(_) => STOP,
            };
            check(Interest::EVERYTHING, number, &[u32::MAX; 6], expected);
        }
    }

    #[test]
    fn reads_add_their_calls_to_the_largest_program() {
        let with_reads = program_with_reads(Some(Interest::EVERYTHING));
        let without = program(Interest::EVERYTHING);
        for number in 0..1024 {
            let result = |code| evaluate(code, NATIVE_ARCHITECTURE, number, &[0; 6]);
            let is_read = reading::numbers().contains(&number);
            let expected = if is_read { STOP } else { result(&without) };
            assert_eq!(result(&with_reads), expected, "call {number}");
        }
    }

    #[test]
    fn observing_only_reads_refuses_nothing() {
        let program = program_with_reads(None);
        let io_uring = evaluate(&program, NATIVE_ARCHITECTURE, libc::SYS_io_uring_setup, &[]);
        assert_eq!([io_uring, evaluate(&program, 0, 0, &[])], [STOP; 2]);
    }

    #[test]
    fn calls_outside_the_interest_are_allowed() {
        check(ADDRESSES, libc::SYS_connect, &[], STOP);
        check(ADDRESSES, libc::SYS_execve, &[], ALLOW);
        check(ADDRESSES, libc::SYS_unlinkat, &[], ALLOW);
        check(ADDRESSES, libc::SYS_write, &[3], ALLOW);
    }

    #[test]
    fn an_open_is_stopped_only_if_it_can_write() {
        for (flags, expected) in [
            (libc::O_RDONLY | libc::O_CLOEXEC, ALLOW),
            (libc::O_WRONLY, STOP),
            (libc::O_RDWR, STOP),
            (libc::O_CREAT, STOP),
            (libc::O_TRUNC, STOP),
        ] {
            let args = [0, 0, flags as u32];
            check(Interest::EVERYTHING, libc::SYS_openat, &args, expected);
        }
    }

    #[test]
    fn an_ioctl_is_stopped_only_if_it_changes_a_file() {
        for (request, expected) in [
            (libc::TCGETS as u32, ALLOW),
            (libc::FIONBIO as u32, ALLOW),
            (libc::FS_IOC_GETFLAGS as u32, ALLOW),
            (libc::FS_IOC_SETFLAGS as u32, STOP),
            (libc::FS_IOC_SETVERSION as u32, STOP),
        ] {
            check(
                Interest::EVERYTHING,
                libc::SYS_ioctl,
                &[3, request],
                expected,
            );
        }
    }

    #[test]
    fn a_write_at_an_offset_is_not_stopped() {
        check(
            Interest::EVERYTHING,
            libc::SYS_pwritev2,
            &[3, 0, 1, 0],
            ALLOW,
        );
    }

    #[test]
    fn a_write_to_a_standard_stream_is_not_stopped() {
        check(Interest::EVERYTHING, libc::SYS_write, &[2], ALLOW);
        check(Interest::EVERYTHING, libc::SYS_writev, &[1], ALLOW);
        check(Interest::EVERYTHING, libc::SYS_write, &[3], STOP);
    }

    #[test]
    fn a_send_without_an_address_is_stopped_only_for_its_data() {
        check(ADDRESSES, libc::SYS_sendto, &[3, 0, 0, 0, 1, 16], STOP);
        check(ADDRESSES, libc::SYS_sendto, &[0; 6], ALLOW);
        check(Interest::EVERYTHING, libc::SYS_sendto, &[0; 6], STOP);
    }

    #[test]
    fn io_uring_and_x32_calls_seem_not_to_exist() {
        for number in [libc::SYS_io_uring_setup, FIRST_X32_NUMBER.into()] {
            check(Interest::NOTHING, number, &[], NO_SUCH_CALL);
            check(Interest::EVERYTHING, number, &[], NO_SUCH_CALL);
        }
    }

    #[test]
    fn a_process_of_another_architecture_is_killed() {
        const AUDIT_ARCH_I386: u32 = 0x4000_0003;
        let program = program(Interest::NOTHING);
        assert_eq!(evaluate(&program, AUDIT_ARCH_I386, 0, &[]), KILL);
    }
}
