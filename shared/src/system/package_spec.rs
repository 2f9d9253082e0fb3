//! The ways in which a command line names a package.

use globset::Glob;

/// Whether a value of `--package` or `--exclude` names this package.
pub(crate) fn spec_matches(spec: &str, package: &str) -> bool {
    let name = name_in_spec(spec);
    name == package || Glob::new(name).is_ok_and(|glob| glob.compile_matcher().is_match(package))
}

/// A spec is a name or a glob, with or without a version, or a URL that ends in one.
pub(crate) fn name_in_spec(spec: &str) -> &str {
    let without_fragment = match spec.rsplit_once('#') {
        Some((url, version)) if version.starts_with(|c: char| c.is_ascii_digit()) => url,
        Some((_, name)) => name,
        None => spec,
    };
    let last_part = without_fragment.rsplit('/').next().unwrap_or_default();
    last_part.split(['@', ':']).next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spec_names_its_package_in_each_of_cargos_forms() {
        let specs = [
            "shop",
            "sh*",
            "shop@1.2.0",
            "shop:1.2.0",
            "path+file:///app/shop#1.2.0",
            "path+file:///app#shop@1.2.0",
        ];
        for spec in specs {
            assert!(spec_matches(spec, "shop"), "{spec}");
            assert!(!spec_matches(spec, "till"), "{spec}");
        }
    }
}
