//! Judging one call by the rules, and telling the user why it was refused.

use std::path::Path;

use super::rules::Rules;
use crate::system::os::{Address, Call, FileChange};
use crate::system::paths;
use crate::system::text::shell_word;

/// What one test may do: whatever the rules allow, and writing and connecting in its own
/// temporary folder.
pub(super) struct Permissions<'a> {
    pub(super) rules: &'a Rules,
    pub(super) tmpdir: &'a Path,
}

/// A call that is not allowed. It displays as the reason that the user reads.
#[derive(Debug, thiserror::Error)]
pub(super) enum Refusal {
    /// The call is missing from the list of a flag.
    #[error("{action} was refused; {flag} {} would allow it", shell_word(.value))]
    NotListed {
        action: String,
        flag: &'static str,
        value: String,
    },
    /// The address is neither IP nor Unix.
    #[error("{action} was refused; no rule of --allow-net allows that family")]
    UnknownFamily { action: String },
}

impl Permissions<'_> {
    /// Fails if the call must be refused.
    pub(super) fn check(&self, call: &Call) -> Result<(), Refusal> {
        // A test may count on the error that such a call gets from the system.
        if fails_by_itself(call) {
            return Ok(());
        }
        match call {
            Call::File(FileChange::Remove, path) => self.check_write("removing", path),
            Call::File(_, path) => self.check_write("writing", path),
            Call::Rename { from, to } => {
                self.check_write("renaming", from)?;
                self.check_write("renaming to", to)
            }
            Call::HardLink { original, name } => {
                self.check_write("writing", name)?;
                self.check_write("a hard link to", original)
            }
            Call::Run { program, .. } => self.check_run(program),
            Call::Connect { to, .. } => self.check_net("connecting to", to),
            Call::Datagram(to) => self.check_net("sending to", to),
        }
    }

    fn check_write(&self, verb: &str, path: &Path) -> Result<(), Refusal> {
        if path.starts_with(self.tmpdir) || self.rules.allow_write(path) {
            return Ok(());
        }
        Err(Refusal::NotListed {
            action: format!("{verb} {}", path.display()),
            flag: "--allow-write",
            value: path.to_string_lossy().into_owned(),
        })
    }

    fn check_run(&self, program: &Path) -> Result<(), Refusal> {
        if self.rules.allow_run(program) {
            return Ok(());
        }
        Err(Refusal::NotListed {
            action: format!("running {}", program.display()),
            flag: "--allow-run",
            value: paths::file_name(program).to_owned(),
        })
    }

    fn check_net(&self, verb: &str, to: &Address) -> Result<(), Refusal> {
        let is_own_socket = matches!(to, Address::Unix(path) if path.starts_with(self.tmpdir));
        if is_own_socket || self.rules.allow_net(to) {
            return Ok(());
        }
        let action = format!("{verb} {to}");
        match to {
            Address::Other(_) => Err(Refusal::UnknownFamily { action }),
            Address::Ip(_) | Address::Unix(_) => Err(Refusal::NotListed {
                action,
                flag: "--allow-net",
                value: to.to_string(),
            }),
        }
    }
}

/// Whether the call needs a name to be free that is taken, or a file that is missing.
fn fails_by_itself(call: &Call) -> bool {
    let exists = |path: &Path| path.symlink_metadata().is_ok();
    match call {
        Call::File(FileChange::CreateNew | FileChange::CreateFolder, path) => exists(path),
        Call::File(FileChange::Change | FileChange::Remove, path) => !exists(path),
        Call::Rename { from, .. } => !exists(from),
        _ => false,
    }
}

#[cfg(all(test, unix))]
mod tests {
    use tempfile::NamedTempFile;

    use super::*;
    use crate::guard::net_rule::NetRule;

    /// Judges a call under rules that allow nothing, and returns the reason for refusing it.
    fn refusal(call: Call) -> Option<String> {
        let permissions = Permissions {
            rules: &Rules::new(vec![NetRule::Nothing], &["none".into()], &["none".into()]),
            tmpdir: Path::new("/scratch"),
        };
        Some(permissions.check(&call).err()?.to_string())
    }

    #[track_caller]
    fn check(call: Call, expected: &str) {
        assert_eq!(refusal(call).as_deref(), Some(expected));
    }

    #[test]
    fn a_refusal_names_the_flag_that_would_allow_the_call() {
        check(
            Call::File(FileChange::Create, "/app/a b".into()),
            "writing /app/a b was refused; --allow-write '/app/a b' would allow it",
        );
        check(
            Call::Run {
                program: "/app/tool".into(),
                args: Vec::new(),
            },
            "running /app/tool was refused; --allow-run tool would allow it",
        );
        check(
            Call::Datagram(Address::Ip("127.0.0.1:9".parse().unwrap())),
            "sending to 127.0.0.1:9 was refused; --allow-net 127.0.0.1:9 would allow it",
        );
    }

    #[test]
    fn no_flag_is_offered_for_an_unknown_address_family() {
        check(
            Call::Datagram(Address::Other(99)),
            "sending to address family 99 was refused; no rule of --allow-net allows that family",
        );
    }

    #[test]
    fn a_hard_link_needs_the_right_to_write_its_original() {
        check(
            Call::HardLink {
                original: "/app/a".into(),
                name: "/scratch/a".into(),
            },
            "a hard link to /app/a was refused; --allow-write /app/a would allow it",
        );
    }

    #[test]
    fn the_temporary_folder_is_always_allowed() {
        let path = Path::new("/scratch/a");
        assert_eq!(refusal(Call::File(FileChange::Create, path.into())), None);
        assert_eq!(refusal(Call::Datagram(Address::Unix(path.into()))), None);
    }

    #[test]
    fn a_call_that_fails_by_itself_is_not_refused() {
        let file = NamedTempFile::new().unwrap();
        let existing = file.path().to_owned();
        let missing = existing.with_extension("missing");
        let is_refused = |change, path: &Path| refusal(Call::File(change, path.into())).is_some();
        assert!(!is_refused(FileChange::CreateNew, &existing));
        assert!(is_refused(FileChange::CreateNew, &missing));
        assert!(!is_refused(FileChange::Remove, &missing));
        assert!(is_refused(FileChange::Remove, &existing));
    }
}
