//! One line of a DAG dump: `t7: v64i32,ch = load<(load (s2048) from @b)> t0, t3, undef:i64`.

use std::fmt;

use serde::Serialize;

const FLAGS: [&str; 13] = [
    "nuw",
    "nsw",
    "exact",
    "disjoint",
    "nneg",
    "nnan",
    "ninf",
    "nsz",
    "arcp",
    "contract",
    "afn",
    "reassoc",
    "nofpexcept",
];

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Node {
    /// The 7 of `t7`. A node keeps it from phase to phase.
    pub id: u32,
    pub types: Vec<String>,
    pub opcode: String,
    /// What llc prints between the opcode and the operands, less any addresses.
    pub details: String,
    pub operands: Vec<Operand>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum Operand {
    Result {
        node: u32,
        result: u32,
    },
    /// A node without operands, which llc prints in place: `Constant:i64<256>`.
    Inline {
        leaf: String,
    },
}

impl Node {
    pub fn parse(line: &str) -> Option<Self> {
        let (id, rest) = line.trim().strip_prefix('t')?.split_once(": ")?;
        let id = id.parse().ok()?;
        let (types, rest) = rest.split_once(" = ")?;
        let rest = without_addresses(rest);
        let (opcode, rest) = rest.split_at(rest.find([' ', '<', ',']).unwrap_or(rest.len()));

        let mut details = 0;
        while let Some(flag) = rest[details..]
            .strip_prefix(' ')
            .and_then(|words| words.split([' ', '<', ',']).next())
            .filter(|word| FLAGS.contains(word))
        {
            details += 1 + flag.len();
        }
        details += top_level(&rest[details..], " ").unwrap_or(rest.len() - details);

        let mut pieces = split(rest[details..].trim_start());
        // A source position may follow.
        if pieces.last().is_some_and(|last| is_position(last)) {
            pieces.pop();
        }
        let operands: Option<Vec<_>> = pieces.iter().map(|piece| Operand::parse(piece)).collect();
        let mut details = rest[..details].trim_end_matches(',').to_owned();
        if operands.is_none() {
            // A leaf on a line of its own: `Register %0`.
            details = format!("{details} {}", pieces.join(", "));
        }
        Some(Self {
            id,
            types: types.split(',').map(str::to_owned).collect(),
            opcode: opcode.to_owned(),
            details,
            operands: operands.unwrap_or_default(),
        })
    }

    /// The nodes that it uses.
    pub fn inputs(&self) -> impl DoubleEndedIterator<Item = u32> {
        self.operands.iter().filter_map(|operand| match operand {
            Operand::Result { node, .. } => Some(*node),
            Operand::Inline { .. } => None,
        })
    }

    /// The line, with each node called what `name` says.
    pub fn render(&self, name: impl Fn(u32) -> String) -> String {
        let operands = self.operands.iter().map(|operand| match operand {
            Operand::Result { node, result: 0 } => name(*node),
            Operand::Result { node, result } => format!("{}:{result}", name(*node)),
            Operand::Inline { leaf } => leaf.clone(),
        });
        let operands = operands.collect::<Vec<_>>().join(", ");
        format!("{}: {} = {}{} {operands}", name(self.id), self.types.join(","), self.opcode, self.details)
            .trim_end()
            .to_owned()
    }
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.render(|id| format!("t{id}")))
    }
}

impl Operand {
    fn parse(text: &str) -> Option<Self> {
        let (head, tail) = text.split_once(':').unwrap_or((text, "0"));
        if let Some(Ok(node)) = head.strip_prefix('t').map(str::parse) {
            return Some(Self::Result { node, result: tail.parse().ok()? });
        }
        let is_leaf =
            text.starts_with(char::is_alphabetic) && tail.starts_with(|c: char| c == ':' || c.is_alphabetic());
        is_leaf.then(|| Self::Inline { leaf: text.to_owned() })
    }

    pub fn inline_opcode(&self) -> Option<&str> {
        match self {
            Self::Inline { leaf } => leaf.split(':').next(),
            Self::Result { .. } => None,
        }
    }
}

/// `file.c:3:14`, perhaps followed by where that was inlined.
fn is_position(piece: &str) -> bool {
    let place = piece.split(" @[").next().unwrap_or(piece);
    let numbered = place.rsplit_once(':').is_some_and(|(_, number)| number.parse::<u32>().is_ok());
    numbered && !matches!(Operand::parse(piece), Some(Operand::Result { .. }))
}

/// Where `separator` first stands outside brackets and quotes.
fn top_level(text: &str, separator: &str) -> Option<usize> {
    let (mut depth, mut quoted) = (0usize, false);
    for (index, byte) in text.bytes().enumerate() {
        match byte {
            b'"' => quoted = !quoted,
            _ if quoted => {}
            b'<' | b'(' | b'[' => depth += 1,
            b'>' | b')' | b']' => depth = depth.saturating_sub(1),
            _ if depth == 0 && text.as_bytes()[index..].starts_with(separator.as_bytes()) => return Some(index),
            _ => {}
        }
    }
    None
}

fn split(mut text: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    while !text.is_empty() {
        let end = top_level(text, ", ").unwrap_or(text.len());
        pieces.push(&text[..end]);
        text = text.get(end + 2..).unwrap_or_default();
    }
    pieces
}

/// Drops the pointers in `BasicBlock:ch<exit 0x55d0c0>` and `<0x55d0c0>`, which differ on every
/// run. A floating-point constant has sixteen digits, and stays.
fn without_addresses(mut text: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    while let Some((before, after)) = text.split_once("0x") {
        let digits = after.bytes().take_while(u8::is_ascii_hexdigit).count();
        if (6..=12).contains(&digits) && after[digits..].starts_with('>') && before.ends_with(['<', ' ']) {
            kept.push_str(before.trim_end());
            text = &after[digits..];
        } else {
            kept.extend([before, "0x"]);
            text = after;
        }
    }
    kept + text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_survive_a_round_trip() {
        for (line, operands) in [
            ("t0: ch,glue = EntryToken", 0),
            ("t3: v64i32 = add nuw nsw t1, t2:1", 2),
            (
                r#"t7: v64i32,ch = load<(load (s2048) from @"a, b>", align 16)> t0, GlobalAddress:i64<ptr @b> + 4 [TF=5], undef:i64"#,
                3,
            ),
            ("t9: v64f32,ch = VADDPS_256B_RM nofpexcept<Mem:(load (s2048) from %ir.p)> MOV32r0:i32,i32, t0", 2),
            ("t1: i64 = GlobalAddress<ptr @b> 0", 0),
            ("t2: i64 = Register %0", 0),
            ("t4: i64 = TargetConstantPool<double 0x3FF199999999999A> 0", 0),
        ] {
            let node = Node::parse(line).unwrap();
            assert_eq!((node.to_string().as_str(), node.operands.len()), (line, operands));
        }
    }

    #[test]
    fn addresses_and_source_positions_are_dropped() {
        let node =
            Node::parse("  t5: ch = br t4, BasicBlock:ch<exit 0x55d0c0a8>, /home/a.c:3:14 @[ b.c:1:2 ]").unwrap();
        assert_eq!(node.to_string(), "t5: ch = br t4, BasicBlock:ch<exit>");
    }
}
