//! Raising the configured floors to today's figures.

use std::path::Path;

use super::gates::{Bound, Gate, Measure};
use super::settings::Scope;
use super::{Percent, Report, Settings, Totals};
use crate::system::{Error, Host, Result, files, limits, text};

impl Report<'_> {
    /// Changes the numbers in the manifests, and no other byte.
    pub fn ratchet(&self, settings: &Settings, host: &dyn Host) -> Result<()> {
        if self.run.partial {
            return Err(Error::input(
                "--ratchet needs a run of all the tests, with no filter and no partition",
            ));
        }
        let mut floors = 0;
        for scope in &settings.scopes {
            for gate in Gate::of_scope(scope, self) {
                // What one change covers says nothing about the next.
                let (Bound::Floor(floor), false) = (gate.bound, gate.measure == Measure::Diff)
                else {
                    continue;
                };
                floors += 1;
                let figure = self.whole_percent(&gate);
                if Percent::whole(figure) <= floor {
                    continue;
                }
                let (key, path) = (gate.measure.key(), scope.manifest.display());
                if scope.package.is_none()
                    && !self.run.packages.is_superset(&settings.default_packages)
                {
                    host.note(&format!(
                        "the workspace's floor for {key} stays, because not all packages were measured"
                    ));
                } else {
                    write_floor(scope, key, figure)?;
                    host.note(&format!(
                        "raised the floor for {key} from {floor} to {figure}% in {path}"
                    ));
                }
            }
        }
        if floors == 0 {
            host.warn(
                "--ratchet found no floor to raise; set `fail-under = { lines = 0 }` in [workspace.metadata.cov]",
            );
        }
        Ok(())
    }

    fn whole_percent(&self, gate: &Gate) -> u64 {
        let files = gate.files(self);
        let hundredths = match gate.measure {
            Measure::FileLines => files
                .iter()
                .map(|file| file.totals().lines.hundredths())
                .min()
                .unwrap_or(0),
            measure => measure.of(Totals::of(files)).hundredths(),
        };
        hundredths / 100
    }
}

fn write_floor(scope: &Scope, key: &str, figure: u64) -> Result<()> {
    let path: &Path = &scope.manifest;
    let mut saved = files::read_text(path, limits::SOURCE_LIMIT)?;
    let toml = text::without_bom(&saved);
    let keys = [
        if scope.package.is_some() {
            "package"
        } else {
            "workspace"
        },
        "metadata",
        "cov",
        "fail-under",
        key,
    ];
    let document = toml_edit::Document::parse(toml).ok();
    let span = document.and_then(|document| {
        keys.iter()
            .try_fold(document.as_item(), |item, key| item.get(key))?
            .span()
    });
    let span = span.ok_or_else(|| {
        Error::input(format!(
            "{} changed during the run, so it was left alone",
            path.display()
        ))
    })?;
    let shift = saved.len() - toml.len();
    saved.replace_range(span.start + shift..span.end + shift, &figure.to_string());
    files::write_file(path, saved.as_bytes())
}
