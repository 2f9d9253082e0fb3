//! The user's project: cargo's metadata and configuration, its files, and its history in git.

mod base_files;
mod cargo_config;
mod cargo_options;
mod change_detector;
mod changes;
pub(crate) mod compiler;
mod dependencies;
mod file_lookup;
pub(crate) mod git;
pub(crate) mod history;
mod lock_file;
pub(crate) mod manifest;
mod metadata;
mod package;
mod project_files;
pub(crate) mod revision_copy;
mod target_kind;
mod tool;

pub(crate) use base_files::{BaseFiles, base_files};
pub(crate) use cargo_config::{CargoConfig, config_variable};
pub use cargo_options::CargoOptions;
pub(crate) use change_detector::{ChangeDetector, QUIET_PERIOD};
pub(crate) use changes::Changes;
pub(crate) use lock_file::LockFile;
pub use metadata::Workspace;
pub(crate) use metadata::{ORDINARY_TARGET_DIR, cargo};
pub(crate) use package::{Package, is_product};
pub(crate) use project_files::{ProjectFiles, is_pending_snapshot};
pub(crate) use target_kind::TargetKind;
pub(crate) use tool::Tool;
