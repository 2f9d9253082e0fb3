//! Runs the steps of `action.yml` as GitHub's runner does, with the little of its language that they use.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use tempfile::TempDir;
use yaml_rust2::{Yaml, YamlLoader};

use super::forge::{BOT_TOKEN, Forge, GITHUB};
use super::sample::checkout;
use crate::support::{Project, Ran};

pub(super) fn action() -> Yaml {
    let text = fs::read_to_string(checkout().join("action.yml")).unwrap();
    YamlLoader::load_from_str(&text).unwrap().remove(0)
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Event {
    Push,
    PullRequest,
}

/// What outlasts a job: the comments and the caches.
pub(super) struct GitHub {
    pub(super) forge: Forge,
    folder: TempDir,
}

/// One run of the Action.
pub(super) struct Job<'a> {
    github: &'a GitHub,
    project: &'a Project,
    event: Event,
    /// The values of expressions such as `inputs.args` and `steps.plan.outputs.base`.
    values: BTreeMap<String, String>,
    /// What all steps printed, and the exit code of the first that failed.
    pub(super) ran: Ran,
}

impl GitHub {
    pub(super) fn start() -> Self {
        Self {
            forge: Forge::start(GITHUB),
            folder: tempfile::tempdir().unwrap(),
        }
    }

    /// Runs the Action in a fresh job. Unless `inputs` say otherwise, it uses the programs on the `PATH`.
    pub(super) fn run<'a>(
        &'a self,
        project: &'a Project,
        event: Event,
        inputs: &[(&str, &str)],
    ) -> Job<'a> {
        _ = fs::remove_dir_all(project.root.join("target"));
        _ = fs::remove_dir_all(self.temp());
        fs::create_dir_all(self.temp()).unwrap();
        let payload = match event {
            Event::Push => "{}",
            Event::PullRequest => r#"{ "pull_request": { "number": 7 } }"#,
        };
        fs::write(self.temp().join("event"), payload).unwrap();

        let action = action();
        let mut values = BTreeMap::new();
        for (name, default) in strings(&action["inputs"], |input| &input["default"]) {
            values.insert(format!("inputs.{name}"), default.to_owned());
        }
        for (name, value) in [("install", "none"), ("token", BOT_TOKEN)]
            .iter()
            .chain(inputs)
        {
            let default = values.insert(format!("inputs.{name}"), value.to_string());
            assert!(default.is_some(), "there is no input {name}");
        }
        let ran = Ran {
            code: Some(0),
            stdout: String::new(),
            stderr: String::new(),
        };
        let mut job = Job {
            github: self,
            project,
            event,
            values,
            ran,
        };
        for step in action["runs"]["steps"].as_vec().unwrap() {
            job.take(step);
        }
        job
    }

    pub(super) fn temp(&self) -> PathBuf {
        self.folder.path().join("job")
    }

    pub(super) fn cache_keys(&self) -> Vec<String> {
        let entries = fs::read_dir(self.folder.path().join("caches"))
            .into_iter()
            .flatten();
        let names = entries.map(|entry| entry.unwrap().file_name());
        names.map(|name| name.into_string().unwrap()).collect()
    }
}

