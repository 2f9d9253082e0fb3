//! Keeps a member's symbols the same when its version or a dependency changes.
//!
//! Cargo's `-C metadata` goes into every symbol and `TypeId`, and it covers the versions and the
//! features of the package and of all its dependencies. With it, a release would change the
//! fingerprint of nearly every function. The names of the output files still come from cargo.

use std::ffi::OsString;

use super::rustc_call::RustcCall;
use crate::system::Digest;

const METADATA: &str = "metadata=";

/// Puts a value of ours in place of cargo's. An `@file` is left as it is.
pub(super) fn replace_metadata(args: &mut [OsString], call: &RustcCall, package: &str) {
    for index in 1..args.len() {
        let is_metadata = args[index].to_string_lossy().starts_with(METADATA);
        // Cargo's comes before any that the user's flags add.
        if args[index - 1] == "-C" && is_metadata {
            let digest = Digest::of(format!("{package} {}", call.variant()));
            args[index] = format!("{METADATA}{digest}").into();
            return;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The values of `-C metadata` that rustc gets for a call.
    fn metadata(package: &str, flags: &str) -> Vec<OsString> {
        let line = format!("rustc --crate-name a src/lib.rs {flags}");
        let mut args: Vec<OsString> = line.split(' ').map(OsString::from).collect();
        let call = RustcCall::of_rustdoc(&args);
        replace_metadata(&mut args, &call, package);
        args.retain(|arg| arg.to_string_lossy().starts_with(METADATA));
        args
    }

    #[test]
    fn another_version_or_dependency_gives_the_same_symbols() {
        assert_eq!(
            metadata("a", "-C metadata=1 -C extra-filename=-1 --extern b=1.rlib"),
            metadata("a", "-C metadata=2 -C extra-filename=-2")
        );
    }

    #[test]
    fn units_that_one_build_can_hold_have_different_symbols() {
        let plain = metadata("a", "-C metadata=1");
        assert_ne!(plain, metadata("b", "-C metadata=1"));
        for flags in ["--test", "--cfg f", "--target t", "-C panic=abort"] {
            assert_ne!(plain, metadata("a", &format!("-C metadata=1 {flags}")));
        }
    }

    #[test]
    fn the_users_own_value_stays() {
        let values = metadata("a", "-C metadata=1 -C metadata=own");
        assert_eq!(values[1], "metadata=own");
    }
}
