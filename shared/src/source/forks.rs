//! Finds the calls in a file that can return twice, because a process forks in them.
//!
//! There are no types here, so a call is judged by its name and by how it is written.

use super::functions::{Function, Functions};
use super::span::Span;
use super::tokens::Source;

/// The system's functions that fork. `syscall` does so only for some first arguments.
const SYSTEM_FUNCTIONS: [&str; 7] = [
    "fork",
    "vfork",
    "_Fork",
    "kernel_fork",
    "forkpty",
    "daemon",
    "syscall",
];

/// The crates and modules that offer the system's functions.
const SYSTEM_MODULES: [&str; 5] = ["libc", "nix", "unistd", "pty", "rustix"];

/// How the names of the system calls that fork end, in lower case.
const SYSTEM_CALLS: [&str; 3] = ["fork", "clone", "clone3"];

/// The numbers of `clone`, `fork` and `vfork` on x86-64.
const X86_64_SYSTEM_CALLS: [&str; 3] = ["56", "57", "58"];

/// Something that may fork when it is called.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Forker {
    pub(crate) name: String,
    pub(crate) kind: ForkerKind,
}

/// What a [`Forker`] is, which decides how a call of it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ForkerKind {
    /// One of the system's functions, perhaps under another name.
    System,
    /// The system's `syscall`, perhaps under another name.
    RawCall,
    /// A function of the project, outside any `impl` or trait.
    Free,
    /// A function of the project, within an `impl` or a trait.
    Associated,
    /// A macro of the project.
    Macro,
}

impl Forker {
    /// The system's own functions.
    pub(crate) fn of_system() -> Vec<Self> {
        let mut forkers = Vec::new();
        for name in SYSTEM_FUNCTIONS {
            let kind = match name {
                "syscall" => ForkerKind::RawCall,
                _ => ForkerKind::System,
            };
            forkers.push(Self::new(name, kind));
        }
        forkers
    }

    fn new(name: &str, kind: ForkerKind) -> Self {
        let name = name.to_owned();
        Self { name, kind }
    }

    /// Whether the fork happens in the call itself, and not in code of the project below it.
    pub(crate) fn is_of_system(&self) -> bool {
        matches!(self.kind, ForkerKind::System | ForkerKind::RawCall)
    }
}

/// A call of a [`Forker`].
pub(crate) struct ForkingCall {
    pub(crate) line: u32,
    /// The call's text. Within a macro's arguments, it starts at the macro's name.
    pub(crate) span: Span,
    /// The call is a macro or is within one, so it may have no region of its own.
    pub(crate) is_expanded: bool,
    /// The call is surely the system's, even if the project has a function of the same name.
    pub(crate) is_foreign: bool,
    /// The call is in a `#[test]` function.
    pub(crate) is_in_test: bool,
    /// The function or macro that holds the call, and so may return twice as well.
    pub(crate) holder: Option<Forker>,
}

/// A file in which to look for forks.
pub(crate) struct ForkSearch<'a> {
    source: &'a Source<'a>,
    functions: Functions<'a>,
}

impl<'a> ForkSearch<'a> {
    pub(crate) fn new(source: &'a Source<'a>) -> Self {
        let functions = Functions::of(source);
        Self { source, functions }
    }

    /// Whether the file defines a free function of this name.
    pub(crate) fn defines(&self, name: &str) -> bool {
        let mut functions = self.functions.all.iter();
        functions.any(|function| function.name == Some(name) && !self.is_associated(function))
    }

    /// The other names that the file gives to a forker, by `as`, `let` or `#[link_name]`.
    pub(crate) fn aliases(&self, forker: &Forker) -> Vec<Forker> {
        let source = self.source;
        let mut aliases = Vec::new();
        for token in 0..source.len() {
            let alias = if source.at(token) == "link_name" {
                self.linked_name(token, forker)
            } else if source.identifier(token) != forker.name || self.follows_dot(token) {
                None
            } else if source.at(token + 1) == "as" {
                Some(token + 2)
            } else {
                self.variable_for(token)
            };
            if let Some(alias) = alias {
                aliases.push(Forker::new(source.identifier(alias), forker.kind));
            }
        }
        aliases
    }

    /// The name of the function below a `#[link_name]` that names the forker.
    fn linked_name(&self, attribute: usize, forker: &Forker) -> Option<usize> {
        let source = self.source;
        if !forker.is_of_system() || source.string(attribute + 2)? != forker.name {
            return None;
        }
        let keyword = source
            .siblings(source.parent(attribute)?)
            .find(|&token| source.at(token) == "fn")?;
        Some(keyword + 1)
    }

