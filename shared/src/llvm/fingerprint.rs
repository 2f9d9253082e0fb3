//! What some machine code does, in a form that stays the same when the code only moves.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Deserialize, Serialize};

/// Stands for some code or data, and for all that it reaches without passing a counter.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub(crate) struct Fingerprint {
    /// All but the lines and columns that panics report.
    pub(crate) code: u64,
    /// Those lines and columns.
    pub(crate) positions: u64,
    /// Whether it asks for such a position, or has one in a string to compare with.
    pub(crate) sees_positions: bool,
}

impl Fingerprint {
    /// The fingerprint of a value that has no positions.
    pub(super) fn of(value: impl Hash) -> Self {
        Self {
            code: hash_of(value),
            ..Self::default()
        }
    }

    /// The fingerprint of several things in this order.
    pub(super) fn join(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut code = DefaultHasher::new();
        let mut positions = DefaultHasher::new();
        let mut sees_positions = false;
        for part in parts {
            code.write_u64(part.code);
            positions.write_u64(part.positions);
            sees_positions |= part.sees_positions;
        }
        Self {
            code: code.finish(),
            positions: positions.finish(),
            sees_positions,
        }
    }

    /// The fingerprint of several things in any order, with repeats counted once.
    pub(super) fn of_set(mut parts: Vec<Self>) -> Self {
        // The positions must have no say in the order or the number of the codes.
        parts.sort_unstable();
        let mut codes: Vec<u64> = parts.iter().map(|part| part.code).collect();
        codes.dedup();
        Self {
            code: hash_of(codes),
            ..Self::join(parts)
        }
    }
}

/// A quick hash. Another release of Rust may give another, which only makes tests run again.
pub(crate) fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// The hash of a function's path. A mangled name would change when an `impl` is added before it.
pub(crate) fn stable_name(symbol: &str) -> u64 {
    hash_of(format!("{:#}", rustc_demangle::demangle(symbol)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn order_matters_in_a_sequence_and_not_in_a_set() {
        let [a, b] = ["a", "b"].map(Fingerprint::of);
        assert_ne!(Fingerprint::join([a, b]), Fingerprint::join([b, a]));
        let set = |parts: &[Fingerprint]| Fingerprint::of_set(parts.to_vec()).code;
        assert_eq!(set(&[a, b]), set(&[b, a, b]));
        assert_ne!(set(&[a, b]), set(&[a]));
    }

    #[test]
    fn a_name_does_not_depend_on_the_place_of_its_impl() {
        let first = stable_name("_RNvMCs6xxl1lAjzDf_1aNtB2_1T1f");
        assert_eq!(first, stable_name("_RNvMs_Cs6xxl1lAjzDf_1aNtB4_1T1f"));
        assert_ne!(first, stable_name("_RNvMCs6xxl1lAjzDf_1aNtB2_1T1g"));
    }
}
