//! Finds the groups of nodes in a graph that all lead to each other.

/// Marks a node that the search has not reached.
const UNSEEN: usize = usize::MAX;

/// Each node is in one group, and a group comes after all those that it leads to.
///
/// This is Tarjan's algorithm, with a stack of our own because chains of calls can be long.
pub(super) fn groups_in_order(edges: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut groups = Vec::new();
    // When each node was reached, and the earliest open node that it leads to.
    let mut reached = vec![UNSEEN; edges.len()];
    let mut earliest = vec![UNSEEN; edges.len()];
    let mut is_open = vec![false; edges.len()];
    let mut open = Vec::new();
    let mut clock = 0;
    for start in 0..edges.len() {
        if reached[start] != UNSEEN {
            continue;
        }
        let mut path = vec![(start, 0)];
        while let Some((node, followed)) = path.pop() {
            if followed == 0 {
                reached[node] = clock;
                earliest[node] = clock;
                clock += 1;
                is_open[node] = true;
                open.push(node);
            } else if let last = edges[node][followed - 1]
                && is_open[last]
            {
                earliest[node] = earliest[node].min(earliest[last]);
            }

            if let Some(&next) = edges[node].get(followed) {
                path.push((node, followed + 1));
                if reached[next] == UNSEEN {
                    path.push((next, 0));
                }
            } else if earliest[node] == reached[node] {
                let first = open.partition_point(|&other| reached[other] < reached[node]);
                let group = open.split_off(first);
                for &member in &group {
                    is_open[member] = false;
                }
                groups.push(group);
            }
        }
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ring_is_one_group_and_follows_what_it_leads_to() {
        let edges = [vec![1], vec![2], vec![1, 3], vec![], vec![3, 0]];
        let expected = [vec![3], vec![1, 2], vec![0], vec![4]];
        assert_eq!(groups_in_order(&edges), expected);
    }

    #[test]
    fn a_long_chain_fits_the_stack() {
        const LENGTH: usize = 100_000;
        let edges: Vec<_> = (0..LENGTH).map(|it| vec![(it + 1) % LENGTH]).collect();
        assert_eq!(groups_in_order(&edges).len(), 1);
    }
}
