use std::ffi::OsString;

use clap::Args;
use covsnap::{Meter, Workspace};
use covsnap_cli::{CargoArgs, Console, Exit};

use crate::args::MeasureArgs;
use crate::reporting::Reporting;

#[derive(Args)]
pub(super) struct Nextest {
    /// Arguments for nextest. --profile and --jobs are its own; cargo's profile is --cargo-profile
    #[arg(last = true)]
    args: Vec<OsString>,
    #[command(flatten)]
    measure: MeasureArgs,
    #[command(flatten)]
    cargo: CargoArgs,
}

impl Nextest {
    pub(super) fn run(&self, console: &Console) -> anyhow::Result<Exit> {
        let (cargo, options) = (self.cargo.options(), &self.measure.options());
        let workspace = Workspace::load(&cargo)?;
        let reporting = Reporting::new(&self.measure.report, &workspace, console)?;
        let meter = Meter::open(&workspace, console)?;
        Ok(reporting.conclude(&meter.nextest(&cargo, &self.args, options)?, options))
    }
}

/// Puts the flags that we know first, and nextest's after a `--`, since clap cannot pass over what it does not know.
pub(super) fn own_arguments_first(given: Vec<OsString>) -> Vec<OsString> {
    let mut command = Nextest::augment_args(clap::Command::new("nextest"));
    command.build();
    let (mut own, mut theirs) = (Vec::new(), vec![OsString::from("--")]);
    let mut given = given.into_iter().peekable();
    given.next_if(|word| word == "run");
    while let Some(word) = given.next_if(|word| word != "--") {
        let text = word.to_string_lossy().into_owned();
        let (flag, has_value) = match text.strip_prefix("--") {
            Some(long) => (long.split('=').next(), long.contains('=')),
            None => (
                text.strip_prefix('-').and_then(|short| short.get(..1)),
                text.len() > 2,
            ),
        };
        let known = flag
            .filter(|flag| !["profile", "jobs", "j"].contains(flag))
            .and_then(|flag| {
                command.get_arguments().find(|arg| {
                    let mut longs = arg
                        .get_long()
                        .into_iter()
                        .chain(arg.get_all_aliases().into_iter().flatten());
                    longs.any(|long| long == flag)
                        || arg
                            .get_short()
                            .is_some_and(|short| short.to_string() == flag)
                })
            });
        match known {
            Some(arg) => {
                let takes_next =
                    !has_value && arg.get_action().takes_values() && !arg.is_require_equals_set();
                own.extend(std::iter::once(word).chain(given.next_if(|_| takes_next)));
            }
            None => theirs.push(word),
        }
    }
    own.into_iter().chain(theirs).chain(given).collect()
}
