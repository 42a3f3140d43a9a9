//! `run`: a one-screen account of what each phase did, and the verdict.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde_json::json;

use super::args::Checked;
use super::inspect::describe_failure;
use super::terminal::{self, BOLD, DIM, GOOD, paint, plain};
use super::{Context, Status, verdicts};
use crate::error::Result;
use crate::text::count;
use crate::trace::{Block, Dag, Node, Phase, Trace};

/// With more blocks than this, each gets one line.
const DETAILED_BLOCKS: usize = 2;
const LISTED_BLOCKS: usize = 24;
const LISTED_ITEMS: usize = 5;

pub fn run(context: &Context, checked: &Checked) -> Result<Status> {
    let (input, target) = (checked.input.read()?, context.common.target());
    let bench = context.bench()?;
    let ir = bench.ir(&input, &target)?;
    let (trace, _) = bench.backend.select(&ir, &target)?;
    if !context.common.json {
        let title = format!("{}, for {}, with {}", input.title(), target.title(), bench.folder.title());
        terminal::print(&format!("{}\n{}\n", paint(BOLD, title), account(&trace, &bench.backend.instructions)))?;
    }

    let report = trace.failure.is_none().then(|| bench.verify(&input, &ir, &target, &checked.options())).transpose()?;
    let data = || {
        let wide = trace.blocks().flat_map(|(_, block)| block.instructions());
        let wide: Vec<_> = wide.filter(|opcode| bench.backend.instructions.iter().any(|name| name == opcode)).collect();
        json!({
            "input": input.name, "cpu": target.cpu(), "wide": target.wide, "build": bench.backend.route, "wide_instructions": wide,
            "functions": trace.functions, "failure": trace.failure, "verification": report,
        })
    };
    let failure = trace.failure.as_ref().map(|failure| describe_failure(&bench, failure) + "\n");
    context.show(data, || {
        report.as_ref().map(|report| verdicts::describe(&bench, report)).or(failure).unwrap_or_default()
    })?;
    Ok(Status::finding_if(report.is_none_or(|report| report.found_a_fault())))
}

/// `wide` names the instructions that stand out.
pub fn account(trace: &Trace, wide: &[String]) -> String {
    let blocks: Vec<_> = trace.blocks().collect();
    // Of many, the one that failed gets the detail, or else the one with the most vector work.
    let weight = |block: &Block| {
        (
            block.after(Phase::Selected).is_none(),
            block.selections.iter().filter(|selection| is_vector_work(&selection.node)).count(),
        )
    };
    let heaviest = (0..blocks.len()).max_by_key(|index| weight(blocks[*index].1));

    let mut text = String::new();
    for (index, (function, block)) in blocks.iter().enumerate() {
        let title = format!("{}, block {}", function.name, block.title());
        if blocks.len() <= DETAILED_BLOCKS || Some(index) == heaviest {
            _ = write!(text, "\n{}\n{}", paint(BOLD, title), detail(block, wide));
        } else if index < LISTED_BLOCKS {
            let gap = if text.is_empty() || Some(index - 1) == heaviest { "\n" } else { "" };
            _ = writeln!(text, "{gap}{}: {}", paint(BOLD, title), instructions(block, wide));
        }
    }
    if blocks.len() > LISTED_BLOCKS {
        _ = writeln!(
            text,
            "{}",
            paint(DIM, format!("and more, {} blocks in all; `wisel isel` prints them", blocks.len()))
        );
    }
    text
}

fn is_vector_work(node: &Node) -> bool {
    node.types.iter().any(|ty| ty.starts_with('v'))
}

fn detail(block: &Block, wide: &[String]) -> String {
    let mut text = String::new();
    for (index, dag) in block.dags.iter().enumerate() {
        let did = match dag.phase {
            Phase::Initial => format!(
                "built from the IR: {}",
                list(census(dag).into_iter().map(|(what, number)| times(number, &what)))
            ),
            Phase::TypesLegalized => type_steps(block),
            Phase::Selected => instructions(block, wide),
            _ => changes(&block.dags[index.saturating_sub(1)], dag),
        };
        _ = writeln!(text, "  {:<22} {}  {did}", dag.phase, paint(DIM, format!("{:>4} nodes", dag.nodes.len())));
    }
    text
}

