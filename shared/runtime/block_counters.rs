//! The runtime of the block counters. It is no module of covsnap: the user's rustc compiles it, and
//! it is linked into measured programs on 64-bit Linux.
//!
//! LLVM gives each block a guard, and calls us with it whenever the block is entered. We keep one
//! 64-bit counter for each guard in a mapped file, `BUILD-ID.blocks`, beside the LLVM profile. So
//! the processes of a binary add into one file, and a killed one loses nothing.
//!
//! Nothing here may panic or call into `core`, because the object is linked with libc alone.

#![no_std]

use core::ffi::{c_char, c_int, c_void};
use core::ptr::null_mut;
use core::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize, Ordering::Relaxed};

/// Where profiles go when the environment does not say.
const DEFAULT_PATTERN: &str = concat!(env!("COVSNAP_DEFAULT_PROFILE"), "\0");

const PATH_SIZE: usize = 4096;
const BUILD_ID_LIMIT: usize = 64;
/// The room that a file's name needs: a build id in hexadecimal, and the extension.
const NAME_SIZE: usize = 2 * BUILD_ID_LIMIT + 16;
const GUARD_SIZE: usize = 4;
const COUNTER_SIZE: usize = 8;

const PT_LOAD: u32 = 1;
const PT_NOTE: u32 = 4;
const NT_GNU_BUILD_ID: u32 = 3;
const PROT_READ_WRITE: c_int = 3;
const MAP_SHARED: c_int = 1;

static FIRST_GUARD: AtomicUsize = AtomicUsize::new(0);
static COUNTERS: AtomicPtr<AtomicU64> = AtomicPtr::new(null_mut());

// These are weak, so that they clash with nobody's, and hidden, so that each binary has its own.
core::arch::global_asm!(
    ".weak __sanitizer_cov_trace_pc_guard",
    ".hidden __sanitizer_cov_trace_pc_guard",
    ".set __sanitizer_cov_trace_pc_guard, {count}",
    ".weak __sanitizer_cov_trace_pc_guard_init",
    ".hidden __sanitizer_cov_trace_pc_guard_init",
    ".set __sanitizer_cov_trace_pc_guard_init, {start}",
    ".weak __sanitizer_cov_pcs_init",
    ".hidden __sanitizer_cov_pcs_init",
    ".set __sanitizer_cov_pcs_init, {ignore}",
    ".hidden {count}, {start}, {ignore}",
    count = sym __covsnap_count_block,
    start = sym __covsnap_start_blocks,
    ignore = sym __covsnap_ignore_addresses,
);

#[repr(C)]
struct ElfHeader {
    before: [u64; 4],
    segments_offset: usize,
    between: [u64; 2],
    segment_count: u16,
}

#[repr(C)]
struct Segment {
    kind: u32,
    flags: u32,
    offset: usize,
    address: usize,
    physical_address: usize,
    file_size: usize,
    memory_size: usize,
    alignment: usize,
}

#[repr(C)]
struct Note {
    name_size: u32,
    value_size: u32,
    kind: u32,
}

extern "C" {
    /// The linker puts this at the start of the binary.
    static __ehdr_start: ElfHeader;

    fn getenv(name: *const c_char) -> *const c_char;
    fn strrchr(text: *const c_char, byte: c_int) -> *mut c_char;
    fn snprintf(out: *mut c_char, size: usize, format: *const c_char, ...) -> c_int;
    fn mkdir(path: *const c_char, mode: u32) -> c_int;
    fn fopen(path: *const c_char, mode: *const c_char) -> *mut c_void;
    fn fileno(file: *mut c_void) -> c_int;
    fn fclose(file: *mut c_void) -> c_int;
    fn ftruncate(file: c_int, size: usize) -> c_int;
    fn mmap(at: usize, size: usize, access: c_int, flags: c_int, file: c_int, from: usize)
        -> isize;
}

