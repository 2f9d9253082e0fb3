//! `cargo snap prune` runs the tests and deletes the snapshots that are proven unused.

use anyhow::Result;
use covsnap::snapshot::{Pattern, Snapshots, Unreferenced, Unused, Update};
use covsnap::text::counted;
use covsnap::{Host, Verdict};
use covsnap_cli::{Console, Exit, Tool, open_reporters, result_stream};

use crate::args::RunArgs;
use crate::unused::handle_unused;

/// The arguments of `cargo snap prune`.
#[derive(clap::Args)]
// Changing an argument also moves it to the end, which is where the one after `--` must be.
#[command(mut_arg("harness_args", |arg| arg))]
pub(super) struct Prune {
    /// Say what would be deleted, and delete nothing
    #[arg(long)]
    dry_run: bool,
    /// Also delete what no test referred to, but code that did not run might use
    #[arg(long)]
    unproven: bool,
    #[command(flatten)]
    run: RunArgs,
    /// Delete only what matches a path, a folder, a name or a glob; one may stand in FILTER's place
    #[arg(value_name = "PATTERN", help_heading = None)]
    patterns: Vec<String>,
}

impl Prune {
    pub(super) fn run(&self, console: &Console) -> Result<Exit> {
        // A lone word that could be part of a test's name filters the tests, as in other commands.
        let mut args = self.run.tests.clone();
        let is_pattern = |word: &mut String| {
            self.unproven || !self.patterns.is_empty() || !could_name_a_test(word)
        };
        let mut patterns = Vec::from_iter(args.filter.take_if(is_pattern));
        patterns.extend(self.patterns.iter().cloned());

        let (workspace, tests) = args.load(Tool::Snap)?;
        let snapshots = self.run.search.open(&workspace, console)?;
        let mut options = self.run.options(&snapshots.config);
        options.update = Update::Check;
        options.find_unused = true;
        let mut reporters = open_reporters(&tests.harness, console)?;
        let mut collected = snapshots.test(&tests, &options, &mut reporters)?;

        // The test of an unused snapshot is gone, so its name filters to nothing.
        if collected.verdict == Verdict::NoMatch
            && let Some(word) = args.filter.take()
            && matches_any(
                &Pattern::new(&word, &std::env::current_dir()?),
                &collected.unused,
                &snapshots,
            )
        {
            console.note(&format!(
                "`{word}` names a snapshot and no test; running all tests"
            ));
            patterns.push(word);
            let (_, all_tests) = args.load(Tool::Snap)?;
            drop(reporters);
            let mut reporters = open_reporters(&all_tests.harness, console)?;
            collected = snapshots.test(&all_tests, &options, &mut reporters)?;
        }
        self.choose(&mut collected.unused, &patterns, &snapshots, console)?;

        let action = if self.dry_run {
            Unreferenced::Warn
        } else {
            Unreferenced::Delete
        };
        let mut exit = handle_unused(
            &collected.unused,
            action,
            &snapshots,
            result_stream(&tests.harness),
            console,
        )?;
        if collected.unused.proven.is_empty() {
            console.note("no snapshot is proven unused");
        }

        let differing = collected.pending.snapshots.len() + collected.unrepairable.len();
        if differing > 0 {
            let count = counted(differing, "snapshot");
            console.error(&format!("{count} did not match; `cargo snap` shows how"));
            exit = Exit::Unmet;
        }
        Ok(exit.max(Exit::after_tests(collected.verdict, console)))
    }

    /// Narrows the unused snapshots to the patterns, and overrules the doubts that the user chose to.
    fn choose(
        &self,
        unused: &mut Unused,
        texts: &[String],
        snapshots: &Snapshots<'_>,
        console: &Console,
    ) -> Result<()> {
        let here = std::env::current_dir()?;
        let mut patterns = Vec::new();
        for text in texts {
            let pattern = Pattern::new(text, &here);
            if !matches_any(&pattern, unused, snapshots) {
                console.warn(&format!(
                    "`{text}` matches no snapshot that the tests left unused"
                ));
            }
            patterns.push(pattern);
        }
        if !patterns.is_empty() {
            unused.retain(|path| {
                patterns
                    .iter()
                    .any(|it| it.matches_stored(path, &snapshots.shown(path)))
            });
        }
        // To name one file is as clear a wish as `--unproven`.
        unused.overrule(|path| self.unproven || patterns.iter().any(|it| it.is_path_of(path)));
        Ok(())
    }
}

fn could_name_a_test(word: &str) -> bool {
    let is_in_path = |c: char| c.is_alphanumeric() || matches!(c, '_' | ':');
    word.chars().all(is_in_path) && !word.contains("__")
}

fn matches_any(pattern: &Pattern<'_>, unused: &Unused, snapshots: &Snapshots<'_>) -> bool {
    let kept = unused.kept.iter().map(|(path, _)| path);
    kept.chain(&unused.proven)
        .any(|path| pattern.matches_stored(path, &snapshots.shown(path)))
}
