//! Fingerprints a program, from the object files that it was linked from.
//!
//! A function with counters is known to its callers by its name alone, because a profile says
//! whether a test entered it. All else is part of whatever refers to it: constants, vtables,
//! derived code, drop glue and the generics of other crates.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::cycles::groups_in_order;
use super::fingerprint::{Fingerprint, hash_of};
use super::object_code::{Link, ObjectCode, Piece};

/// All that a program does, in parts that a test can be known to have run or not.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct ProgramCode {
    /// The functions with counters, by their stable names. One that is always inlined is missing.
    pub(crate) functions: BTreeMap<u64, Fingerprint>,
    /// What every process may run: `main`, constructors, the allocator and exported symbols.
    pub(crate) start: Fingerprint,
    /// Libtest's description of each test, with the way to its function, by the hash of its name.
    tests: BTreeMap<u64, Fingerprint>,
    /// All those descriptions together.
    pub(crate) all_tests: Fingerprint,
}

impl ProgramCode {
    /// `names` has the stable name of each function that profiles tell of, by its symbol's digest.
    pub(crate) fn of(objects: &[&ObjectCode], names: &HashMap<u64, u64>) -> Self {
        let graph = Graph::new(objects, names);
        let prints = graph.fingerprints();

        let mut functions: BTreeMap<u64, Vec<Fingerprint>> = BTreeMap::new();
        for (piece, &print) in graph.pieces.iter().zip(&prints) {
            if let Some(&name) = piece.counted.and_then(|symbol| names.get(&symbol)) {
                functions.entry(name).or_default().push(print);
            }
        }

        let mut tests: BTreeMap<u64, Vec<Fingerprint>> = BTreeMap::new();
        let mut in_order = Vec::new();
        let mut repeated = Vec::new();
        for (object, &first) in objects.iter().zip(&graph.firsts) {
            for &(name, entry) in &object.tests {
                tests.entry(name).or_default().push(prints[first + entry]);
            }
            for root in &object.roots {
                let node = first + root.piece;
                let target = graph.names[node].map_or(prints[node], Fingerprint::of);
                let print = Fingerprint::join([Fingerprint::of(root.name), target]);
                match root.is_repeated {
                    true => repeated.push(print),
                    false => in_order.push(print),
                }
            }
        }
        in_order.push(Fingerprint::of_set(repeated));

        Self {
            functions: join_each(functions),
            start: Fingerprint::join(in_order),
            all_tests: Fingerprint::of_set(tests.values().flatten().copied().collect()),
            tests: join_each(tests),
        }
    }

    /// A copy that has only the functions with these names.
    pub(crate) fn with_only(&self, names: impl Iterator<Item = u64>) -> Self {
        let kept = names.filter_map(|name| Some((name, *self.functions.get(&name)?)));
        Self {
            functions: kept.collect(),
            start: self.start,
            tests: self.tests.clone(),
            all_tests: self.all_tests,
        }
    }

    /// The description of one test. For a test that libtest does not know, it is all of them.
    pub(crate) fn test(&self, name: &str) -> Fingerprint {
        let own = self.tests.get(&hash_of(name));
        own.copied().unwrap_or(self.all_tests)
    }
}

fn join_each(by_name: BTreeMap<u64, Vec<Fingerprint>>) -> BTreeMap<u64, Fingerprint> {
    let entries = by_name.into_iter();
    entries
        .map(|(name, prints)| (name, Fingerprint::of_set(prints)))
        .collect()
}

/// The pieces of all the objects, numbered in one sequence.
struct Graph<'a> {
    pieces: Vec<&'a Piece>,
    /// The number of each object's first piece.
    firsts: Vec<usize>,
    /// The name that stands for a piece, if one does.
    names: Vec<Option<u64>>,
    /// Each piece with the names that it refers to.
    own: Vec<Fingerprint>,
    /// The other pieces that each refers to, in order.
    edges: Vec<Vec<usize>>,
}

