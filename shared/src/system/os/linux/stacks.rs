//! Where each thread of a process is, through `ptrace`, `.eh_frame` and DWARF, with no debugger.

use std::collections::HashMap;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use gimli::{
    BaseAddresses, CfaRule, EhFrame, NativeEndian, Register, RegisterRule, UnwindContext,
    UnwindSection,
};
use nix::sys::ptrace;
use nix::unistd::Pid;
use object::{Object, ObjectSection, ObjectSegment};
use procfs::process::{MMapPath, MemoryMap, Process, Stat};

const MOST_THREADS: usize = 64;
const MOST_FRAMES: usize = 64;

pub(super) fn of_process(stat: &Stat) -> Vec<String> {
    let read = || {
        let process = Process::new(stat.pid)?;
        let threads: Vec<_> = process
            .tasks()?
            .filter_map(|task| task.ok()?.stat().ok())
            .take(MOST_THREADS)
            .collect();
        let mut image = Image {
            maps: process.maps()?.0,
            memory: process.mem()?,
            modules: HashMap::new(),
        };
        procfs::ProcResult::Ok(
            threads
                .iter()
                .map(|thread| image.describe(thread, stat))
                .collect::<Vec<_>>(),
        )
    };
    read().unwrap_or_else(|error| {
        vec![format!(
            "process {} ({}): cannot be read: {error}",
            stat.pid, stat.comm
        )]
    })
}

/// What unwinding follows from frame to frame.
#[derive(Clone, Copy)]
struct Frame {
    pc: u64,
    stack: u64,
    frame: u64,
    /// The return address, where the architecture keeps it in a register.
    link: Option<u64>,
}

#[cfg(target_arch = "x86_64")]
mod arch {
    use gimli::{Register, X86_64};

    pub(super) const REGISTERS: [Register; 3] = [X86_64::RSP, X86_64::RBP, X86_64::RA];

    pub(super) fn top(thread: nix::unistd::Pid) -> nix::Result<super::Frame> {
        nix::sys::ptrace::getregs(thread).map(|r| super::Frame {
            pc: r.rip,
            stack: r.rsp,
            frame: r.rbp,
            link: None,
        })
    }
}

#[cfg(not(target_arch = "x86_64"))]
mod arch {
    use gimli::{AArch64, Register};

    pub(super) const REGISTERS: [Register; 3] = [AArch64::SP, AArch64::X29, AArch64::X30];

    #[cfg(all(target_arch = "aarch64", target_env = "gnu"))]
    pub(super) fn top(thread: nix::unistd::Pid) -> nix::Result<super::Frame> {
        let r = nix::sys::ptrace::getregs(thread)?;
        Ok(super::Frame {
            pc: r.pc,
            stack: r.sp,
            frame: r.regs[29],
            link: Some(r.regs[30]),
        })
    }

    #[cfg(not(all(target_arch = "aarch64", target_env = "gnu")))]
    pub(super) fn top(_: nix::unistd::Pid) -> nix::Result<super::Frame> {
        Err(nix::Error::ENOTSUP)
    }
}

/// Stops a thread, has `read` look at it, and lets it go.
fn stopped<T>(thread: Pid, read: impl FnOnce(Frame) -> T) -> nix::Result<T> {
    ptrace::seize(thread, ptrace::Options::empty())?;
    ptrace::interrupt(thread)?;
    // Waiting would race with the thread that waits for the process to end, so ask until it has stopped.
    let top = (0..500).find_map(|_| {
        arch::top(thread)
            .inspect_err(|_| std::thread::sleep(std::time::Duration::from_millis(1)))
            .ok()
    });
    let seen = top.map(read).ok_or(nix::Error::ETIMEDOUT);
    _ = ptrace::detach(thread, None);
    seen
}

struct Image {
    maps: Vec<MemoryMap>,
    memory: File,
    modules: HashMap<PathBuf, Option<Module>>,
}

struct Module {
    /// Each segment's offset in the file, its size and its address.
    segments: Vec<(u64, u64, u64)>,
    eh_frame: Vec<u8>,
    bases: BaseAddresses,
    symbols: addr2line::Loader,
}

impl Module {
    fn load(path: &Path) -> Option<Self> {
        let bytes = crate::system::files::map(path).ok()?;
        let file = object::File::parse(&*bytes).ok()?;
        let section = file.section_by_name(".eh_frame")?;
        Some(Self {
            segments: file
                .segments()
                .map(|segment| {
                    (
                        segment.file_range().0,
                        segment.file_range().1,
                        segment.address(),
                    )
                })
                .collect(),
            eh_frame: section.data().ok()?.to_vec(),
            bases: BaseAddresses::default().set_eh_frame(section.address()),
            symbols: addr2line::Loader::new(path).ok()?,
        })
    }

