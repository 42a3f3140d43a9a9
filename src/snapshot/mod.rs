//! A `Trace` as text that changes only when selection does. `docs/snapshots.md` has the format.

pub mod case;
pub mod diff;
mod names;
pub mod suite;

use std::collections::BTreeMap;
use std::fmt::Write;

use crate::trace::{Block, Failure, FailureKind, Phase, Trace};
use names::Names;

pub const HEADER: &str = "wisel snapshot 1\n";

/// One configuration's part of a snapshot. An empty `phases` stands for all.
pub fn render(trace: &Trace, title: &str, phases: &[Phase]) -> String {
    let mut text = format!("\n# {title}\n");
    for (function, block) in trace.blocks() {
        _ = writeln!(text, "\n## {}, block {}", function.name, block.title());
        render_block(&mut text, block, phases);
    }
    if let Some(failure) = &trace.failure {
        _ = writeln!(text, "\n## failure\n  {}\n  {}", failure.headline(), cause(failure, trace));
    }
    text
}

fn render_block(text: &mut String, block: &Block, phases: &[Phase]) {
    let all: Vec<_> = block.dags.iter().map(|dag| dag.phase).collect();
    let mut previous = None;
    for &phase in if phases.is_empty() { &all } else { phases } {
        let Some(dag) = block.after(phase) else { continue };
        let lines = Names::of(&dag.nodes).lines();
        if previous.as_ref() == Some(&lines) {
            _ = writeln!(text, "### {phase}: unchanged");
            continue;
        }
        _ = writeln!(text, "### {phase}");
        if phase == Phase::TypesLegalized {
            render_type_steps(text, block);
        }
        text.extend(lines.iter().flat_map(|line| ["  ", line, "\n"]));
        previous = Some(lines);
    }
}

/// Sorted and counted, because the order in which the legalizer meets nodes is incidental.
fn render_type_steps(text: &mut String, block: &Block) {
    let mut counts = BTreeMap::new();
    for step in &block.type_steps {
        let role = if step.of_operand { "operand" } else { "result" };
        *counts.entry(format!("{} the {} {role} of {}", step.action, step.ty, step.node.opcode)).or_insert(0) += 1;
    }
    for (step, count) in counts {
        _ = writeln!(text, "  ; {step}{}", if count > 1 { format!(", {count} times") } else { String::new() });
    }
}

/// llc's message, without its node numbers.
fn cause(failure: &Failure, trace: &Trace) -> String {
    let Some(node) = failure.position.node.as_ref().filter(|_| failure.kind == FailureKind::CannotSelect) else {
        return failure.message.clone();
    };
    let last = trace.blocks().last().and_then(|(_, block)| block.dags.last());
    let name = last.and_then(|dag| Names::of(&dag.nodes).get(node.id).map(str::to_owned));
    format!("Cannot select: {}", name.unwrap_or_else(|| node.opcode.clone()))
}
