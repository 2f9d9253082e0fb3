//! What the arguments of a C compiler say, when rustc starts it to link a program.

use std::path::{Path, PathBuf};

use crate::system::paths;

/// One call of the linker.
pub(super) struct LinkArgs<'a> {
    pub(super) args: &'a [&'a str],
    pub(super) build_folder: &'a Path,
}

impl LinkArgs<'_> {
    /// The program that is made.
    pub(super) fn output(&self) -> Option<&Path> {
        self.values_of("-o").pop().map(Path::new)
    }

    /// The object files and archives, without std's and our own.
    pub(super) fn inputs(&self) -> Vec<PathBuf> {
        let mut inputs = Vec::new();
        for word in self.args.iter().flat_map(|arg| words_of(arg)) {
            if self.is_input(word) {
                inputs.push(PathBuf::from(word));
            }
        }
        let folders = self.values_of("-L");
        for library in self.values_of("-l") {
            let name = match library.strip_prefix(':') {
                Some(exact) => exact.to_owned(),
                None => format!("lib{library}.a"),
            };
            let mut places = folders.iter().map(|folder| Path::new(folder).join(&name));
            inputs.extend(places.find(|path| name.ends_with(".a") && path.is_file()));
        }
        inputs
    }

    /// All else that decides what the program is, such as std's archives and shared libraries.
    ///
    /// The names of cargo's and rustc's own files are left out, as they differ between builds.
    pub(super) fn options(&self) -> Vec<String> {
        let mut options = Vec::new();
        for word in self.args.iter().flat_map(|arg| words_of(arg)) {
            let is_of_build = word.contains(&*self.build_folder.to_string_lossy());
            // Rustc lists what a program exports in a temporary file.
            let is_temporary = word.ends_with("/list") || word.ends_with("/raw-dylibs");
            let is_named_anew = is_of_build || is_temporary || is_symbol_list(word);
            if word.ends_with(".so") || !(is_named_anew || word == "-L" || self.is_input(word)) {
                options.push(word.to_owned());
            }
        }
        options
    }

    fn is_input(&self, word: &str) -> bool {
        let path = Path::new(word);
        let is_of_std = path.iter().any(|part| part == "rustlib") && word.ends_with(".rlib");
        let is_ours = path.parent() == Some(self.build_folder);
        let is_code = [".o", ".a", ".rlib"].iter().any(|end| word.ends_with(end));
        is_code && !word.starts_with('-') && !is_of_std && !is_symbol_list(word) && !is_ours
    }

    /// Every value of a flag of one letter, whether it is joined to the flag or the next argument.
    fn values_of(&self, flag: &str) -> Vec<&str> {
        let mut values = Vec::new();
        for (index, arg) in self.args.iter().enumerate() {
            match arg.strip_prefix(flag) {
                Some("") => values.extend(self.args.get(index + 1)),
                Some(joined) => values.push(joined),
                None => {}
            }
        }
        values
    }
}

/// Rustc's file of that name only lists symbols, to have them linked.
fn is_symbol_list(word: &str) -> bool {
    paths::file_name(Path::new(word)) == "symbols.o"
}

/// The words that an argument gives to the linker proper.
fn words_of(arg: &str) -> Vec<&str> {
    match arg.strip_prefix("-Wl,") {
        Some(words) => words.split(',').collect(),
        None => vec![arg],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const STD: &str = "/rust/lib/rustlib/x/lib/libstd.rlib";

    fn in_build<'a>(args: &'a [&'a str]) -> LinkArgs<'a> {
        let build_folder = Path::new("/b/cov");
        LinkArgs { args, build_folder }
    }

    #[test]
    fn the_inputs_are_the_objects_and_archives_of_the_build() {
        let folder = tempfile::tempdir().unwrap();
        let native = folder.path().join("libnative.a");
        std::fs::write(&native, "").unwrap();
        let args = [
            "/b/cov/x/symbols.o",
            "/b/cov/a/a.rcgu.o",
            "/b/cov/startup-x.o",
            "/b/cov/a/libb.rlib",
            STD,
            "-Wl,--whole-archive,c.a",
            "-lnative",
            "-lc",
            "-L",
            folder.path().to_str().unwrap(),
        ];
        let expected = ["/b/cov/a/a.rcgu.o", "/b/cov/a/libb.rlib", "c.a"].map(PathBuf::from);
        assert_eq!(
            in_build(&args).inputs(),
            [&expected[..], &[native]].concat()
        );
    }

    #[test]
    fn the_options_have_no_name_that_a_new_version_changes() {
        let args = [
            "/tmp/rustcAb/symbols.o",
            "/b/cov/deps/a-1.rcgu.o",
            "/b/cov/deps/libshared-1.so",
            STD,
            "-lz",
            "-L",
            "/b/cov/build/a-1/out",
            "-L/opt/lib",
            "-Wl,-z,stack-size=1",
            "-o",
            "/b/cov/deps/a-1",
        ];
        let expected =
            format!("/b/cov/deps/libshared-1.so {STD} -lz -L/opt/lib -z stack-size=1 -o");
        assert_eq!(in_build(&args).options().join(" "), expected);
    }
}
