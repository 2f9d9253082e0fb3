//! Cargo's configuration: its files and what they include, its variables, and `--config`.
//!
//! `cargo config get` is unstable, and no library follows `include` or `--config`.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::cargo_options::CargoOptions;
use super::manifest;
use crate::system::{InputError, IoContext, Result, os};

#[derive(Debug, thiserror::Error)]
enum ConfigError {
    #[error("`--config {0}` is neither a file nor KEY=VALUE in TOML")]
    BadArgument(String),
    #[error("cargo's configuration {} includes itself", .0.display())]
    IncludesItself(PathBuf),
}

impl InputError for ConfigError {}

/// One file, or one `--config KEY=VALUE`.
struct Layer {
    table: Value,
    /// What its relative paths start from.
    base: PathBuf,
}

/// The value that one source gives to a key.
pub(crate) struct Setting {
    value: Value,
    base: PathBuf,
}

/// Every source of settings. Each list has the strongest first.
pub(crate) struct CargoConfig {
    arguments: Vec<Layer>,
    files: Vec<Layer>,
    current_folder: PathBuf,
}

impl CargoConfig {
    /// The configuration that cargo has in the current folder, given these options.
    pub(crate) fn load(options: &CargoOptions) -> Result<Self> {
        let current_folder = std::env::current_dir().during("find", ".")?;
        let mut files = Vec::new();
        for path in cargo_config2::Walk::new(&current_folder) {
            add_file(&mut files, &path, &[])?;
        }
        let mut arguments = Vec::new();
        for argument in options.config_values().into_iter().rev() {
            add_argument(&mut arguments, argument, &current_folder)?;
        }
        Ok(Self {
            arguments,
            files,
            current_folder,
        })
    }

    /// The strongest value of a key such as `["build", "target"]`.
    pub(crate) fn get(&self, key: &[&str]) -> Option<Setting> {
        self.all(key).into_iter().next()
    }

    /// The value that `--config` gives to a key. No variable can override it.
    pub(crate) fn given_as_argument(&self, key: &[&str]) -> Option<Setting> {
        self.arguments.iter().find_map(|layer| layer.get(key))
    }

    /// The values of a key whose lists cargo joins, weakest first. A text stands alone.
    pub(crate) fn joined(&self, key: &[&str]) -> Vec<Setting> {
        let mut settings = self.all(key);
        if settings.first().is_some_and(Setting::is_list) {
            settings.retain(Setting::is_list);
        } else {
            settings.truncate(1);
        }
        settings.reverse();
        settings
    }

    /// A program such as `rustc-wrapper`. Its short variable, `RUSTC_WRAPPER`, beats all else.
    pub(crate) fn tool(&self, name: &str) -> Option<PathBuf> {
        if let Some(program) = std::env::var_os(variable_name(&[name])) {
            return Some(program_path(Path::new(&program), &self.current_folder));
        }
        let setting = self.get(&["build", name])?;
        let program = Path::new(setting.value.as_str()?);
        Some(program_path(program, &setting.base))
    }

    /// The names of the `[target.'cfg(..)']` tables.
    pub(crate) fn target_conditions(&self) -> BTreeSet<&str> {
        let mut conditions = BTreeSet::new();
        for layer in self.arguments.iter().chain(&self.files) {
            if let Some(targets) = layer.table["target"].as_object() {
                conditions.extend(targets.keys().map(String::as_str));
            }
        }
        conditions.retain(|name| name.starts_with("cfg("));
        conditions
    }

    /// Every value of a key, strongest first.
    fn all(&self, key: &[&str]) -> Vec<Setting> {
        let mut settings = Vec::new();
        settings.extend(self.arguments.iter().filter_map(|layer| layer.get(key)));
        if let Ok(text) = std::env::var(config_variable(key)) {
            settings.push(Setting {
                value: Value::String(text),
                base: self.current_folder.clone(),
            });
        }
        settings.extend(self.files.iter().filter_map(|layer| layer.get(key)));
        settings
    }
}

impl Layer {
    fn get(&self, key: &[&str]) -> Option<Setting> {
        let mut value = &self.table;
        for part in key {
            value = match value.get(part) {
                Some(inner) => inner,
                // Without quotes, a target with a dot in its name is a table within a table.
                None => part.split('.').try_fold(value, Value::get)?,
            };
        }
        Some(Setting {
            value: value.clone(),
            base: self.base.clone(),
        })
    }
}

impl Setting {
    pub(crate) fn is_list(&self) -> bool {
        self.value.is_array()
    }

    /// The items of a list, or the words of a text.
    pub(crate) fn words(&self) -> Vec<&str> {
        match &self.value {
            Value::String(text) => text.split_whitespace().collect(),
            Value::Array(items) => items.iter().filter_map(Value::as_str).collect(),
            _ => Vec::new(),
        }
    }

    /// A program and its arguments.
    pub(crate) fn command(&self) -> Vec<OsString> {
        let mut words: Vec<OsString> = self.words().into_iter().map(OsString::from).collect();
        if let Some(program) = words.first_mut() {
            *program = program_path(Path::new(program), &self.base).into();
        }
        words
    }

