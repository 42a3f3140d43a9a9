//! What instruction selection did, as data. This module alone knows llc's debug text, and does no I/O.

mod failure;
mod node;
mod parse;

use std::fmt;

use serde::Serialize;

pub use failure::{Failure, FailureKind};
pub use node::{Node, Operand};
pub use parse::parse;

#[derive(Debug, Default, Serialize)]
pub struct Trace {
    pub functions: Vec<Function>,
    /// Why llc stopped early, if it did. What it finished before that is above.
    pub failure: Option<Failure>,
}

#[derive(Debug, Serialize)]
pub struct Function {
    pub name: String,
    pub blocks: Vec<Block>,
}

/// One DAG's life. A switch or a stack check gives an IR block more than one.
#[derive(Debug, Default, Serialize)]
pub struct Block {
    /// The machine block: `%bb.0`.
    pub label: String,
    /// The IR block, if it has a name.
    pub name: String,
    /// llc skips a phase that has nothing to do.
    pub dags: Vec<Dag>,
    pub type_steps: Vec<TypeStep>,
    pub selections: Vec<Selection>,
}

/// The DAG as a phase left it, each node after its operands.
#[derive(Debug, Serialize)]
pub struct Dag {
    pub phase: Phase,
    pub nodes: Vec<Node>,
}

/// One thing that the type legalizer did to one node.
#[derive(Debug, Serialize)]
pub struct TypeStep {
    /// `split`, `widen`, `scalarize`, `promote`, `expand`, `soften` or `soft-promote`.
    pub action: &'static str,
    /// The type that it was done about.
    #[serde(rename = "type")]
    pub ty: String,
    /// Whether that is an operand's type, as against a result's.
    pub of_operand: bool,
    pub node: Node,
}

#[derive(Debug, Serialize)]
pub struct Selection {
    pub node: Node,
    /// What a pattern made of it. Empty if it needs no instruction, or if X86's C++ selected it.
    pub instructions: Vec<Node>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Phase {
    /// Built from the IR
    Initial,
    /// After the first round of combining
    Combined,
    /// Every type is legal
    TypesLegalized,
    /// Combined again, if any type changed
    TypesCombined,
    /// Vector operations are legal, if any was not
    VectorsLegalized,
    /// Types are legal again after that
    VectorTypesLegalized,
    /// Combined again after that
    VectorsCombined,
    /// Every operation is legal
    Legalized,
    /// After the last round of combining: what the patterns see
    LegalizedCombined,
    /// Machine instructions
    Selected,
}

impl Phase {
    /// The work that leads to this DAG.
    pub fn activity(self) -> &'static str {
        match self {
            Self::Initial => "DAG building",
            Self::Combined | Self::TypesCombined | Self::VectorsCombined | Self::LegalizedCombined => "DAG combining",
            Self::TypesLegalized | Self::VectorTypesLegalized => "type legalization",
            Self::VectorsLegalized => "vector operation legalization",
            Self::Legalized => "operation legalization",
            Self::Selected => "instruction selection",
        }
    }
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        clap::ValueEnum::to_possible_value(self).map_or(Ok(()), |value| f.pad(value.get_name()))
    }
}

impl Trace {
    pub fn blocks(&self) -> impl Iterator<Item = (&Function, &Block)> {
        self.functions.iter().flat_map(|function| function.blocks.iter().map(move |block| (function, block)))
    }
}

impl Block {
    pub fn title(&self) -> &str {
        if self.name.is_empty() { &self.label } else { &self.name }
    }

    /// The DAG as it stood after `phase`, which llc may have skipped. `None` if llc failed first.
    pub fn after(&self, phase: Phase) -> Option<&Dag> {
        self.dags.last().filter(|last| last.phase >= phase)?;
        self.dags.iter().rfind(|dag| dag.phase <= phase)
    }

    /// The opcode of each machine instruction in the selected DAG.
    pub fn instructions(&self) -> Vec<&str> {
        let nodes = self.after(Phase::Selected).map_or(&[][..], |dag| &dag.nodes);
        // An instruction without operands is printed inside each node that uses it.
        let mut inline: Vec<_> =
            nodes.iter().flat_map(|node| &node.operands).filter_map(Operand::inline_opcode).collect();
        inline.sort_unstable();
        inline.dedup();
        inline
            .into_iter()
            .chain(nodes.iter().map(|node| node.opcode.as_str()))
            .filter(|opcode| is_instruction(opcode))
            .collect()
    }
}

/// Machine opcodes begin with two capitals or a capital and a digit; generic and X86ISD ones do not.
pub fn is_instruction(opcode: &str) -> bool {
    let capitals = opcode.bytes().take(2).filter(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit()).count();
    capitals == 2 && !opcode.contains("::") && !matches!(opcode, "MCSymbol" | "MDNode")
}
