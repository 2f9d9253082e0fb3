//! The operating system that a crate is compiled for, which may differ from ours.

/// A longer folder leaves no room for our own names within the 260 characters that Windows allows.
const LONGEST_WINDOWS_FOLDER: usize = 160;

/// Makes the code reach its counters through a pointer, which the runtime aims at the profile.
const RELOCATE_COUNTERS: [&str; 1] = ["-Cllvm-args=-runtime-counter-relocation"];

/// Apple's runtime maps the profile over the counters themselves, and refuses unless these three
/// sections start on a page. The records follow the counters, so that also keeps the last page free.
const ALIGN_TO_PAGES: [&str; 3] = [
    "-Clink-arg=-Wl,-sectalign,__DATA,__llvm_prf_cnts,0x4000",
    "-Clink-arg=-Wl,-sectalign,__DATA,__llvm_prf_bits,0x4000",
    "-Clink-arg=-Wl,-sectalign,__DATA,__llvm_prf_data,0x4000",
];

/// The systems on which the profiler runtime is set up in different ways.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TargetSystem {
    Linux,
    Apple,
    Windows,
    Other,
}

impl TargetSystem {
    pub(super) fn of(triple: &str) -> Self {
        if triple.contains("linux") {
            Self::Linux
        } else if triple.contains("-apple-") {
            Self::Apple
        } else if triple.contains("-windows") {
            Self::Windows
        } else {
            Self::Other
        }
    }

    /// Whether a program can keep its counters in its profile, so that no way of ending loses them.
    pub(super) fn maps_counters(self) -> bool {
        self != Self::Other
    }

    /// The flags for rustc without which a program cannot do so.
    pub(super) fn mapping_flags(self) -> &'static [&'static str] {
        match self {
            Self::Linux | Self::Windows => &RELOCATE_COUNTERS,
            Self::Apple => &ALIGN_TO_PAGES,
            Self::Other => &[],
        }
    }

    /// Whether the profiler runtime finds a folder by this path.
    ///
    /// It expands a `%`. On Windows it opens files by the old calls, which take neither Unicode nor
    /// a long path.
    pub(super) fn can_write_below(self, folder: &str) -> bool {
        let suits_old_calls = folder.is_ascii() && folder.len() <= LONGEST_WINDOWS_FOLDER;
        !folder.contains('%') && (self != Self::Windows || suits_old_calls)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_windows_needs_a_short_path_in_ascii() {
        for folder in ["/home/渡辺/app", &"/deep".repeat(40)] {
            assert!(TargetSystem::Linux.can_write_below(folder));
            assert!(!TargetSystem::Windows.can_write_below(folder));
        }
        assert!(TargetSystem::Windows.can_write_below(r"C:\My Projects\app"));
        assert!(!TargetSystem::Linux.can_write_below("/100%/app"));
    }
}
