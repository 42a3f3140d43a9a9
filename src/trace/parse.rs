//! Reads llc's log from top to bottom. A line that it does not know is skipped.

use super::failure::{self, Position};
use super::{Block, Dag, Function, Node, Phase, Selection, Trace, TypeStep};
use crate::process::End;

const HEADINGS: [(&str, Phase); 10] = [
    ("Initial", Phase::Initial),
    ("Optimized lowered", Phase::Combined),
    ("Type-legalized", Phase::TypesLegalized),
    ("Optimized type-legalized", Phase::TypesCombined),
    ("Vector-legalized", Phase::VectorsLegalized),
    ("Vector/type-legalized", Phase::VectorTypesLegalized),
    ("Optimized vector-legalized", Phase::VectorsCombined),
    ("Legalized", Phase::Legalized),
    ("Optimized legalized", Phase::LegalizedCombined),
    ("Selected", Phase::Selected),
];

const TYPE_ACTIONS: [(&str, &str); 9] = [
    ("Split node ", "split"),
    ("Widen node ", "widen"),
    ("Scalarize node ", "scalarize"),
    ("Promote integer ", "promote"),
    ("Promote float ", "promote"),
    ("Expand integer ", "expand"),
    ("Expand float ", "expand"),
    ("Soften float ", "soften"),
    ("Soft promote half ", "soft-promote"),
];

/// `end` is how llc ended. Unless it succeeded, the trace has a failure.
pub fn parse(log: &str, end: End) -> Trace {
    let mut parser = Parser::default();
    // A line that a kill cut short would pass for a whole one.
    let whole = log.rfind('\n').map_or("", |last| &log[..=last]);
    whole.lines().for_each(|line| parser.line(line));
    let failure = (end != End::Exited(0)).then(|| failure::diagnose(log, end, parser.position()));
    Trace { functions: parser.functions, failure }
}

#[derive(Default)]
struct Parser<'a> {
    functions: Vec<Function>,
    /// A dump counts once the blank line after it is seen.
    dump: Option<Dag>,
    /// The type legalizer names a type, or an operand, before it says what it does about it.
    examined: &'a str,
    /// The line that last said which node was being worked on, since the last dump.
    visit: Option<(&'a str, &'a str)>,
}

impl<'a> Parser<'a> {
    fn block(&mut self) -> Option<&mut Block> {
        self.functions.last_mut()?.blocks.last_mut()
    }

    fn line(&mut self, line: &'a str) {
        if let Some(dump) = &mut self.dump {
            dump.nodes.extend(Node::parse(line));
            if line.is_empty()
                && let Some(dump) = self.dump.take()
                && let Some(block) = self.block()
            {
                block.dags.push(dump);
            }
        } else if let Some(name) = line.strip_prefix("=== ") {
            self.functions.push(Function { name: name.to_owned(), blocks: Vec::new() });
        } else if let Some((heading, place)) = line.split_once(" selection DAG: ") {
            self.heading(heading, place);
        } else if let Some((label, subject)) = line.split_once(": ") {
            self.event(label.trim_start(), subject);
        }
    }

    /// `place` is `%bb.0 'function:block'`.
    fn heading(&mut self, heading: &str, place: &str) {
        let Some(&(_, phase)) = HEADINGS.iter().find(|(known, _)| *known == heading) else { return };
        if let Some(function) = self.functions.last_mut().filter(|_| phase == Phase::Initial) {
            let (label, quoted) = place.split_once(" '").unwrap_or((place, ""));
            let name = quoted.strip_prefix(&function.name).and_then(|rest| rest.strip_prefix(':')?.strip_suffix('\''));
            function.blocks.push(Block {
                label: label.to_owned(),
                name: name.unwrap_or_default().to_owned(),
                ..Block::default()
            });
        }
        self.dump = Some(Dag { phase, nodes: Vec::new() });
        self.visit = None;
    }

    fn event(&mut self, label: &'a str, subject: &'a str) {
        match label {
            "Combining" | "Legalizing" | "Legalizing node" | "Legalizing vector op" => {
                self.visit = Some((label, subject))
            }
            "Analyzing result type" | "Analyzing operand" => self.examined = subject,
            "ISEL" => {
                let Some(text) = subject.strip_prefix("Starting selection on root node: ") else { return };
                self.visit = Some((label, text));
                if let Some((node, block)) = Node::parse(text).zip(self.block()) {
                    block.selections.push(Selection { node, instructions: Vec::new() });
                }
            }
            "Morphed node" | "Created node" => {
                if let Some(selection) = self.block().and_then(|block| block.selections.last_mut()) {
                    selection.instructions.extend(Node::parse(subject));
                }
            }
            _ => {
                let Some(&(_, action)) = TYPE_ACTIONS.iter().find(|(prefix, _)| label.starts_with(prefix)) else {
                    return;
                };
                let ty = Node::parse(self.examined)
                    .and_then(|operand| operand.types.into_iter().next())
                    .unwrap_or_else(|| self.examined.to_owned());
                if let Some((node, block)) = Node::parse(subject).zip(self.block()) {
                    block.type_steps.push(TypeStep { action, ty, of_operand: label.contains("operand"), node });
                }
            }
        }
    }

    /// Where the log stops.
    fn position(&self) -> Position {
        let function = self.functions.last();
        let block = function.and_then(|function| function.blocks.last());
        let finished = block.and_then(|block| block.dags.last()).map(|dag| dag.phase);
        let phase = match (finished, self.visit.map(|(label, _)| label)) {
            _ if self.dump.is_some() => self.dump.as_ref().map(|dump| dump.phase),
            (None, _) => function.map(|_| Phase::Initial),
            (Some(Phase::Selected), _) => None,
            // Of the phases that llc may skip, the kind of work shows which it was in.
            (Some(Phase::TypesLegalized), Some("Combining")) => Some(Phase::TypesCombined),
            (Some(Phase::TypesLegalized | Phase::TypesCombined), Some("Legalizing")) => Some(Phase::Legalized),
            (Some(Phase::TypesLegalized), _) => Some(Phase::VectorsLegalized),
            (Some(finished), _) => HEADINGS.iter().map(|(_, phase)| *phase).find(|phase| *phase > finished),
        };
        Position {
            function: function.map(|function| function.name.clone()),
            block: block.filter(|_| phase > Some(Phase::Initial)).map(|block| block.title().to_owned()),
            phase,
            node: self.visit.and_then(|(_, text)| Node::parse(text)),
        }
    }
}