#[no_mangle]
unsafe extern "C" fn __covsnap_count_block(guard: usize) {
    let counters = COUNTERS.load(Relaxed);
    if !counters.is_null() {
        let index = (guard - FIRST_GUARD.load(Relaxed)) / GUARD_SIZE;
        (*counters.add(index)).fetch_add(1, Relaxed);
    }
}

/// The addresses of the blocks are read from the binary's file.
#[no_mangle]
extern "C" fn __covsnap_ignore_addresses() {}

/// This runs before `main`, perhaps several times. If it fails, covsnap misses the file and says so.
#[no_mangle]
unsafe extern "C" fn __covsnap_start_blocks(first_guard: usize, guards_end: usize) {
    if FIRST_GUARD.swap(first_guard, Relaxed) != 0 {
        return;
    }
    let file = open_counters();
    if file.is_null() {
        return;
    }
    let size = (guards_end - first_guard) / GUARD_SIZE * COUNTER_SIZE;
    if ftruncate(fileno(file), size) == 0 {
        let mapped = mmap(0, size, PROT_READ_WRITE, MAP_SHARED, fileno(file), 0);
        if mapped != -1 {
            COUNTERS.store(mapped as *mut AtomicU64, Relaxed);
        }
    }
    fclose(file);
}

unsafe fn open_counters() -> *mut c_void {
    let mut pattern = getenv(c"LLVM_PROFILE_FILE".as_ptr());
    if pattern.is_null() || *pattern == 0 {
        pattern = DEFAULT_PATTERN.as_ptr().cast();
    }
    let mut buffer = [0; PATH_SIZE + NAME_SIZE];
    let path = buffer.as_mut_ptr();
    snprintf(path, PATH_SIZE, c"%s".as_ptr(), pattern);
    let slash = strrchr(path, b'/' as c_int);
    let Some((id, id_size)) = build_id() else {
        return null_mut();
    };
    let mut name = if slash.is_null() { path } else { slash.add(1) };
    for index in 0..id_size.min(BUILD_ID_LIMIT) {
        snprintf(name, 3, c"%02x".as_ptr(), *id.add(index) as c_int);
        name = name.add(2);
    }
    snprintf(name, 8, c".blocks".as_ptr());

    // This mode creates the file, never empties it, and closes it in a child.
    let mode = c"a+e".as_ptr();
    let file = fopen(path, mode);
    if !file.is_null() {
        return file;
    }
    create_parent(path);
    fopen(path, mode)
}

/// Creates the folder of a path, and those above it that are missing.
unsafe fn create_parent(path: *mut c_char) {
    let slash = strrchr(path, b'/' as c_int);
    if slash.is_null() || slash == path {
        return;
    }
    *slash = 0;
    if mkdir(path, 0o755) != 0 {
        create_parent(path);
        mkdir(path, 0o755);
    }
    *slash = b'/' as c_char;
}

/// The bytes of this binary's build id, and their number.
unsafe fn build_id() -> Option<(*const u8, usize)> {
    let start = core::ptr::addr_of!(__ehdr_start) as usize;
    let segments = (start + __ehdr_start.segments_offset) as *const Segment;
    let mut bias = start;
    for index in 0..__ehdr_start.segment_count as usize {
        let segment = &*segments.add(index);
        if segment.kind == PT_LOAD && segment.offset == 0 {
            bias = start - segment.address;
        }
    }
    for index in 0..__ehdr_start.segment_count as usize {
        let segment = &*segments.add(index);
        let mut at = bias + segment.address;
        let end = at + segment.memory_size;
        while segment.kind == PT_NOTE && at + core::mem::size_of::<Note>() <= end {
            let note = &*(at as *const Note);
            let value = at + core::mem::size_of::<Note>() + padded(note.name_size);
            if note.kind == NT_GNU_BUILD_ID && note.name_size == 4 {
                return Some((value as *const u8, note.value_size as usize));
            }
            at = value + padded(note.value_size);
        }
    }
    None
}

fn padded(size: u32) -> usize {
    (size as usize + 3) & !3
}
