//! Finding the file that `--explain` names, in the run and in the checkout.

use std::path::{Path, PathBuf};

use crate::coverage::{
    Absence, Explanation, FileFinding, Place, Report, ReportOptions, Settings, SourceText,
};
use crate::source::{Functions, Source};
use crate::system::{InputError, Result, files, paths};
use crate::workspace::Workspace;

#[derive(Debug, thiserror::Error)]
#[error("cannot explain {}: there is no such file, here or in the run", path.display())]
struct NoSuchFile {
    path: PathBuf,
}

impl InputError for NoSuchFile {
    fn help(&self) -> Option<String> {
        Some(
            "ask again with `cargo cov report --explain FILE[:LINE]`, which runs no test"
                .to_owned(),
        )
    }
}

impl Report<'_> {
    /// Says why a file or a line counts or does not.
    pub(super) fn explain(
        &self,
        place: &Place,
        workspace: &Workspace,
        settings: &Settings,
        options: &ReportOptions,
    ) -> Result<Explanation> {
        let key = self.key_of(&place.path, workspace)?;
        let in_checkout = workspace.repository.join(&key);
        let text_today = files::read_source(&in_checkout).ok();
        let file = self.file_finding(&key).unwrap_or_else(|| {
            FileFinding::Absent(self.absence(&in_checkout, text_today.as_deref(), workspace))
        });
        let line = place.line.and_then(|line| {
            let finding = self.line_finding(&key, line, settings, options)?;
            Some((line, finding))
        });
        let text = match (
            self.run.files.get(&key).map(|file| &file.source),
            &text_today,
        ) {
            (Some(None), _) => SourceText::Missing,
            (Some(Some(then)), Some(today)) if then != today => SourceText::Changed,
            _ => SourceText::NotKnownToDiffer,
        };
        let binaries = self.run.provenance.holders.of(&key);
        Ok(Explanation {
            binaries: binaries.into_iter().map(str::to_owned).collect(),
            gaps: self.gaps_in(&key, place.line),
            path: key,
            file,
            line,
            text,
        })
    }

    /// The path in the repository of a file that is named from the current folder or from the top.
    fn key_of(&self, path: &Path, workspace: &Workspace) -> Result<String, NoSuchFile> {
        let from_here = [std::path::absolute(path), path.canonicalize()];
        let from_top = [Ok(workspace.repository.join(path))];
        for spellings in [&from_here[..], &from_top[..]] {
            let keys: Vec<_> = spellings
                .iter()
                .flatten()
                .map(|path| workspace.relative(&paths::normalize(path)))
                .collect();
            let known = keys.iter().find(|key| self.file_finding(key).is_some());
            let present = keys
                .iter()
                .find(|key| workspace.repository.join(key).is_file());
            if let Some(key) = known.or(present) {
                return Ok(key.clone());
            }
        }
        let path = path.to_owned();
        Err(NoSuchFile { path })
    }

    /// Why the run knows nothing of a file in the checkout.
    fn absence(&self, path: &Path, text: Option<&str>, workspace: &Workspace) -> Absence {
        if self.run.provenance.has_gaps {
            return Absence::NotRecorded;
        }
        if let Some(package) = workspace.package_at(path)
            && !self.run.packages.contains(&package.name)
        {
            return Absence::PackageNotSelected(package.name.clone());
        }
        if text.is_some_and(|text| Functions::of(&Source::parse(text)).all.is_empty()) {
            return Absence::NoFunction;
        }
        Absence::NeverCompiled
    }
}
