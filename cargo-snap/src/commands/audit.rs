//! `cargo snap --audit` names the snapshots that vary between runs or belong to this machine.

use anyhow::Result;
use covsnap::Host;
use covsnap::text::{counted, one_line};
use covsnap_cli::{Console, Exit, Tool, open_reporters, result_stream};

use crate::args::RunArgs;

const DEFAULT_RUNS: u32 = 3;

pub(super) fn audit(run: &RunArgs, repeat: Option<u32>, console: &Console) -> Result<Exit> {
    let runs = repeat.unwrap_or(DEFAULT_RUNS);
    let (workspace, tests) = run.tests.load(Tool::Snap)?;
    let snapshots = run.search.open(&workspace, console)?;
    let audited = snapshots.audit(
        &tests,
        &run.options(&snapshots.config),
        runs,
        &mut open_reporters(&tests.harness, console)?,
    )?;

    let mut text = String::new();
    for unsteady in &audited.unsteady {
        let (label, problem) = (one_line(&unsteady.label), one_line(&unsteady.problem));
        text += &format!("{label} {problem}\n  help: {}\n", unsteady.advice);
    }
    console.print_to(result_stream(&tests.harness), &text)?;
    for mismatch in &audited.unknown {
        console.error(&format!("a value could not be compared: {mismatch}"));
    }

    let examined = counted(audited.examined, "snapshot");
    let count = audited.unsteady.len();
    if count > 0 {
        console.error(&format!("{count} of {examined} may differ next time"));
    } else {
        console.note(&format!(
            "of {examined}, none varied in {runs} runs or holds something of this machine"
        ));
    }
    let exit = if count == 0 && audited.unknown.is_empty() {
        Exit::Success
    } else {
        Exit::Unmet
    };
    Ok(exit.max(Exit::after_tests(audited.verdict, console)))
}
