//! Warns of the places where a measured process forked.
//!
//! Parent and child add into the same counters, so a function is left more often than it was
//! entered. The counts that LLVM derives by subtraction are then wrong, and the counters do not
//! hold enough to correct them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use memchr::memmem::Finder;

use super::bodies::Bodies;
use super::module_tree::Module;
use crate::coverage::{Body, Run};
use crate::source::{ForkSearch, Forker, ForkerKind, ForkingCall, Source};
use crate::system::Host;
use crate::workspace::Workspace;

/// How many callers a warning names.
const CALLERS_SHOWN: usize = 20;

/// Files and lines, in order.
type Places<'a> = BTreeSet<(&'a Path, u32)>;

/// The calls that ran and may have returned twice.
#[derive(Default)]
struct Forks<'a> {
    /// The calls of the system's functions.
    direct: Places<'a>,
    /// The calls that led to those.
    callers: Places<'a>,
}

/// Warns of each fork that ran in the files of `run`, and of the calls that led to one.
pub(super) fn warn_of_forks(
    modules: &HashMap<PathBuf, Module>,
    bodies: &Bodies,
    run: &Run,
    workspace: &Workspace,
    host: &dyn Host,
) {
    let reported = |places: Places<'_>| {
        let mut names = Vec::new();
        for (path, line) in places {
            let key = workspace.relative(path);
            if run.files.get(&key).is_some_and(|file| !file.excluded) {
                names.push(format!("{key}:{line}"));
            }
        }
        names
    };
    let forks = find_forks(modules, bodies);
    for place in reported(forks.direct) {
        host.warn(&format!(
            "{place}: the process forked there, so the other counts of that function may be wrong"
        ));
    }
    let mut callers = reported(forks.callers);
    if callers.len() > CALLERS_SHOWN {
        callers.truncate(CALLERS_SHOWN);
        callers.push("and others".to_owned());
    }
    if !callers.is_empty() {
        host.warn(&format!(
            "{}: the process forked in a call there; if parent and child both returned, the caller's counts may be wrong",
            callers.join(", ")
        ));
    }
}

/// Follows the calls that ran, from the system's functions up through their callers.
fn find_forks<'a>(modules: &'a HashMap<PathBuf, Module>, bodies: &Bodies) -> Forks<'a> {
    let mut forks = Forks::default();
    let mut seen = HashSet::new();
    let mut waiting = Forker::of_system();
    while let Some(forker) = waiting.pop() {
        if !seen.insert(forker.clone()) {
            continue;
        }
        let uses = Uses::find(modules, &forker);
        waiting.extend(uses.aliases);
        for (path, call) in uses.calls {
            // A macro's body has no counts. Whether it ran shows where the macro is called.
            let is_in_macro = matches!(&call.holder, Some(it) if it.kind == ForkerKind::Macro);
            if !is_in_macro {
                if !has_run(&call, bodies_in(bodies, path)) {
                    continue;
                }
                if forker.is_of_system() {
                    forks.direct.insert((path, call.line));
                } else if !call.is_in_test {
                    forks.callers.insert((path, call.line));
                }
            }
            waiting.extend(call.holder);
        }
    }
    forks
}

/// Where the workspace renames or calls one forker.
#[derive(Default)]
struct Uses<'a> {
    aliases: Vec<Forker>,
    calls: Vec<(&'a Path, ForkingCall)>,
}

impl<'a> Uses<'a> {
    /// Only the files that hold the name are parsed, which in most projects is none.
    fn find(modules: &'a HashMap<PathBuf, Module>, forker: &Forker) -> Self {
        let name = Finder::new(&forker.name);
        let mut uses = Self::default();
        let mut has_namesake = false;
        for (path, module) in modules {
            if name.find(module.text.as_bytes()).is_none() {
                continue;
            }
            let source = Source::parse(&module.text);
            let search = ForkSearch::new(&source);
            has_namesake |= search.defines(&forker.name);
            uses.aliases.extend(search.aliases(forker));
            for call in search.calls(forker) {
                uses.calls.push((path, call));
            }
        }
        // If the project's own function of that name forks, it is found as a holder.
        if forker.is_of_system() && has_namesake {
            uses.calls.retain(|(_, call)| call.is_foreign);
        }
        uses
    }
}

fn bodies_in<'a>(bodies: &'a Bodies, path: &Path) -> &'a [Body] {
    let found = bodies
        .files
        .binary_search_by(|file| file.path.as_os_str().cmp(path.as_os_str()));
    found.map_or(&[], |index| &bodies.files[index].bodies)
}

/// Whether a region of the call has a count. For a macro with no region, the one before it decides.
fn has_run(call: &ForkingCall, bodies: &[Body]) -> bool {
    let mut has_region = false;
    let mut previous = None;
    for body in bodies {
        for (region, &count) in body.regions.iter().zip(&body.counts) {
            if region.end <= call.span.start {
                previous = previous.max(Some((region.end, count != 0)));
            } else if region.start < call.span.end {
                if count != 0 {
                    return true;
                }
                has_region = true;
            }
        }
    }
    call.is_expanded && !has_region && previous.is_some_and(|(_, ran)| ran)
}