    /// Names of targets, and paths of the files that specify one.
    pub(crate) fn targets(&self) -> Vec<String> {
        let names = match self.value.as_str() {
            Some(name) => vec![name],
            None => self.words(),
        };
        let mut targets = Vec::new();
        for name in names {
            if name.ends_with(".json") {
                targets.push(self.base.join(name).to_string_lossy().into_owned());
            } else {
                targets.push(name.to_owned());
            }
        }
        targets
    }
}

/// The variable that sets a key, such as `CARGO_BUILD_TARGET`.
pub(crate) fn config_variable(key: &[&str]) -> String {
    format!("CARGO_{}", variable_name(key))
}

fn variable_name(key: &[&str]) -> String {
    key.join("_").to_uppercase().replace(['-', '.'], "_")
}

/// A bare name is looked for on the `PATH`, and anything else starts from `base`.
fn program_path(program: &Path, base: &Path) -> PathBuf {
    if program.components().count() > 1 {
        base.join(program)
    } else {
        program.to_owned()
    }
}

fn add_argument(layers: &mut Vec<Layer>, argument: &str, current_folder: &Path) -> Result<()> {
    let path = current_folder.join(argument);
    if path.is_file() {
        return add_file(layers, &path, &[]);
    }
    let table = toml_edit::de::from_str(argument)
        .map_err(|_| ConfigError::BadArgument(argument.to_owned()))?;
    let base = current_folder.to_owned();
    add_layer(layers, Layer { table, base }, current_folder, &[])
}

/// `including` holds the files whose `include` led here.
fn add_file(layers: &mut Vec<Layer>, path: &Path, including: &[PathBuf]) -> Result<()> {
    let real = os::real_path(path, None);
    if including.contains(&real) {
        return Err(ConfigError::IncludesItself(real).into());
    }
    let folder = path.parent().unwrap_or(path);
    let layer = Layer {
        table: manifest::read(path)?,
        base: folder.parent().unwrap_or(folder).to_owned(),
    };
    add_layer(layers, layer, folder, &[including, &[real]].concat())
}

/// A layer is stronger than what it includes, and of that the last file is the strongest.
fn add_layer(
    layers: &mut Vec<Layer>,
    layer: Layer,
    folder: &Path,
    including: &[PathBuf],
) -> Result<()> {
    let includes = match &layer.table["include"] {
        Value::Array(items) => items.clone(),
        single => vec![single.clone()],
    };
    layers.push(layer);
    for include in includes.iter().rev() {
        let Some(name) = include.as_str().or(include["path"].as_str()) else {
            continue;
        };
        let path = folder.join(name);
        if include["optional"] != true || path.exists() {
            add_file(layers, &path, including)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::system::files;

    /// Writes the files, and gives the first of them to `--config`.
    fn load(folder: &Path, texts: &[(&str, &str)]) -> Result<CargoConfig> {
        for (name, text) in texts {
            files::write_file(&folder.join(name), text.as_bytes())?;
        }
        CargoConfig::load(&CargoOptions {
            general: vec![format!("--config={}", folder.join(texts[0].0).display())],
            ..CargoOptions::default()
        })
    }

    #[test]
    fn a_file_beats_what_it_includes_and_a_later_include_an_earlier() {
        let folder = tempfile::tempdir().unwrap();
        let top = "include = ['a.toml', { path = 'b.toml' }, { path = 'c.toml', optional = true }]\n\
                   x = 'top'";
        let texts = [
            ("top.toml", top),
            ("a.toml", "x = 'a'\ny = 'a'\nz = 'a'"),
            ("b.toml", "x = 'b'\ny = 'b'"),
        ];
        let config = load(folder.path(), &texts).unwrap();
        for (key, expected) in [("x", "top"), ("y", "b"), ("z", "a")] {
            assert_eq!(config.get(&[key]).unwrap().words(), [expected]);
        }
    }

    #[test]
    fn a_programs_path_starts_above_the_folder_of_its_file() {
        let folder = tempfile::tempdir().unwrap();
        let texts = [(".cargo/a.toml", "target.a.b.runner = 'tools/run -v'")];
        let config = load(folder.path(), &texts).unwrap();
        let command = config.get(&["target", "a.b", "runner"]).unwrap().command();
        assert_eq!(command, [folder.path().join("tools/run"), "-v".into()]);
    }

    #[test]
    fn a_file_that_includes_itself_is_an_error() {
        let folder = tempfile::tempdir().unwrap();
        assert!(load(folder.path(), &[("a.toml", "include = ['./a.toml']")]).is_err());
    }

    #[test]
    fn a_variable_has_underscores_for_dashes_and_dots() {
        assert_eq!(
            config_variable(&["target", "thumbv8m.main-none-eabi", "runner"]),
            "CARGO_TARGET_THUMBV8M_MAIN_NONE_EABI_RUNNER"
        );
    }
}
