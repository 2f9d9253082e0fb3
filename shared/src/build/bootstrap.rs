//! Lets a stable rustc take the flag for branches, and changes as little else as it can.

use std::process::Command;

use super::plan::Plan;

const VARIABLE: &str = "RUSTC_BOOTSTRAP";

/// Makes rustc accept unstable flags for one crate.
pub(super) fn unlock_flags(rustc: &mut Command, crate_name: &str, plan: &Plan) {
    let users_value = std::env::var(VARIABLE).ok();
    if is_unlocked(users_value.as_deref(), crate_name, plan.nightly) {
        return;
    }
    // Allowing no feature keeps the user's code on stable Rust.
    rustc.arg("-Zallow-features=");
    // A name, unlike `1`, unlocks nothing in a build that a proc macro starts.
    let Some(users_value) = users_value else {
        rustc.env(VARIABLE, crate_name);
        return;
    };
    rustc.env(VARIABLE, format!("{users_value},{crate_name}"));
    if plan.takes_env_set {
        // This is what `env!` sees. Rustc has no such flag to make a variable look unset.
        rustc.arg("-Zunstable-options");
        rustc.arg(format!("--env-set={VARIABLE}={users_value}"));
    }
}

/// Whether rustc would accept unstable flags and features for this crate without us.
fn is_unlocked(value: Option<&str>, crate_name: &str, nightly: bool) -> bool {
    match value {
        None => nightly,
        Some("1") => true,
        Some("-1") => false,
        Some(names) => nightly || names.split(',').any(|name| name == crate_name),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_unlocks_only_the_crates_in_it() {
        assert!(is_unlocked(Some("a,b"), "b", false));
        assert!(!is_unlocked(Some("a,b"), "ab", false));
    }

    #[test]
    fn minus_one_locks_even_nightly() {
        assert!(is_unlocked(None, "a", true));
        assert!(!is_unlocked(Some("-1"), "a", true));
    }
}
