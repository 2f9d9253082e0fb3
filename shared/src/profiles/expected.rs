//! Checks that a program which has run left its counts.

use std::path::Path;

use super::counter_sums::CounterSums;
use crate::llvm::{Binary, BuildId};
use crate::system::files;

/// The profile that one program must leave when it runs.
#[derive(Clone, Default)]
pub(crate) struct ExpectedProfile {
    /// Without a build id, any profile is taken for the program's.
    build_id: Option<BuildId>,
}

/// Why a program's counts are missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Loss {
    NoProfile,
    OnlyOtherPrograms,
    Damaged,
}

impl ExpectedProfile {
    /// What to expect of a binary.
    pub(crate) fn of(path: &Path) -> Self {
        let read_id = || {
            let bytes = files::map(path).ok()?;
            let binary = Binary::parse(&bytes).ok()?;
            binary.build_id().filter(|_| binary.is_instrumented())
        };
        Self {
            build_id: read_id(),
        }
    }

    /// Why the program's counts are not among `sums`, or `None` if they are.
    pub(crate) fn loss_in(&self, sums: &CounterSums) -> Option<Loss> {
        // Only some systems put build ids in profiles.
        if let Some(id) = &self.build_id
            && !sums.binaries.is_empty()
        {
            if sums.binaries.contains_key(id) {
                return None;
            }
            if self.is_damaged_in(sums) {
                return Some(Loss::Damaged);
            }
            return Some(Loss::OnlyOtherPrograms);
        }
        if sums.profiles_found == 0 {
            return Some(Loss::NoProfile);
        }
        (sums.damaged.len() == sums.profiles_found).then_some(Loss::Damaged)
    }

    /// Whether a damaged profile has the program's build id in its name.
    pub(crate) fn is_damaged_in(&self, sums: &CounterSums) -> bool {
        let Some(id) = &self.build_id else {
            return false;
        };
        let id = id.to_string();
        sums.damaged.iter().any(|name| name.starts_with(&id))
    }
}

impl Loss {
    /// The warning for a test, a binary or a program of this name.
    pub(crate) fn warning(self, name: &str) -> String {
        const ELSEWHERE: &str = "a runner may have changed LLVM_PROFILE_FILE, or run it in a sandbox or on another machine";
        match self {
            Self::NoProfile => {
                format!("{name} left no profile, so what it ran is not counted: {ELSEWHERE}")
            }
            Self::OnlyOtherPrograms => format!(
                "{name} left no profile, though other programs did, so what it ran is not counted: {ELSEWHERE}"
            ),
            Self::Damaged => format!(
                "{name} left a damaged profile, so what it ran is not counted: the disk may be full, or the size of files limited"
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::system::testing::fixture;

    fn sample(name: &str) -> Vec<u8> {
        std::fs::read(fixture(&format!("llvm/{name}.profraw"))).unwrap()
    }

    /// The loss of the program `v10`, if a folder holds these profiles.
    fn loss(profiles: &[&[u8]]) -> Option<Loss> {
        let folder = tempfile::tempdir().unwrap();
        for (number, bytes) in profiles.iter().enumerate() {
            std::fs::write(folder.path().join(format!("{number}.profraw")), bytes).unwrap();
        }
        let sums = CounterSums::read(folder.path()).unwrap();
        ExpectedProfile::of(&fixture("llvm/v10.elf")).loss_in(&sums)
    }

    #[test]
    fn only_a_programs_own_profile_stands_for_it() {
        assert_eq!(loss(&[&sample("v10"), &sample("v11")]), None);
        assert_eq!(loss(&[&sample("v11")]), Some(Loss::OnlyOtherPrograms));
        assert_eq!(loss(&[]), Some(Loss::NoProfile));
    }

    #[test]
    fn a_profile_that_is_empty_or_cut_short_is_a_loss() {
        assert_eq!(loss(&[b""]), Some(Loss::Damaged));
        assert_eq!(loss(&[&sample("v10")[..150]]), Some(Loss::Damaged));
    }
}
