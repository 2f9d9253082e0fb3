//! The CI services, and where each looks for its jobs.

use std::fs;
use std::path::{Path, PathBuf};

use super::repository;

const GITHUB_WORKFLOW: &str = ".github/workflows/coverage.yml";
const GITLAB_PIPELINE: &str = ".gitlab-ci.yml";
/// Where the job goes when the project has a pipeline of its own.
const GITLAB_INCLUDED: &str = ".gitlab/coverage.yml";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Service {
    GitHub,
    GitLab,
}

/// Where a job can be written without replacing anything.
pub(crate) enum Placement {
    New {
        path: PathBuf,
        /// What the user must do before the service finds the file.
        advice: Option<&'static str>,
    },
    Taken(PathBuf),
}

impl Service {
    /// Tells the service by the repository's own jobs, or else by its remote.
    pub(crate) fn used_by(repository: &Path) -> Option<Self> {
        if repository.join(".github/workflows").is_dir() {
            return Some(Self::GitHub);
        }
        if repository.join(GITLAB_PIPELINE).exists() {
            return Some(Self::GitLab);
        }
        Self::hosting(&repository::origin(repository)?)
    }

    fn hosting(remote: &str) -> Option<Self> {
        let without_scheme = remote.split_once("://").map_or(remote, |(_, rest)| rest);
        let with_user = without_scheme.split('/').next()?;
        let host = with_user.rsplit('@').next()?.split(':').next()?;
        if host == "github.com" {
            Some(Self::GitHub)
        } else if host.starts_with("gitlab.") {
            Some(Self::GitLab)
        } else {
            None
        }
    }

    pub(crate) fn place_in(self, repository: &Path) -> Placement {
        let pipeline = repository.join(GITLAB_PIPELINE);
        let (path, advice) = match self {
            Self::GitHub => (repository.join(GITHUB_WORKFLOW), None),
            Self::GitLab if !is_taken(&pipeline) || runs_coverage(&pipeline) => (pipeline, None),
            Self::GitLab => (
                repository.join(GITLAB_INCLUDED),
                Some("add `- local: .gitlab/coverage.yml` under `include:` in .gitlab-ci.yml"),
            ),
        };
        if is_taken(&path) {
            return Placement::Taken(path);
        }
        Placement::New { path, advice }
    }
}

/// A link that leads nowhere takes its name too.
fn is_taken(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

fn runs_coverage(pipeline: &Path) -> bool {
    fs::read_to_string(pipeline).is_ok_and(|text| text.contains("cargo cov "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_host_of_a_remote_tells_the_service() {
        let of = Service::hosting;
        assert_eq!(of("git@github.com:a/gitlab.git"), Some(Service::GitHub));
        assert_eq!(of("https://a:b@github.com/a/b"), Some(Service::GitHub));
        assert_eq!(of("ssh://gitlab.example.com:22/a"), Some(Service::GitLab));
        assert_eq!(of("https://example.com/github.com/a"), None);
    }
}
