//! Finds one order that agrees with many partial ones.

use std::hash::Hash;

use indexmap::IndexSet;

/// Sorts `items` so that each of the `observed` sequences keeps its order. Where they leave a choice, or contradict
/// each other, the items stay as they were given.
pub fn merge_orders<T: Clone + Eq + Hash>(items: &[T], observed: &[Vec<T>]) -> Vec<T> {
    let mut pairs = IndexSet::new();
    for sequence in observed {
        let known: Vec<&T> = sequence.iter().filter(|item| items.contains(item)).collect();
        pairs.extend(known.windows(2).map(|pair| (pair[0], pair[1])));
    }

    let mut waiting: Vec<&T> = items.iter().collect();
    let mut order = Vec::new();
    while !waiting.is_empty() {
        let is_ready = |item: &&T| {
            !pairs
                .iter()
                .any(|(before, after)| after == item && waiting.contains(before))
        };
        let next = waiting.iter().position(is_ready).unwrap_or(0);
        order.push(waiting.remove(next).clone());
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    fn merged(items: &str, observed: &[&str]) -> String {
        let items: Vec<char> = items.chars().collect();
        let observed: Vec<Vec<char>> = observed.iter().map(|text| text.chars().collect()).collect();
        merge_orders(&items, &observed).into_iter().collect()
    }

    #[test]
    fn an_item_moves_only_if_a_sequence_says_so() {
        assert_eq!(merged("abcd", &["ac", "bd"]), "abcd");
        assert_eq!(merged("nabc", &["an", "n?b"]), "anbc");
    }

    #[test]
    fn a_contradiction_loses_no_item() {
        assert_eq!(merged("abc", &["ab", "ba"]), "cab");
    }
}
