//! Fills in the template of a CI job.

use std::path::Path;

use super::repository;
use super::service::Service;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// `repository` in the workspace's manifest. It is empty while the project has no address.
const ADDRESS: &str = env!("CARGO_PKG_REPOSITORY");

/// With no address, a job takes covsnap from the one in a variable, and builds it once.
const ACTION_FROM_VARIABLE: &str = r#"      - run: git clone --depth 1 "${COVSNAP_GIT:?}" .covsnap
        env:
          COVSNAP_GIT: ${{ vars.COVSNAP_GIT }}
      - uses: ./.covsnap"#;
const INSTALL_FROM_VARIABLE: &str = r#"CARGO_TARGET_DIR=/tmp/covsnap cargo install --locked --git "${COVSNAP_GIT:?}" covsnap-tools"#;

/// A job that measures a workspace on its default branch and in each proposed change.
pub(crate) struct CiJob {
    service: Service,
    /// Where covsnap is published.
    address: Option<&'static str>,
    branch: String,
    /// The folder of the workspace in the repository.
    folder: String,
    /// The arguments of `cargo cov`. Cargo has accepted the features in them, so they are plain words.
    args: String,
}

impl CiJob {
    pub(crate) fn new(
        service: Service,
        repository: &Path,
        manifest: &Path,
        feature_flags: &[String],
    ) -> Self {
        let mut args = vec!["--workspace".to_owned()];
        args.extend_from_slice(feature_flags);
        Self {
            service,
            address: Some(ADDRESS.trim_end_matches('/')).filter(|address| !address.is_empty()),
            branch: repository::default_branch(repository),
            folder: folder_in(repository, manifest),
            args: args.join(" "),
        }
    }

    pub(crate) fn text(&self) -> String {
        let template = match self.service {
            Service::GitHub => include_str!("github.yml"),
            Service::GitLab => include_str!("gitlab.yml"),
        };
        let values = [
            ("@ACTION@", self.action()),
            ("@INSTALL@", self.install_command()),
            ("@BRANCH@", quoted(&self.branch)),
            ("@FOLDER@", quoted(&self.folder)),
            ("@ARGS@", self.args.clone()),
        ];
        // A line has one blank at most, so a value is never taken for another blank.
        let mut text = String::new();
        for line in template.lines() {
            match values.iter().find(|(blank, _)| line.contains(blank)) {
                Some((blank, value)) => text += &line.replace(blank, value),
                None => text += line,
            }
            text.push('\n');
        }
        text
    }

    /// What the user must still do on the service's own pages.
    pub(crate) fn steps_left(&self) -> Vec<&'static str> {
        let mut steps = Vec::new();
        if self.address.is_none() {
            steps.push(
                "set the CI variable COVSNAP_GIT to the git address that you install covsnap from",
            );
        }
        if self.service == Service::GitLab {
            steps.push("for a comment on each merge request, set the masked variable GITLAB_TOKEN to a token with the scope `api`");
        }
        steps
    }

    /// The steps up to the `uses` of the Action.
    fn action(&self) -> String {
        let Some(address) = self.address else {
            return ACTION_FROM_VARIABLE.to_owned();
        };
        match address.strip_prefix("https://github.com/") {
            Some(name) => format!("      - uses: {name}@v{VERSION}"),
            None => format!(
                "      - run: git clone --depth 1 --branch v{VERSION} {address} .covsnap\n      - uses: ./.covsnap"
            ),
        }
    }

    fn install_command(&self) -> String {
        match self.address {
            Some(address) => {
                format!("curl -fsSL {address}/releases/download/v{VERSION}/install.sh | sh")
            }
            None => INSTALL_FROM_VARIABLE.to_owned(),
        }
    }
}

/// Returns the folder of a manifest as a job names it, with forward slashes on every system.
fn folder_in(repository: &Path, manifest: &Path) -> String {
    let relative = manifest.strip_prefix(repository).unwrap_or(manifest);
    let parts = relative.parent().into_iter().flat_map(Path::iter);
    let parts: Vec<_> = parts.map(|part| part.to_string_lossy()).collect();
    if parts.is_empty() {
        return ".".to_owned();
    }
    parts.join("/")
}

/// A JSON string is a YAML string too, whatever it holds.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn job(service: Service, address: Option<&'static str>) -> CiJob {
        CiJob {
            service,
            address,
            branch: "main".to_owned(),
            folder: ".".to_owned(),
            args: "--workspace --all-features".to_owned(),
        }
    }

    #[test]
    fn the_manual_shows_the_workflow_that_is_written() {
        let manual = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/ci-recipes.md");
        let manual = std::fs::read_to_string(manual).unwrap().replace('\r', "");
        assert!(manual.contains(&job(Service::GitHub, None).text()));
        assert!(manual.contains(&job(Service::GitLab, None).text()));
    }

    #[test]
    fn with_an_address_a_job_uses_the_release_of_this_version() {
        let address = Some("https://github.com/owner/name");
        let github = job(Service::GitHub, address).text();
        let action = format!("fetch-depth: 0\n      - uses: owner/name@v{VERSION}\n        with:");
        assert!(github.contains(&action), "{github}");

        let gitlab = job(Service::GitLab, address).text();
        let installer = format!("/owner/name/releases/download/v{VERSION}/install.sh | sh\n");
        assert!(gitlab.contains(&installer), "{gitlab}");
    }

    #[test]
    fn the_names_of_a_branch_and_a_folder_stay_text() {
        let mut job = job(Service::GitHub, None);
        job.branch = "a]#\"b".to_owned();
        job.folder = "x: @ARGS@".to_owned();
        let text = job.text();
        assert!(text.contains(r#"branches: ["a]#\"b"]"#), "{text}");
        assert!(text.contains(r#"working-directory: "x: @ARGS@""#), "{text}");
    }
}
