//! One of cargo's own calls of rustc, and what its arguments say.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::plan::DebugInfo;
use crate::system::{Result, files};

/// The compilation of one unit, which is one target with one set of flags.
pub(super) struct RustcCall {
    pub(super) crate_name: String,
    /// The arguments, with those from an `@file` in its place.
    args: Vec<String>,
}

impl RustcCall {
    /// Returns `None` for a question to rustc, or for a build script's probe.
    pub(super) fn read(args: &[OsString]) -> Result<Option<Self>> {
        let Ok(crate_name) = std::env::var("CARGO_CRATE_NAME") else {
            return Ok(None);
        };
        let call = Self {
            crate_name,
            args: expand(args)?,
        };
        if call.value("--crate-name") == Some(&call.crate_name) {
            Ok(Some(call))
        } else {
            Ok(None)
        }
    }

    /// A call of rustdoc, which has rustc's flags for the doctests.
    pub(super) fn of_rustdoc(args: &[OsString]) -> Self {
        Self {
            crate_name: String::new(),
            args: expand(args).unwrap_or_default(),
        }
    }

    /// Every value of a flag, whether it is joined to the flag or the next argument.
    fn values(&self, flag: &str) -> Vec<&str> {
        let is_short = !flag.starts_with("--");
        let mut values = Vec::new();
        for (index, arg) in self.args.iter().enumerate() {
            let value = match arg.strip_prefix(flag) {
                None => None,
                Some("") => self.args.get(index + 1).map(String::as_str),
                Some(joined) if is_short => Some(joined),
                Some(joined) => joined.strip_prefix('='),
            };
            if let Some(value) = value {
                values.push(value);
            }
        }
        values
    }

    /// The last value of a flag, which is the one that rustc uses.
    fn value(&self, flag: &str) -> Option<&str> {
        self.values(flag).pop()
    }

    /// The last value of `-C key=value`.
    pub(super) fn codegen_option(&self, key: &str) -> Option<&str> {
        let mut options = self.values("-C").into_iter().rev();
        options.find_map(|option| option.strip_prefix(key)?.strip_prefix('='))
    }

    /// The value of `--target`. The host has none.
    pub(super) fn target(&self) -> Option<&str> {
        self.value("--target")
    }

    /// The crate's first source file.
    pub(super) fn crate_root(&self) -> Option<&Path> {
        // Cargo names it right after the crate and its edition.
        let name = self.args.iter().position(|arg| arg == "--crate-name")?;
        let mut rest = self.args.iter().skip(name + 2);
        rest.find(|arg| !arg.starts_with('-')).map(Path::new)
    }

    /// The files of the crates that this one uses directly.
    pub(super) fn externs(&self) -> Vec<&Path> {
        let values = self.values("--extern").into_iter();
        let pairs = values.filter_map(|value| value.split_once('='));
        pairs.map(|(_, path)| Path::new(path)).collect()
    }

    pub(super) fn is_optimised(&self) -> bool {
        self.codegen_option("opt-level").is_some_and(|it| it != "0")
            || self.args.iter().any(|arg| arg == "-O")
    }

    /// Whether the user's own flags ask for a sanitizer, or for a fuzzer's instrumentation.
    pub(super) fn uses_sanitizers(&self) -> bool {
        let mut options = self.values("-C");
        options.extend(self.values("-Z"));
        let is_of_sanitizer = |option: &&str| {
            option.starts_with("sanitizer")
                || option.starts_with("passes=") && option.contains("sancov")
                || option.starts_with("llvm-args=") && option.contains("sanitizer-coverage")
        };
        options.iter().any(is_of_sanitizer)
    }

    /// Rewrites our flags if rustc starts the linker itself, and not a C compiler that knows `-Wl`.
    pub(super) fn suit_linker(&self, flags: Vec<String>) -> Vec<String> {
        if !self.links_directly() {
            return flags;
        }
        let mut suited = Vec::new();
        for flag in flags {
            match flag.strip_prefix("-Clink-arg=-Wl,") {
                Some(list) => suited.extend(list.split(',').map(|it| format!("-Clink-arg={it}"))),
                None => suited.push(flag),
            }
        }
        suited
    }

    /// Rustc decides this by the linker's flavour, or else by its name.
    fn links_directly(&self) -> bool {
        if let Some(flavour) = self.codegen_option("linker-flavor") {
            return flavour != "gcc" && !flavour.ends_with("-cc");
        }
        let linker = Path::new(self.codegen_option("linker").unwrap_or_default());
        let name = linker.file_stem().unwrap_or_default().to_string_lossy();
        matches!(&*name, "ld" | "ld64" | "lld" | "rust-lld") || name.ends_with("-ld")
    }

    pub(super) fn debug_info(&self) -> DebugInfo {
        match self.codegen_option("debuginfo") {
            None | Some("0" | "none" | "line-directives-only") => DebugInfo::Absent,
            Some(_) => DebugInfo::Present,
        }
    }

    /// Any target may have such a name, but cargo gives every other program a `CARGO_BIN_NAME`, and
    /// a test no crate type.
    pub(super) fn is_build_script(&self) -> bool {
        self.crate_name.starts_with("build_script_")
            && self.value("--crate-type") == Some("bin")
            && std::env::var_os("CARGO_BIN_NAME").is_none()
    }

