//! How two snapshots differ, and in which phase that began.

use std::collections::BTreeMap;

use serde::Serialize;
use similar::{ChangeTag, TextDiff};

/// Diffing is quadratic at worst. After this long it settles for a coarser answer.
const PATIENCE: std::time::Duration = std::time::Duration::from_secs(2);

#[derive(Debug, Clone, Serialize)]
pub struct Difference {
    /// `sum, block entry, selected`.
    pub first_change: String,
    /// The instructions that came and went.
    pub summary: String,
    /// A unified diff.
    pub diff: String,
}

pub fn between(old: &str, new: &str) -> Option<Difference> {
    let (old, new) = (format!("{}\n", old.trim_end()), format!("{}\n", new.trim_end()));
    let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(&old, &new);
    let mut place = ["", "", ""];
    for change in diff.iter_all_changes() {
        if let Some((marks, title)) =
            change.value().split_once(' ').filter(|(marks, _)| ["#", "##", "###"].contains(marks))
        {
            place[marks.len() - 1..].fill("");
            place[marks.len() - 1] = title.trim_end().trim_end_matches(": unchanged");
        }
        if change.tag() != ChangeTag::Equal {
            let [configuration, block, phase] = place;
            let parts: Vec<_> = [phase, block, configuration].into_iter().filter(|part| !part.is_empty()).collect();
            let diff = diff.unified_diff().context_radius(2).to_string();
            return Some(Difference { first_change: parts.join(", in "), summary: summarize(&old, &new), diff });
        }
    }
    None
}

fn summarize(old: &str, new: &str) -> String {
    match [old, new].map(|text| text.split_once("## failure\n").and_then(|(_, failure)| failure.lines().next())) {
        [None, Some(failure)] => return format!("now {}", failure.trim()),
        [Some(_), None] => return "it no longer fails".into(),
        _ => {}
    }
    let mut balance = BTreeMap::new();
    for (text, sign) in [(old, -1), (new, 1)] {
        let dags = text.split("### selected\n").skip(1);
        for line in dags.flat_map(|dag| dag.lines().take_while(|line| line.starts_with("  "))) {
            let opcode = line.split_once(" = ").and_then(|(_, rest)| rest.split([' ', '<']).next());
            *balance.entry(opcode.filter(|opcode| crate::trace::is_instruction(opcode))).or_insert(0i32) += sign;
        }
    }
    let list = |sign: i32| {
        let changed = balance
            .iter()
            .filter_map(|(opcode, count)| Some((opcode.as_ref()?, count * sign)))
            .filter(|(_, count)| *count > 0);
        changed
            .map(|(opcode, count)| if count == 1 { opcode.to_string() } else { format!("{count} {opcode}") })
            .collect::<Vec<_>>()
            .join(", ")
    };
    match (list(1), list(-1)) {
        (came, went) if came.is_empty() && went.is_empty() => "the same instructions are selected".into(),
        (came, went) if went.is_empty() => format!("it also selects {came}"),
        (came, went) if came.is_empty() => format!("it no longer selects {went}"),
        (came, went) => format!("it selects {came}; it used to select {went}"),
    }
}
