//! This layer reads and changes insta's files. It runs no test and takes no lock: the layer `run`
//! does both, in `Snapshots`.

// What a snapshot is, and insta's file formats.
mod committed;
mod context;
mod data_file;
mod facts;
mod kind;
mod model;
mod records;
mod snap_file;

// Inline snapshots in Rust source.
mod assertions;
mod inline;
mod literal;
mod locate;
mod twins;

// Finding and reading what is pending.
mod causes;
mod find;
mod pattern;
mod pending;
mod pending_folder;

// Changing files, in a way that can be undone.
mod copies;
mod decide;
mod journal;
mod step;

// Proving that a snapshot is unused.
mod calls;
mod doubt;
mod flow;
mod gates;
mod macros;
mod makes;
mod naming;
mod outline;
mod prune;
mod reach;
mod repeats;

// Snapshots that come from git, or from another machine.
mod since;
mod transfer;

// What a merge or a rename does to snapshots.
mod conflict_markers;
mod conflict_tests;
mod conflicts;
mod homes;
mod moves;
mod origins;

// Values that may not be the same next time.
mod accepted;
mod unsteady;

// The libraries expect-test, snapbox and trycmd.
mod expect_literal;
mod expect_mirror;
mod expected_file;
mod new_values;
mod shadow;
mod snapbox_literal;

pub mod diff;

pub use committed::Difference;
pub use context::Context;
pub use decide::{Decided, Decision};
pub use facts::Fact;
pub use journal::{EntryId, Undone};
pub use model::{Content, Id, Pending, Snapshot};
pub use pattern::Pattern;
pub use prune::Unused;
pub use transfer::Imported;
pub use unsteady::Unsteady;

pub(crate) use accepted::{accepted_literals, accepted_text};
pub(crate) use causes::CauseStore;
pub(crate) use conflict_tests::{Conflict, find_conflicts};
pub(crate) use conflicts::{conflicted_places, fold_conflicts, foldable_sources};
pub(crate) use copies::{Copies, read_with_data};
pub(crate) use data_file::data_path_in;
pub(crate) use decide::decide;
pub(crate) use expect_mirror::Originals;
pub(crate) use expected_file::ExpectedFile;
pub(crate) use find::Finder;
pub(crate) use inline::{Fate, InlineFile};
#[cfg(any(test, fuzzing))]
pub(crate) use journal::Entry as JournalEntry;
pub(crate) use journal::Journal;
pub(crate) use kind::{
    EFFECTS_SUFFIX, SNAP_SUFFIX, SnapshotKind, is_pending, pending_path_of, records_of,
};
pub(crate) use moves::MoveStore;
pub(crate) use new_values::{NewFile, NewValues};
pub(crate) use origins::possible_origins;
pub(crate) use pending::read_pending;
pub(crate) use pending_folder::{PENDING_DIR, PendingFolder};
pub(crate) use prune::{Evidence, UnfinishedTest, find_unused, prune};
pub(crate) use records::{Record, Records, run_id};
pub(crate) use shadow::{Shadow, ShadowSetup};
pub(crate) use since::{changed_since, still_changed};
pub(crate) use snap_file::SnapFile;
pub(crate) use step::{Change, Step, write_or_remove};
#[cfg(any(test, fuzzing))]
pub(crate) use transfer::fuzz_mismatches;
pub(crate) use transfer::{SavedMismatches, import};
pub(crate) use unsteady::{Machine, describe_variation};