    /// Whether it links a test binary or a program, other than a build script.
    pub(super) fn makes_program(&self) -> bool {
        // A test has no crate type, with or without libtest's harness.
        matches!(self.values("--crate-type")[..], [] | ["bin"]) && !self.is_build_script()
    }

    fn is_test(&self) -> bool {
        self.args.iter().any(|arg| arg == "--test")
    }

    /// Trybuild numbers its cases, as in `trybuild007`.
    pub(super) fn is_trybuild_case(&self) -> bool {
        self.crate_name
            .strip_prefix("trybuild")
            .is_some_and(|number| number.parse::<u32>().is_ok())
    }

    /// A text that is the same each time this unit is compiled, and differs for any other.
    pub(super) fn identity(&self) -> String {
        let hash = self
            .codegen_option("extra-filename")
            .or_else(|| self.codegen_option("metadata"));
        let out_dir = self.value("--out-dir");
        format!("{} {hash:?} {out_dir:?}", self.crate_name)
    }

    /// A text that tells this unit from the package's others, whatever their dependencies are.
    pub(super) fn variant(&self) -> String {
        let flags = [
            "--crate-name",
            "--crate-type",
            "--emit",
            "--target",
            "--cfg",
        ];
        let options = ["opt-level", "debuginfo", "debug-assertions", "panic"];
        let variant = (
            self.crate_root(),
            self.is_test(),
            flags.map(|flag| self.values(flag)),
            options.map(|key| self.codegen_option(key)),
        );
        format!("{variant:?}")
    }

    pub(super) fn out_dir(&self) -> &Path {
        Path::new(self.value("--out-dir").unwrap_or("."))
    }

    /// The name of the call's files, without an extension or a library's `lib`.
    pub(super) fn output_stem(&self) -> String {
        let suffix = self.codegen_option("extra-filename").unwrap_or_default();
        format!("{}{suffix}", self.crate_name)
    }

    /// The files that the call has produced.
    pub(super) fn outputs(&self) -> Vec<PathBuf> {
        let wanted = self.output_stem();
        let mut outputs = files::entries(self.out_dir());
        outputs.retain(|path| {
            let stem = path.file_stem().and_then(|stem| stem.to_str());
            stem.is_some_and(|stem| stem == wanted || stem.strip_prefix("lib") == Some(&wanted))
        });
        outputs
    }
}

/// Cargo moves a long command line into a file, which it names with an `@`.
fn expand(args: &[OsString]) -> Result<Vec<String>> {
    let mut expanded = Vec::new();
    for arg in args {
        let arg = arg.to_string_lossy();
        if let Some(path) = arg.strip_prefix('@') {
            let text = files::read_source(Path::new(path))?;
            expanded.extend(text.lines().map(str::to_owned));
        } else {
            expanded.push(arg.into_owned());
        }
    }
    Ok(expanded)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn call(crate_name: &str, line: &str) -> RustcCall {
        RustcCall {
            crate_name: crate_name.to_owned(),
            args: line.split(' ').map(str::to_owned).collect(),
        }
    }

    #[test]
    fn a_value_may_be_joined_to_its_flag_or_follow_it() {
        assert_eq!(call("a", "--target wasm").target(), Some("wasm"));
        assert_eq!(call("a", "--target=wasm").target(), Some("wasm"));
        assert_eq!(call("a", "--target-cpu=native").target(), None);
    }

    #[test]
    fn the_last_level_of_debug_info_decides() {
        let check = |line, expected| assert_eq!(call("a", line).debug_info(), expected);
        check("a.rs", DebugInfo::Absent);
        check("-C debuginfo=2", DebugInfo::Present);
        check("-C debuginfo=2 -Cdebuginfo=0", DebugInfo::Absent);
        check("-Cdebuginfo=line-tables-only", DebugInfo::Present);
    }

    #[test]
    fn a_linker_that_rustc_starts_itself_gets_its_flags_bare() {
        let flags = || vec!["-Clink-arg=-Wl,-a,b".to_owned(), "-g".to_owned()];
        let suited = |line| call("a", line).suit_linker(flags());
        for line in [
            "-C linker=rust-lld",
            "-Clinker=/bin/ld.lld",
            "-Clinker-flavor=ld",
        ] {
            assert_eq!(suited(line), ["-Clink-arg=-a", "-Clink-arg=b", "-g"]);
        }
        for line in [
            "a.rs",
            "-C linker=aarch64-linux-gnu-gcc",
            "-Clinker-flavor=gcc",
        ] {
            assert_eq!(suited(line), flags());
        }
    }

    #[test]
    fn a_fuzzer_or_a_sanitizer_is_known_by_its_flags() {
        assert!(call("a", "-C passes=sancov-module").uses_sanitizers());
        assert!(call("a", "-Zsanitizer=address").uses_sanitizers());
        assert!(!call("a", "-C incremental=/sanitizer/target").uses_sanitizers());
    }

    #[test]
    fn a_trybuild_case_has_a_number() {
        assert!(call("trybuild007", "").is_trybuild_case());
        assert!(!call("trybuild", "").is_trybuild_case());
    }
}