    /// The variable in `let variable = libc::name;`.
    fn variable_for(&self, name: usize) -> Option<usize> {
        let source = self.source;
        if source.at(name + 1) != ";" || !SYSTEM_MODULES.contains(&self.qualifier(name)?) {
            return None;
        }
        let start = self.path_start(name);
        (source.before(start, 1) == "=" && source.before(start, 3) == "let").then(|| start - 2)
    }

    /// The file's calls of a forker.
    pub(crate) fn calls(&self, forker: &Forker) -> Vec<ForkingCall> {
        let source = self.source;
        let mut names = Vec::new();
        for token in 0..source.len() {
            if source.identifier(token) == forker.name {
                names.push(token);
            }
        }
        let is_imported = names.iter().any(|&name| self.is_foreign_name(name));

        let mut calls = Vec::new();
        for name in names {
            let Some(open) = self.arguments_of_call(name, forker) else {
                continue;
            };
            let outer_macro = self.outermost_macro(name);
            let bytes = source.bytes(outer_macro.unwrap_or(name), source.partner(open));
            calls.push(ForkingCall {
                line: source.line(name),
                span: source.lines.span(bytes),
                is_expanded: outer_macro.is_some() || forker.kind == ForkerKind::Macro,
                is_foreign: match self.qualifier(name) {
                    Some(module) => SYSTEM_MODULES.contains(&module),
                    None => is_imported,
                },
                is_in_test: self.is_in_test(name),
                holder: self.holder(name),
            });
        }
        calls
    }

    /// The bracket that opens the arguments, if a name is written as a call of the forker is.
    fn arguments_of_call(&self, name: usize, forker: &Forker) -> Option<usize> {
        let source = self.source;
        if forker.kind == ForkerKind::Macro {
            return (source.at(name + 1) == "!" && source.partner(name + 2) > name + 2)
                .then_some(name + 2);
        }
        let open = if source.has_operator(name + 1, "::<") {
            source.siblings(name).find(|&it| source.at(it) == "(")?
        } else {
            name + 1
        };
        if source.at(open) != "(" || source.before(name, 1) == "fn" {
            return None;
        }
        let is_of_type = |path: &str| path == ">" || path.starts_with(char::is_uppercase);
        let is_associated = self.follows_dot(name) || self.qualifier(name).is_some_and(is_of_type);
        let fits = match forker.kind {
            ForkerKind::Associated => is_associated,
            _ if is_associated => false,
            ForkerKind::RawCall => self.names_forking_system_call(open),
            ForkerKind::System if forker.name == "fork" => source.at(open + 1) == ")",
            _ => true,
        };
        fits.then_some(open)
    }

    fn names_forking_system_call(&self, open: usize) -> bool {
        let source = self.source;
        let first_argument = source.siblings(open + 1).map(|token| source.at(token));
        first_argument.take_while(|&word| word != ",").any(|word| {
            let lower = word.to_lowercase();
            SYSTEM_CALLS.iter().any(|call| lower.ends_with(call))
                || (cfg!(target_arch = "x86_64") && X86_64_SYSTEM_CALLS.contains(&word))
        })
    }

    /// Whether a name is declared in an `extern` block, or imported from one of the system's crates.
    fn is_foreign_name(&self, name: usize) -> bool {
        let source = self.source;
        if source.before(name, 1) == "fn" {
            return source.parent(name).is_some_and(|open| {
                source.before(open, 1) == "extern" || source.before(open, 2) == "extern"
            });
        }
        let is_in_list = matches!(source.at(name + 1), ";" | "," | "}");
        let mut path_ends = source.groups_around(name).chain([name]);
        is_in_list
            && path_ends.any(|end| {
                self.qualifier(end)
                    .is_some_and(|module| SYSTEM_MODULES.contains(&module))
            })
    }

    fn is_in_test(&self, token: usize) -> bool {
        let source = self.source;
        self.functions.around(token).is_some_and(|function| {
            let mut header = source.header_start(function.keyword)..function.keyword;
            header.any(|word| source.at(word) == "test" && source.at(word + 1) == "]")
        })
    }

    fn holder(&self, token: usize) -> Option<Forker> {
        let source = self.source;
        let function = self.functions.around(token);
        let definition = source
            .groups_around(token)
            .find(|&open| source.before(open, 3) == "macro_rules");
        if let Some(open) = definition
            && function.is_none_or(|function| function.open < open)
        {
            return Some(Forker::new(source.identifier(open - 1), ForkerKind::Macro));
        }
        let function = function?;
        let kind = if self.is_associated(function) {
            ForkerKind::Associated
        } else {
            ForkerKind::Free
        };
        Some(Forker::new(function.name?, kind))
    }