    /// The function at an address, and those that it was inlined into.
    fn names(&self, address: u64) -> Vec<String> {
        let mut names = Vec::new();
        let mut frames = self.symbols.find_frames(address).ok();
        while let Some(frame) = frames.as_mut().and_then(|frames| frames.next().ok()?) {
            let name = frame
                .function
                .as_ref()
                .and_then(|function| function.demangle().ok())
                .unwrap_or("?".into());
            let place = frame
                .location
                .and_then(|location| Some(format!(" at {}:{}", location.file?, location.line?)));
            names.push(format!("{name}{}", place.unwrap_or_default()));
        }
        if names.is_empty() {
            names.extend(
                self.symbols
                    .find_symbol(address)
                    .map(|name| addr2line::demangle_auto(name.into(), None).into_owned()),
            );
        }
        names
    }
}

impl Image {
    fn describe(&mut self, thread: &Stat, process: &Stat) -> String {
        let head = format!(
            "thread '{}' of process {} ({})",
            thread.comm, process.pid, process.comm
        );
        match stopped(Pid::from_raw(thread.pid), |top| self.unwind(top)) {
            Ok(names) => names
                .iter()
                .fold(head, |text, name| format!("{text}\n  {name}")),
            Err(error) => format!("{head}: its stack cannot be read: {error}"),
        }
    }

    fn unwind(&mut self, top: Frame) -> Vec<String> {
        let (mut names, mut frame) = (Vec::new(), top);
        for depth in 0..MOST_FRAMES {
            // A return address is one past the call.
            let Some((path, address)) = self.locate(frame.pc.saturating_sub(u64::from(depth > 0)))
            else {
                break;
            };
            let Some(Some(module)) = self.modules.get(&path) else {
                break;
            };
            let found = module.names(address);
            // Below this are only the frames that start every thread.
            if found
                .iter()
                .any(|name| name.contains("__rust_begin_short_backtrace"))
            {
                break;
            }
            names.extend(if found.is_empty() {
                vec![format!("in {}", path.display())]
            } else {
                found
            });
            let Some(caller) = self.caller(module, address, frame) else {
                break;
            };
            frame = caller;
        }
        names
    }

    /// The file that an address is in, and the address as that file counts.
    fn locate(&mut self, pc: u64) -> Option<(PathBuf, u64)> {
        let map = self
            .maps
            .iter()
            .find(|map| (map.address.0..map.address.1).contains(&pc))?;
        let MMapPath::Path(path) = &map.pathname else {
            return None;
        };
        let module = self
            .modules
            .entry(path.clone())
            .or_insert_with(|| Module::load(path))
            .as_ref()?;
        let offset = pc - map.address.0 + map.offset;
        let (start, _, address) = module
            .segments
            .iter()
            .find(|(start, size, _)| (*start..start + size).contains(&offset))?;
        Some((path.clone(), offset - start + address))
    }

    fn caller(&self, module: &Module, address: u64, frame: Frame) -> Option<Frame> {
        let [stack, frame_pointer, return_address] = arch::REGISTERS;
        let mut context = UnwindContext::new();
        let section = EhFrame::new(&module.eh_frame, NativeEndian);
        let row = section
            .unwind_info_for_address(
                &module.bases,
                &mut context,
                address,
                EhFrame::cie_from_offset,
            )
            .ok()?;
        let base = match *row.cfa() {
            CfaRule::RegisterAndOffset { register, offset } if register == stack => {
                frame.stack.wrapping_add_signed(offset)
            }
            CfaRule::RegisterAndOffset { register, offset } if register == frame_pointer => {
                frame.frame.wrapping_add_signed(offset)
            }
            _ => return None,
        };
        let saved = |register: Register| {
            let Some(RegisterRule::Offset(offset)) = row.register(register) else {
                return None;
            };
            let mut word = [0; 8];
            self.memory
                .read_exact_at(&mut word, base.wrapping_add_signed(offset))
                .ok()?;
            Some(u64::from_ne_bytes(word))
        };
        Some(Frame {
            pc: saved(return_address).or(frame.link)?,
            stack: base,
            frame: saved(frame_pointer).unwrap_or(frame.frame),
            link: None,
        })
    }
}
