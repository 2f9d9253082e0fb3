//! The rules that leave a whole file out, and the words for each.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Why a file that has counters is in no report.
///
/// Saved runs hold these by name, so a variant may be added and none may be renamed. Where merged
/// runs differ on a file, the earlier variant is kept.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum FileRule {
    /// Only tests, examples, benches or build scripts include it.
    OutsideProduct,
    TestModule,
    /// An attribute or a marker excludes its `mod`.
    MarkedModule,
    /// One of the three above, in a run that did not record which.
    ExcludedModule,
    /// It would count, but it was gone when the run ended.
    SourceMissing,
    /// It is in the repository, and no rule accounts for it.
    Unexplained,
    BuildOutput,
    TestsFolder,
    ExamplesFolder,
    BenchesFolder,
    BuildScript,
    PackageNotSelected,
    OtherPackage,
    OutsideRepository,
    // A report applies the next four itself, so no run holds them.
    PackageNotReported,
    IgnoreRegex {
        pattern: String,
    },
    ExcludeKey {
        pattern: String,
        manifest: String,
    },
    AllLinesExcluded,
    /// A rule of a later release.
    #[serde(other)]
    Unknown,
}

impl FileRule {
    /// Whether the file is missing by accident, and not by anybody's choice.
    pub(super) fn is_doubt(&self) -> bool {
        matches!(self, Self::SourceMissing | Self::Unexplained)
    }
}

/// Completes a sentence such as `src/a.rs is left out: `, for one file or for several.
impl fmt::Display for FileRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = match self {
            Self::OutsideProduct => "included only by tests, examples, benches or build scripts",
            Self::TestModule => "declared as a module for tests only",
            Self::MarkedModule => "declared by a `mod` that an attribute or `cov:ignore` excludes",
            Self::ExcludedModule => "declared only in test code or excluded code",
            Self::SourceMissing => "compiled from source that cannot be found",
            Self::Unexplained => {
                "compiled, but in no member's folder, and named by no plain `mod` or `include!`"
            }
            Self::BuildOutput => "generated in cargo's build folder",
            Self::TestsFolder => "in a package's `tests` folder",
            Self::ExamplesFolder => "in a package's `examples` folder",
            Self::BenchesFolder => "in a package's `benches` folder",
            Self::BuildScript => "a build script",
            Self::PackageNotSelected => "in a package that was not selected by -p or --workspace",
            Self::PackageNotReported => {
                "in a package that -p, --exclude or --exclude-from-report keeps out of the report"
            }
            Self::OtherPackage => "in a package that is no member of the workspace",
            Self::OutsideRepository => "outside the repository",
            Self::IgnoreRegex { pattern } => {
                return write!(f, "matched by --ignore-filename-regex `{pattern}`");
            }
            Self::ExcludeKey { pattern, manifest } => {
                return write!(
                    f,
                    "matched by `{pattern}` in the `exclude` key of {manifest}"
                );
            }
            Self::AllLinesExcluded => "no line is left after test code and other exclusions",
            Self::Unknown => "a rule of a later release applies",
        };
        f.write_str(words)
    }
}
