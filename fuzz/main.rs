//! libFuzzer around the target that `FUZZ_TARGET` names.

#![no_main]

use std::sync::LazyLock;

use covsnap::fuzz::{TARGETS, Target};

static TARGET: LazyLock<Target> = LazyLock::new(|| {
    let wanted = std::env::var("FUZZ_TARGET").unwrap_or_default();
    let found = TARGETS.iter().find(|(name, _)| *name == wanted);
    found
        .unwrap_or_else(|| {
            panic!(
                "FUZZ_TARGET is not one of {:?}",
                TARGETS.map(|(name, _)| name)
            )
        })
        .1
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    TARGET(bytes);
});
