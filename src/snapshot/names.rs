//! Names and an order for a DAG's nodes that do not depend on when LLVM made them.
//!
//! A node is named for what it and its direct operands look like: `add_k3`. So a new node renames
//! only its users, where counting from the top would rename every node below it.

use std::collections::{HashMap, HashSet};

use crate::trace::Node;

pub struct Names<'a> {
    order: Vec<&'a Node>,
    names: HashMap<u32, String>,
}

impl<'a> Names<'a> {
    pub fn of(nodes: &'a [Node]) -> Self {
        let by_id: HashMap<_, _> = nodes.iter().map(|node| (node.id, node)).collect();
        let order = operands_first(nodes, &by_id);
        let alone: HashMap<_, _> = nodes.iter().map(|node| (node.id, line(node, |_| String::new()))).collect();

        let mut taken = HashMap::new();
        let mut name = |node: &Node| {
            let looks = line(node, |id| alone.get(&id).cloned().unwrap_or_default());
            let hash = blake3::hash(looks.as_bytes());
            let tag: String =
                hash.as_bytes()[..2].iter().filter_map(|byte| char::from_digit(u32::from(*byte) % 36, 36)).collect();
            let stem = node.opcode.rsplit("::").next().unwrap_or_default().to_lowercase();
            let name = format!("{}_{tag}", stem.split('_').next().unwrap_or_default());
            let twins = taken.entry(name.clone()).and_modify(|twins| *twins += 1).or_insert(1);
            if *twins == 1 { name } else { format!("{name}.{twins}") }
        };
        Self { names: order.iter().map(|node| (node.id, name(node))).collect(), order }
    }

    pub fn get(&self, id: u32) -> Option<&str> {
        self.names.get(&id).map(String::as_str)
    }

    pub fn lines(&self) -> Vec<String> {
        self.order.iter().map(|node| line(node, |id| self.get(id).unwrap_or("?").to_owned())).collect()
    }
}

/// Without the numbers of metadata, as in `!tbaa !4`, which any other metadata would change.
fn line(node: &Node, name: impl Fn(u32) -> String) -> String {
    let text = node.render(name);
    let mut parts = text.split(" !");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |line, part| match part.trim_start_matches(|c: char| c.is_ascii_digit()) {
        rest if rest.len() < part.len() => line + rest,
        _ => line + " !" + part,
    })
}

/// Depth first from the root, which llc prints last; then any node that the root does not reach.
fn operands_first<'a>(nodes: &'a [Node], by_id: &HashMap<u32, &'a Node>) -> Vec<&'a Node> {
    let mut order = Vec::with_capacity(nodes.len());
    let mut seen = HashSet::new();
    let mut pending: Vec<_> = nodes.iter().rev().chain(nodes.last()).map(|node| (node, false)).collect();
    while let Some((node, operands_done)) = pending.pop() {
        if operands_done {
            order.push(node);
        } else if seen.insert(node.id) {
            pending.push((node, true));
            pending.extend(node.inputs().rev().filter_map(|id| by_id.get(&id)).map(|operand| (*operand, false)));
        }
    }
    order
}
