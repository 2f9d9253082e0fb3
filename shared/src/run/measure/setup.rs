//! Notes in a run the options that it was made with.

use std::collections::BTreeSet;

use super::measured::Measured;
use super::options::MeasureOptions;
use crate::run::session::Verdict;
use crate::workspace::CargoOptions;

pub(super) fn note_setup(measured: &mut Measured, cargo: &CargoOptions, options: &MeasureOptions) {
    let setup = &mut measured.run.provenance.setup;
    setup.features = [features(cargo)].into();
    setup.targets = [targets(cargo, options)].into();
    setup.has_failures = measured.verdict == Verdict::Failed;
}

/// The choice of features, in one form however it was spelled.
fn features(cargo: &CargoOptions) -> String {
    let mut flags = BTreeSet::new();
    for flag in &cargo.features {
        let Some(list) = flag.strip_prefix("--features=") else {
            flags.insert(flag.clone());
            continue;
        };
        let names = list.split([' ', ',']).filter(|name| !name.is_empty());
        flags.extend(names.map(|name| format!("--features={name}")));
    }
    if flags.contains("--all-features") {
        return "`--all-features`".to_owned();
    }
    words(flags)
}

fn targets(cargo: &CargoOptions, options: &MeasureOptions) -> String {
    let mut flags = BTreeSet::from_iter(cargo.targets.iter().cloned());
    flags.extend(cargo.triples.iter().map(|it| format!("--target={it}")));
    flags.extend(cargo.profile.iter().map(|it| format!("--profile={it}")));
    if options.doctests {
        flags.insert("--doctests".to_owned());
    }
    words(flags)
}

fn words(flags: BTreeSet<String>) -> String {
    if flags.is_empty() {
        return "the default ones".to_owned();
    }
    format!("`{}`", Vec::from_iter(flags).join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn described(flags: &[&str]) -> String {
        features(&CargoOptions {
            features: flags.iter().map(|&flag| flag.to_owned()).collect(),
            ..CargoOptions::default()
        })
    }

    #[test]
    fn the_spelling_of_features_makes_no_difference() {
        let apart = described(&["--features=a", "--features=b"]);
        assert_eq!(described(&["--features=b, a"]), apart);
        assert_ne!(described(&["--features=a"]), apart);
    }
}
