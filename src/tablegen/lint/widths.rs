//! Patterns whose parts disagree about how many bits there are.

use super::Linter;
use crate::diagnostic::Diagnostic;
use crate::tablegen::isa::{Pattern, operands};
use crate::tablegen::pattern::Node;

impl Linter<'_> {
    pub(super) fn widths(&self) -> Vec<Diagnostic> {
        let mut lints = Vec::new();
        for pattern in &self.isa.patterns {
            for node in pattern.alternatives.iter().flat_map(Node::walk) {
                lints.extend(self.bitconvert(pattern, node));
                lints.extend(self.access(pattern, node));
            }
        }
        lints
    }

    fn bitconvert(&self, pattern: &Pattern, node: &Node) -> Option<Diagnostic> {
        let source = node.children.first().filter(|_| node.opcode() == Some("ISD::BITCAST"))?;
        let (from, to) = source.bits.zip(node.bits).filter(|(from, to)| from != to)?;
        let message = format!("{}'s pattern has a bitconvert from {from} bits to {to}", pattern.instruction);
        Some(
            Diagnostic::error("bitconvert-size", message)
                .label(self.span(&pattern.location, &node.written), format!("turns {} into {}", source.describe(), node.describe()))
                .help("a bitconvert keeps every bit, so no DAG has this node; match the value itself, as in `(store (v64i32 VR2048:$src), addr:$dst)`"),
        )
    }

    fn access(&self, pattern: &Pattern, node: &Node) -> Option<Diagnostic> {
        let (bits, address) = node.access()?;
        let (instruction, operand) = pattern.result.walk().find_map(|call| {
            let position = call.args.iter().position(|arg| arg.name.as_deref() == Some(address))?;
            let inputs = operands(self.records.get(&call.head)?, "InOperandList");
            Some((&call.head, inputs.get(position)?.head.clone()))
        })?;
        let declared = self.memory_bits(&operand).filter(|declared| *declared != bits)?;
        let verb = if node.opcode() == Some("ISD::LOAD") { "loads" } else { "stores" };
        Some(
            Diagnostic::error("memory-width", format!("{instruction}'s pattern {verb} {bits} bits, but its operand {operand} is {declared} bits wide"))
                .label(self.span(&pattern.location, &node.written), format!("{verb} {}", node.action_value().describe()))
                .help("make the two agree: a whole wide access is `(v64i32 (load addr:$src))` or `(store (v64i32 VR2048:$src), addr:$dst)`, with an i2048mem"),
        )
    }

    /// The width of a memory operand, if it states one.
    pub(super) fn memory_bits(&self, operand: &str) -> Option<i64> {
        self.records.get(operand).filter(|record| record.is("X86MemOperand"))?.int("Size").filter(|size| *size > 0)
    }
}