impl<'a> Graph<'a> {
    fn new(objects: &[&'a ObjectCode], names: &HashMap<u64, u64>) -> Self {
        let mut pieces = Vec::new();
        let mut firsts = Vec::new();
        let mut exports = HashMap::new();
        for object in objects {
            let first = pieces.len();
            firsts.push(first);
            pieces.extend(&object.pieces);
            for &(symbol, place) in &object.exports {
                let target = (first + place.piece, place.offset);
                exports.entry(symbol).or_insert(target);
            }
        }
        let mut graph = Self {
            names: unique_names(&pieces, names),
            own: Vec::with_capacity(pieces.len()),
            edges: Vec::with_capacity(pieces.len()),
            pieces,
            firsts,
        };
        for (number, object) in objects.iter().enumerate() {
            for piece in &object.pieces {
                graph.add(piece, graph.firsts[number], &exports);
            }
        }
        graph
    }

    /// Resolves the links of the next piece. `first` is the first piece of its object.
    fn add(&mut self, piece: &Piece, first: usize, exports: &HashMap<u64, (usize, u64)>) {
        let mut edges = Vec::new();
        let mut targets = Vec::with_capacity(piece.links.len());
        let mut own = piece.own;
        for &link in &piece.links {
            let (node, offset) = match link {
                Link::Here(place) => (first + place.piece, place.offset),
                Link::Elsewhere(symbol) => match exports.get(&symbol.code) {
                    Some(&target) => target,
                    None => {
                        own.sees_positions |= symbol.sees_positions;
                        targets.extend([symbol.code, 0]);
                        continue;
                    }
                },
            };
            if self.names[node].is_none() {
                edges.push(node);
            }
            targets.extend([self.names[node].unwrap_or_default(), offset]);
        }
        if !targets.is_empty() {
            own.code = hash_of((own.code, targets));
        }
        self.own.push(own);
        self.edges.push(edges);
    }

    /// The fingerprint of each piece, with all that it reaches.
    fn fingerprints(&self) -> Vec<Fingerprint> {
        let mut prints = self.own.clone();
        for group in groups_in_order(&self.edges) {
            match group[..] {
                [node] if self.edges[node].is_empty() => {}
                [node] => prints[node] = self.with_targets(node, &prints),
                _ => self.settle_ring(&group, &mut prints),
            }
        }
        prints
    }

    fn with_targets(&self, node: usize, prints: &[Fingerprint]) -> Fingerprint {
        let targets = self.edges[node].iter().map(|&target| prints[target]);
        Fingerprint::join(std::iter::once(prints[node]).chain(targets))
    }

    /// Pieces that lead to each other have no first one. So each takes in its targets until that
    /// tells no more of them apart, and then takes in the whole ring.
    fn settle_ring(&self, ring: &[usize], prints: &mut [Fingerprint]) {
        let mut distinct = 0;
        loop {
            let next = ring.iter().map(|&node| self.with_targets(node, prints));
            let next: Vec<Fingerprint> = next.collect();
            let codes: HashSet<u64> = next.iter().map(|print| print.code).collect();
            for (&node, print) in ring.iter().zip(next) {
                prints[node] = print;
            }
            if codes.len() <= distinct {
                break;
            }
            distinct = codes.len();
        }
        let whole = Fingerprint::of_set(ring.iter().map(|&node| prints[node]).collect());
        for &node in ring {
            prints[node] = Fingerprint::join([prints[node], whole]);
        }
    }
}

/// The name of each function with counters, unless a function with another symbol has it too.
fn unique_names(pieces: &[&Piece], names: &HashMap<u64, u64>) -> Vec<Option<u64>> {
    let mut symbols = HashMap::new();
    let mut shared = HashSet::new();
    let mut found = Vec::with_capacity(pieces.len());
    for piece in pieces {
        let name = piece.counted.and_then(|symbol| names.get(&symbol)).copied();
        if let Some(name) = name
            && *symbols.entry(name).or_insert(piece.counted) != piece.counted
        {
            shared.insert(name);
        }
        found.push(name);
    }
    for name in &mut found {
        *name = name.filter(|name| !shared.contains(name));
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::llvm::object_code::Place;

    /// Each piece has its bytes and its targets. Those numbered in `named` have counters and that name.
    fn functions(pieces: &[(&str, &[usize])], named: &[(usize, u64)]) -> Vec<Fingerprint> {
        let mut object = ObjectCode::default();
        for (number, &(bytes, targets)) in (0..).zip(pieces) {
            let link = |&piece| Link::Here(Place { piece, offset: 0 });
            object.pieces.push(Piece {
                own: Fingerprint::of(bytes),
                links: targets.iter().map(link).collect(),
                counted: Some(number),
            });
        }
        let names = named.iter().map(|&(piece, name)| (piece as u64, name));
        let program = ProgramCode::of(&[&object], &names.collect());
        program.functions.into_values().collect()
    }

    #[test]
    fn a_callee_with_counters_is_no_part_of_its_caller() {
        let with = |callee| functions(&[("f", &[1]), (callee, &[])], &[(0, 1), (1, 2)]);
        assert_eq!(with("g")[0], with("h")[0]);
        assert_ne!(with("g")[1], with("h")[1]);
    }

    #[test]
    fn what_has_no_counters_is_part_of_all_that_reaches_it() {
        let with = |data| functions(&[("f", &[1]), ("g", &[2]), (data, &[])], &[(0, 1)]);
        assert_ne!(with("1"), with("2"));
    }

    #[test]
    fn a_name_that_two_functions_have_stands_for_neither() {
        let named = [(0, 1), (1, 2), (2, 2)];
        let calling = |callee| functions(&[("f", &[callee]), ("a", &[]), ("b", &[])], &named);
        assert_ne!(calling(1)[0], calling(2)[0]);
    }

    #[test]
    fn a_ring_depends_on_its_shape_and_not_on_the_order_of_its_pieces() {
        let of = |pieces: &[(&str, &[usize])]| functions(pieces, &[(0, 1)]);
        let ring = of(&[("f", &[1]), ("a", &[2]), ("b", &[3]), ("c", &[1])]);
        let moved = of(&[("f", &[3]), ("c", &[3]), ("b", &[1]), ("a", &[2])]);
        let reversed = of(&[("f", &[1]), ("a", &[3]), ("b", &[1]), ("c", &[2])]);
        assert_eq!(ring, moved);
        assert_ne!(ring, reversed);
    }
}
