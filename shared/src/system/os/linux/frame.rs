//! The registers that describe a stack frame on each architecture.

use gimli::{AArch64, Register, X86_64};
use nix::unistd::Pid;

/// The values that unwinding follows from one frame to the next.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub(super) program_counter: u64,
    pub(super) stack_pointer: u64,
    pub(super) frame_pointer: u64,
    /// The return address, on architectures that keep it in a register.
    pub(super) link_register: Option<u64>,
}

/// The DWARF numbers of the registers that unwinding needs.
pub(super) struct Registers {
    pub(super) stack_pointer: Register,
    pub(super) frame_pointer: Register,
    pub(super) return_address: Register,
}

/// The numbers on the architecture that we are built for.
pub(super) const REGISTERS: Registers = if cfg!(target_arch = "x86_64") {
    Registers {
        stack_pointer: X86_64::RSP,
        frame_pointer: X86_64::RBP,
        return_address: X86_64::RA,
    }
} else {
    Registers {
        stack_pointer: AArch64::SP,
        frame_pointer: AArch64::X29,
        return_address: AArch64::X30,
    }
};

/// Reads the innermost frame of a thread that `ptrace` has stopped.
#[cfg(target_arch = "x86_64")]
pub(super) fn top_frame(thread: Pid) -> nix::Result<Frame> {
    let registers = nix::sys::ptrace::getregs(thread)?;
    Ok(Frame {
        program_counter: registers.rip,
        stack_pointer: registers.rsp,
        frame_pointer: registers.rbp,
        link_register: None,
    })
}

/// Reads the innermost frame of a thread that `ptrace` has stopped.
#[cfg(all(target_arch = "aarch64", target_env = "gnu"))]
pub(super) fn top_frame(thread: Pid) -> nix::Result<Frame> {
    let registers = nix::sys::ptrace::getregs(thread)?;
    Ok(Frame {
        program_counter: registers.pc,
        stack_pointer: registers.sp,
        frame_pointer: registers.regs[29],
        link_register: Some(registers.regs[30]),
    })
}

/// Always fails, since we cannot read registers on this target.
#[cfg(not(any(
    target_arch = "x86_64",
    all(target_arch = "aarch64", target_env = "gnu")
)))]
pub(super) fn top_frame(_: Pid) -> nix::Result<Frame> {
    Err(nix::Error::ENOTSUP)
}
