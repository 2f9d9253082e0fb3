//! Walking the stack of a stopped thread with `.eh_frame`, and naming its functions with DWARF.

use std::collections::HashMap;
use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use gimli::{
    BaseAddresses, CfaRule, EhFrame, NativeEndian, Register, RegisterRule, UnwindContext,
    UnwindSection,
};
use object::{Object, ObjectSection, ObjectSegment};
use procfs::ProcResult;
use procfs::process::{MMapPath, MemoryMap, Process};

use super::frame::{Frame, REGISTERS};
use crate::system::files;

const MAX_FRAMES: usize = 64;
/// Below this function of the standard library are only the frames that start every thread.
const THREAD_START: &str = "__rust_begin_short_backtrace";

/// Walks the stacks of one process.
pub(super) struct Unwinder {
    maps: Vec<MemoryMap>,
    memory: File,
    /// The files that have been loaded so far, with `None` for each that could not be.
    modules: HashMap<PathBuf, Option<Module>>,
}

/// A place in a program or a shared library.
struct CodeLocation {
    file: PathBuf,
    /// The address as the file counts it, wherever the process has mapped the file.
    address: u64,
}

impl Unwinder {
    pub(super) fn new(process: &Process) -> ProcResult<Self> {
        Ok(Self {
            maps: process.maps()?.0,
            memory: process.mem()?,
            modules: HashMap::new(),
        })
    }

    /// Names the functions on a stack, from the innermost frame outwards.
    pub(super) fn functions(&mut self, top: Frame) -> Vec<String> {
        let mut functions = Vec::new();
        let mut frame = top;
        for depth in 0..MAX_FRAMES {
            let mut program_counter = frame.program_counter;
            if depth > 0 {
                // A return address points just past the call.
                program_counter = program_counter.saturating_sub(1);
            }
            let Some(location) = self.locate(program_counter) else {
                break;
            };
            let Some(Some(module)) = self.modules.get(&location.file) else {
                break;
            };
            let names = module.function_names(location.address);
            if names.iter().any(|name| name.contains(THREAD_START)) {
                break;
            }
            if names.is_empty() {
                functions.push(format!("in {}", location.file.display()));
            } else {
                functions.extend(names);
            }
            let Some(calling_frame) = self.calling_frame(module, location.address, frame) else {
                break;
            };
            frame = calling_frame;
        }
        functions
    }

    /// Finds the file that an address of the process is in, and loads it if it is new.
    fn locate(&mut self, program_counter: u64) -> Option<CodeLocation> {
        let map = self.maps.iter().find(|map| {
            let (start, end) = map.address;
            (start..end).contains(&program_counter)
        })?;
        let MMapPath::Path(path) = &map.pathname else {
            return None;
        };
        let module = self
            .modules
            .entry(path.clone())
            .or_insert_with(|| Module::load(path))
            .as_ref()?;
        let (map_start, _) = map.address;
        let file_offset = program_counter - map_start + map.offset;
        Some(CodeLocation {
            file: path.clone(),
            address: module.address_of(file_offset)?,
        })
    }

    /// Works out the frame that called `frame`, which is executing `address` of `module`.
    fn calling_frame(&self, module: &Module, address: u64, frame: Frame) -> Option<Frame> {
        let mut context = UnwindContext::new();
        let section = EhFrame::new(&module.eh_frame, NativeEndian);
        let rules = section
            .unwind_info_for_address(
                &module.bases,
                &mut context,
                address,
                EhFrame::cie_from_offset,
            )
            .ok()?;
        // The canonical frame address (CFA) is the value that the stack pointer had in the caller.
        let CfaRule::RegisterAndOffset { register, offset } = *rules.cfa() else {
            return None;
        };
        let cfa = if register == REGISTERS.stack_pointer {
            frame.stack_pointer.wrapping_add_signed(offset)
        } else if register == REGISTERS.frame_pointer {
            frame.frame_pointer.wrapping_add_signed(offset)
        } else {
            return None;
        };
        let saved = |register: Register| match rules.register(register) {
            Some(RegisterRule::Offset(offset)) => self.read_word(cfa.wrapping_add_signed(offset)),
            _ => None,
        };
        Some(Frame {
            program_counter: saved(REGISTERS.return_address).or(frame.link_register)?,
            stack_pointer: cfa,
            frame_pointer: saved(REGISTERS.frame_pointer).unwrap_or(frame.frame_pointer),
            link_register: None,
        })
    }

    fn read_word(&self, address: u64) -> Option<u64> {
        let mut word = [0; size_of::<u64>()];
        self.memory.read_exact_at(&mut word, address).ok()?;
        Some(u64::from_ne_bytes(word))
    }
}

/// A program or a shared library, with its unwind tables and its symbols.
struct Module {
    segments: Vec<Segment>,
    eh_frame: Vec<u8>,
    bases: BaseAddresses,
    symbols: addr2line::Loader,
}

/// A part of a file that is mapped into memory.
struct Segment {
    file_range: Range<u64>,
    address: u64,
}

impl Module {
    fn load(path: &Path) -> Option<Self> {
        let bytes = files::map(path).ok()?;
        let file = object::File::parse(&*bytes).ok()?;
        let section = file.section_by_name(".eh_frame")?;
        let mut segments = Vec::new();
        for segment in file.segments() {
            let (start, size) = segment.file_range();
            segments.push(Segment {
                file_range: start..start + size,
                address: segment.address(),
            });
        }
        Some(Self {
            segments,
            eh_frame: section.data().ok()?.to_vec(),
            bases: BaseAddresses::default().set_eh_frame(section.address()),
            symbols: addr2line::Loader::new(path).ok()?,
        })
    }

    /// Converts an offset in the file to the address that the file's tables use.
    fn address_of(&self, file_offset: u64) -> Option<u64> {
        let segment = self
            .segments
            .iter()
            .find(|segment| segment.file_range.contains(&file_offset))?;
        Some(file_offset - segment.file_range.start + segment.address)
    }

    /// Names the function at an address, and then those that it was inlined into.
    fn function_names(&self, address: u64) -> Vec<String> {
        let mut names = Vec::new();
        if let Ok(mut frames) = self.symbols.find_frames(address) {
            while let Ok(Some(frame)) = frames.next() {
                let name = frame
                    .function
                    .as_ref()
                    .and_then(|function| function.demangle().ok())
                    .unwrap_or("?".into());
                if let Some(location) = &frame.location
                    && let Some(file) = location.file
                    && let Some(line) = location.line
                {
                    names.push(format!("{name} at {file}:{line}"));
                } else {
                    names.push(name.into_owned());
                }
            }
        }
        // Without debug info, the symbol table may still have a name.
        if names.is_empty()
            && let Some(symbol) = self.symbols.find_symbol(address)
        {
            names.push(addr2line::demangle_auto(symbol.into(), None).into_owned());
        }
        names
    }
}