    /// Whether a function is directly within an `impl` or a trait.
    fn is_associated(&self, function: &Function<'_>) -> bool {
        let source = self.source;
        let Some(open) = source.parent(function.keyword) else {
            return false;
        };
        let header = (0..open).rev().map(|token| source.at(token));
        let keyword = header
            .take_while(|word| !matches!(*word, "{" | "}"))
            .find(|word| matches!(*word, "impl" | "trait" | "mod" | "fn"));
        matches!(keyword, Some("impl" | "trait"))
    }

    /// The name of the outermost macro, within the function, whose arguments hold a token.
    fn outermost_macro(&self, token: usize) -> Option<usize> {
        let source = self.source;
        let body = self.functions.around(token)?.open;
        source
            .groups_around(token)
            .take_while(|&open| open > body)
            .filter(|&open| source.before(open, 1) == "!" && source.is_word(open - 2))
            .last()
            .map(|open| open - 2)
    }

    fn follows_dot(&self, token: usize) -> bool {
        self.source.before(token, 1) == "." && self.source.before(token, 2) != "."
    }

    /// What stands before the `::` that is before a token.
    fn qualifier(&self, token: usize) -> Option<&'a str> {
        let source = self.source;
        source
            .has_operator(token.checked_sub(2)?, "::")
            .then(|| source.before(token, 3))
    }

    fn path_start(&self, mut token: usize) -> usize {
        while token >= 3 && self.qualifier(token).is_some() {
            token -= 3;
        }
        token
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The calls of the system's functions, under any name.
    fn calls(text: &str) -> Vec<ForkingCall> {
        let source = Source::parse(text);
        let search = ForkSearch::new(&source);
        let mut calls = Vec::new();
        for forker in Forker::of_system() {
            calls.extend(search.calls(&forker));
            for alias in search.aliases(&forker) {
                calls.extend(search.calls(&alias));
            }
        }
        calls
    }

    #[test]
    fn each_way_to_fork_is_found() {
        for text in [
            "libc::fork()",
            "match unsafe { nix::unistd::fork() } {}",
            "daemon(true, false)",
            "forkpty(None, None)",
            "libc::syscall(libc::SYS_fork)",
            "syscall(SYS_clone as _, SIGCHLD, 0)",
            "use libc::{fork as split, wait}; split()",
            "let split = libc::fork; split()",
            "extern \"C\" { #[link_name = \"fork\"] pub fn split() -> i32; } split()",
        ] {
            assert_eq!(calls(text).len(), 1, "{text}");
        }
    }

    #[test]
    fn what_only_shares_the_name_is_no_fork() {
        for text in [
            "input.fork()",
            "ParseBuffer::fork(&input)",
            "Road::fork()",
            "<Road as Way>::fork()",
            "fork(left, right)",
            "extern \"C\" { fn fork() -> i32; }",
            "syscall(SYS_gettid, fork)",
            "Command::new(\"fork()\").spawn() // fork()",
        ] {
            assert!(calls(text).is_empty(), "{text}");
        }
    }

    #[test]
    fn a_call_is_foreign_if_its_path_or_its_import_says_so() {
        assert!(calls("libc::fork()")[0].is_foreign);
        assert!(calls("use nix::unistd::{fork, Pid}; fork()")[0].is_foreign);
        assert!(calls("extern \"C\" { fn fork(); } fork()")[0].is_foreign);
        assert!(!calls("use crate::road::fork; fork()")[0].is_foreign);
    }

    #[test]
    fn a_call_knows_whether_a_test_makes_it() {
        assert!(calls("#[test] fn a() { fork() }")[0].is_in_test);
        assert!(!calls("#[cfg(not(test))] fn a() { fork() }")[0].is_in_test);
    }

    #[test]
    fn the_holder_is_the_function_or_macro_around_the_call() {
        fn check(text: &str, kind: ForkerKind) {
            assert_eq!(calls(text)[0].holder, Some(Forker::new("a", kind)));
        }
        check("mod m { fn a() { fork() } }", ForkerKind::Free);
        check("impl T { fn a(&self) { fork() } }", ForkerKind::Associated);
        check("macro_rules! a { () => { fork() } }", ForkerKind::Macro);
    }
}