impl Job<'_> {
    pub(super) fn output(&self, name: &str) -> String {
        self.value(action()["outputs"][name]["value"].as_str().unwrap())
    }

    /// Reads what the steps wrote to `summary` or `path`.
    pub(super) fn file(&self, name: &str) -> String {
        fs::read_to_string(self.github.temp().join(name)).unwrap_or_default()
    }

    fn take(&mut self, step: &Yaml) {
        if !self.holds(step["if"].as_str().unwrap_or_default()) {
            return;
        }
        let outputs = match step["uses"].as_str() {
            None => self.run_script(step),
            Some("actions/cache/restore@v4") => self.restore(&step["with"]),
            Some("actions/cache/save@v4") => self.save(&step["with"]),
            Some(other) => panic!("no mock of {other}"),
        };
        let id = step["id"].as_str().unwrap_or_default();
        for (name, value) in outputs {
            self.values
                .insert(format!("steps.{id}.outputs.{name}"), value);
        }
    }

    /// Evaluates comparisons that are joined by `&&`. After a failure, only `!cancelled()` lets a step run.
    fn holds(&self, condition: &str) -> bool {
        let condition = without_braces(condition).unwrap_or(condition);
        let mut may_run = self.ran.code == Some(0);
        let mut all_hold = true;
        for part in condition.split("&&") {
            match part.split_whitespace().collect::<Vec<_>>()[..] {
                [] => {}
                ["!cancelled()"] => may_run = true,
                [name, "==", text] => all_hold &= self.named(name) == text.trim_matches('\''),
                [name, "!=", text] => all_hold &= self.named(name) != text.trim_matches('\''),
                _ => panic!("no mock of {part}"),
            }
        }
        may_run && all_hold
    }

    fn value(&self, text: &str) -> String {
        without_braces(text)
            .map_or(text, |name| self.named(name))
            .to_owned()
    }

    fn named(&self, name: &str) -> &str {
        self.values.get(name).map_or("", String::as_str)
    }

    fn run_script(&mut self, step: &Yaml) -> Vec<(String, String)> {
        let temp = self.github.temp();
        fs::write(temp.join("output"), "").unwrap();
        let folder = self.value(step["working-directory"].as_str().unwrap_or("."));
        let base = if self.event == Event::Push {
            ""
        } else {
            "main"
        };
        let mut command = self.project.command("bash -eo pipefail -c");
        command
            .arg(step["run"].as_str().unwrap())
            .current_dir(self.project.root.join(folder))
            .env("CARGO_HOME", temp.join("cargo"))
            .env("CARGO_TERM_COLOR", "always")
            .env("GITHUB_ACTIONS", "true")
            .env("GITHUB_ACTION_PATH", checkout())
            .env("GITHUB_API_URL", &self.github.forge.address)
            .env("GITHUB_BASE_REF", base)
            .env("GITHUB_EVENT_PATH", temp.join("event"))
            .env("GITHUB_OUTPUT", temp.join("output"))
            .env("GITHUB_PATH", temp.join("path"))
            .env("GITHUB_REF_TYPE", "branch")
            .env("GITHUB_REPOSITORY", "owner/demo")
            .env("GITHUB_RUN_ID", "12")
            .env("GITHUB_SERVER_URL", &self.github.forge.address)
            .env("GITHUB_STEP_SUMMARY", temp.join("summary"))
            .env("RUNNER_ARCH", "X64")
            .env("RUNNER_OS", "Linux")
            .env("RUNNER_TEMP", &temp);
        for (name, text) in strings(&step["env"], |value| value) {
            command.env(name, self.value(text));
        }
        let child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn();
        let ran = Ran::wait(child.unwrap());
        self.ran.stdout += &ran.stdout;
        self.ran.stderr += &ran.stderr;
        if self.ran.code == Some(0) {
            self.ran.code = ran.code;
        }
        parse_outputs(&self.file("output"))
    }

    fn restore(&self, with: &Yaml) -> Vec<(String, String)> {
        let mut is_hit = false;
        for (path, kept) in self.cached_paths(with) {
            is_hit |= self.copy_if_present(&kept, &path);
        }
        vec![("cache-hit".to_owned(), is_hit.to_string())]
    }

    fn save(&self, with: &Yaml) -> Vec<(String, String)> {
        for (path, kept) in self.cached_paths(with) {
            self.copy_if_present(&path, &kept);
        }
        Vec::new()
    }

    /// Returns each path of a cache, with the place where it is kept.
    fn cached_paths(&self, with: &Yaml) -> Vec<(PathBuf, PathBuf)> {
        let key = self.value(with["key"].as_str().unwrap());
        let cache = self.github.folder.path().join("caches").join(key);
        let paths = self.value(with["path"].as_str().unwrap());
        let kept = |path: &str| cache.join(path.trim_start_matches('/'));
        paths
            .lines()
            .map(|path| (path.into(), kept(path)))
            .collect()
    }

    fn copy_if_present(&self, from: &Path, to: &Path) -> bool {
        if !from.exists() {
            return false;
        }
        fs::create_dir_all(to.parent().unwrap()).unwrap();
        let copied = self.project.command("cp -RPp").args([from, to]).status();
        assert!(copied.unwrap().success());
        true
    }
}

fn without_braces(text: &str) -> Option<&str> {
    text.strip_prefix("${{ ")?.strip_suffix(" }}")
}

/// Lists the keys of a map, each with the string that `pick` finds in its value.
fn strings(map: &Yaml, pick: fn(&Yaml) -> &Yaml) -> Vec<(&str, &str)> {
    let entries = map.as_hash().into_iter().flatten();
    entries
        .map(|(key, value)| (key.as_str().unwrap(), pick(value).as_str().unwrap()))
        .collect()
}

/// Reads blocks of `name<<END`, a value, and `END`.
fn parse_outputs(text: &str) -> Vec<(String, String)> {
    let mut outputs = Vec::new();
    let mut lines = text.lines();
    while let Some(first) = lines.next() {
        let (name, end) = first.split_once("<<").unwrap();
        let value: Vec<_> = lines.by_ref().take_while(|line| *line != end).collect();
        outputs.push((name.to_owned(), value.join("\n")));
    }
    outputs
}
