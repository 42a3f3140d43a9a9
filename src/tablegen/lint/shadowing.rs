//! Patterns that always lose to another.

use std::cmp::Reverse;

use super::Linter;
use crate::diagnostic::Diagnostic;
use crate::tablegen::isa::{Pattern, is_instruction};
use crate::tablegen::pattern::Node;

/// One alternative of one pattern.
struct Entry<'a> {
    pattern: &'a Pattern,
    root: &'a Node,
    /// TableGen tries the lowest first: by complexity, then instructions made, then source order.
    rank: (Reverse<i64>, usize, usize),
}

impl Linter<'_> {
    pub(super) fn shadowing(&self) -> Vec<Diagnostic> {
        let mut entries = Vec::new();
        for (order, pattern) in self.isa.patterns.iter().enumerate() {
            let cost = pattern.result.walk().filter(|dag| is_instruction(&dag.head, self.records, self.stock)).count();
            for root in &pattern.alternatives {
                entries.push(Entry {
                    pattern,
                    root,
                    rank: (Reverse(root.complexity() + pattern.added_complexity), cost, order),
                });
            }
        }
        let shadowed = entries.chunk_by(|a, b| a.rank.2 == b.rank.2).filter_map(|alternatives| {
            let winners: Option<Vec<_>> =
                alternatives.iter().map(|loser| entries.iter().find(|entry| self.beats(entry, loser))).collect();
            Some(self.report(&alternatives[0], winners?[0]))
        });
        shadowed.collect()
    }

    fn beats(&self, winner: &Entry, loser: &Entry) -> bool {
        let holds = |predicate: &String| {
            let given: Vec<_> = loser
                .pattern
                .predicates
                .iter()
                .chain(self.type_predicates(loser.root.action_value().ty.as_deref()))
                .collect();
            given.contains(&predicate)
                || !self.features_of(predicate).is_empty() && self.unmet([predicate.as_str()], &given).is_empty()
        };
        winner.rank < loser.rank
            && winner.rank.2 != loser.rank.2
            && winner.root.subsumes(loser.root)
            && !winner.root.repeats_a_name()
            && winner.pattern.predicates.iter().all(holds)
    }

    fn report(&self, loser: &Entry, winner: &Entry) -> Diagnostic {
        let (Reverse(theirs), Reverse(ours)) = (winner.rank.0, loser.rank.0);
        let why = if theirs > ours {
            format!("has complexity {theirs}, against {ours}")
        } else if winner.rank.1 < loser.rank.1 {
            "makes fewer instructions".into()
        } else {
            "comes first".into()
        };
        let (name, rival) = (&loser.pattern.instruction, &winner.pattern.instruction);
        Diagnostic::warning("shadowed", format!("this pattern for {name} can never fire: another shadows it"))
            .label(self.span(&loser.pattern.location, ""), "")
            .label(self.span(&winner.pattern.location, ""), format!("{rival} matches the same nodes, and {why}"))
            .help(format!(
                "remove one, or prefer this one with `let AddedComplexity = {}`",
                loser.pattern.added_complexity + theirs - ours + 1
            ))
    }
}