/// How many there are of each operation, leaving out the plumbing. Vectors sort first.
fn census(dag: &Dag) -> Vec<(String, i32)> {
    let mut counts = BTreeMap::new();
    for node in dag.nodes.iter().filter(|node| {
        !node.operands.is_empty() && !["TokenFactor", "CopyToReg", "CopyFromReg"].contains(&node.opcode.as_str())
    }) {
        // A store has no value of its own.
        let stored = node
            .inputs()
            .nth(1)
            .filter(|_| node.opcode.ends_with("store"))
            .and_then(|id| dag.nodes.iter().find(|node| node.id == id));
        let ty = &stored.unwrap_or(node).types[0];
        let name = if ty == "ch" { node.opcode.clone() } else { format!("{ty} {}", node.opcode) };
        *counts.entry((!ty.starts_with('v'), ty == "ch", name)).or_insert(0) += 1;
    }
    counts.into_iter().map(|((.., name), number)| (name, number)).collect()
}

fn changes(before: &Dag, after: &Dag) -> String {
    let (old, new) = (census(before), census(after));
    let surplus = |ours: &[(String, i32)], theirs: &[(String, i32)]| -> Vec<String> {
        let others = |what: &String| theirs.iter().find(|(other, _)| other == what).map_or(0, |(_, number)| *number);
        ours.iter()
            .filter(|(what, number)| *number > others(what))
            .map(|(what, number)| times(number - others(what), what))
            .collect()
    };
    let parts = [("removed", surplus(&old, &new)), ("added", surplus(&new, &old))];
    let parts: Vec<_> = parts
        .into_iter()
        .filter(|(_, items)| !items.is_empty())
        .map(|(verb, items)| format!("{verb} {}", list(items)))
        .collect();
    match &parts[..] {
        [] if before.nodes == after.nodes => "no change".into(),
        [] => "the same operations, rearranged".into(),
        _ => parts.join("; "),
    }
}

fn type_steps(block: &Block) -> String {
    let mut steps: Vec<(String, usize)> = Vec::new();
    for step in block.type_steps.iter().filter(|step| step.node.opcode != "undef") {
        let what = format!("{} {}", step.action, step.ty);
        match steps.iter_mut().find(|(known, _)| *known == what) {
            Some((_, number)) => *number += 1,
            None => steps.push((what, 1)),
        }
    }
    if steps.is_empty() {
        return "every type is legal already".into();
    }
    list(steps.into_iter().map(|(what, number)| format!("{what} ({})", count(number, "node"))))
}

/// In order of first use, the wide ones first.
fn instructions(block: &Block, wide: &[String]) -> String {
    let mut counts: Vec<(&str, i32)> = Vec::new();
    for opcode in block.instructions() {
        match counts.iter_mut().find(|(known, _)| *known == opcode) {
            Some((_, number)) => *number += 1,
            None => counts.push((opcode, 1)),
        }
    }
    let (ours, stock): (Vec<_>, Vec<_>) =
        counts.into_iter().partition(|(opcode, _)| wide.iter().any(|name| name == opcode));
    let ours = ours.into_iter().map(|(opcode, number)| paint(GOOD.bold(), times(number, opcode)));
    let stock =
        Some(list(stock.into_iter().map(|(opcode, number)| times(number, opcode)))).filter(|stock| !stock.is_empty());
    let all: Vec<_> = ours.chain(stock).collect();
    if all.is_empty() { "no instructions".into() } else { all.join(", ") }
}

fn times(number: i32, what: &str) -> String {
    if number == 1 { plain(what) } else { format!("{number} × {}", plain(what)) }
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    let mut items: Vec<_> = items.into_iter().collect();
    if items.len() > LISTED_ITEMS + 1 {
        let more = items.split_off(LISTED_ITEMS).len();
        items.push(format!("{more} more"));
    }
    items.join(", ")
}
