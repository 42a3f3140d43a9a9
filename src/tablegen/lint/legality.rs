//! Actions and patterns that disagree: the cause of `Cannot select`, and of patterns that never fire.

use std::collections::HashSet;

use super::{INCOMPLETE, Linter};
use crate::diagnostic::Diagnostic;
use crate::tablegen::isa::{Action, Pattern};
use crate::tablegen::pattern::{Kind, Node, WIDE_BITS};

/// The backend's C++ selects these, whatever the folder says.
const RENAMINGS: [&str; 3] = ["ISD::BITCAST", "ISD::CONCAT_VECTORS", "ISD::EXTRACT_SUBVECTOR"];
/// Every load and store that reaches selection passes these.
const PLAIN_ACCESS: [&str; 4] = ["unindexedload", "load", "unindexedstore", "store"];

impl Linter<'_> {
    pub(super) fn legality(&self) -> Vec<Diagnostic> {
        let mut lints = self.homeless_types();
        let mut reported = HashSet::new();
        for action in self.isa.actions.iter().filter(|action| self.isa.legal_type(&action.ty).is_some()) {
            let in_force = self.isa.actions_for(&action.opcode, &action.ty);
            if in_force.iter().any(|other| std::ptr::eq(*other, action)) {
                let lint = self
                    .conflict(action, &in_force)
                    .or_else(|| self.unselectable(action))
                    .or_else(|| self.unlowered(action));
                lints.extend(lint.filter(|_| reported.insert((&action.opcode, &action.ty))));
            }
        }
        // A `defm` has several patterns, which die together.
        let mut places = HashSet::new();
        let dead = self.isa.patterns.iter().filter_map(|pattern| Some((&pattern.location, self.never_fires(pattern)?)));
        lints.extend(dead.filter(|(at, _)| places.insert((&at.file, at.line))).map(|(_, lint)| lint));
        lints
    }

    fn homeless_types(&self) -> Vec<Diagnostic> {
        let Some(held) = self.records.get("VR2048").map(|class| class.list("RegTypes")) else { return Vec::new() };
        let homeless = self.isa.types.iter().filter(|ty| !held.contains(&ty.name.as_str()));
        let lint = homeless.map(|ty| {
            Diagnostic::error(INCOMPLETE, format!("VR2048 cannot hold {}", ty.name))
                .label(self.span(&ty.location, &ty.name), "made legal here")
                .help(format!("its types are {}", held.join(", ")))
        });
        lint.collect()
    }

    fn conflict(&self, action: &Action, in_force: &[&Action]) -> Option<Diagnostic> {
        let rival = |other: &&&Action| {
            action.explicit && other.explicit && other.kind != action.kind && other.predicates == action.predicates
        };
        let other = in_force.iter().find(rival)?;
        Some(
            Diagnostic::error("conflicting-actions", format!("`{}` on {} has two actions", action.operator, action.ty))
                .label(self.span(&other.location, &other.kind), &other.kind)
                .label(self.span(&action.location, &action.kind), &action.kind)
                .help("remove one of them"),
        )
    }

    fn unlowered(&self, action: &Action) -> Option<Diagnostic> {
        (action.kind == "Custom" && self.folder.custom().is_none()).then(|| {
            Diagnostic::warning(
                "no-lowering",
                format!(
                    "`{}` on {} is Custom, but the folder has no C++ file, so it is expanded",
                    action.operator, action.ty
                ),
            )
            .label(self.span(&action.location, "Custom"), "")
            .help("add X86WideCustom.cpp, which defines X86Wide::lowerCustom")
        })
    }

    fn unselectable(&self, action: &Action) -> Option<Diagnostic> {
        if action.kind != "Legal" || RENAMINGS.contains(&action.opcode.as_str()) {
            return None;
        }
        let given: Vec<_> = action.predicates.iter().chain(self.type_predicates(Some(&action.ty))).collect();
        let mut near = Vec::new();
        for pattern in &self.isa.patterns {
            for root in &pattern.alternatives {
                match self.shortfall(pattern, root, action, &given) {
                    Fit::Covers => return None,
                    Fit::Near(focus, why) => near.push((pattern, focus, why)),
                    Fit::Unrelated => {}
                }
            }
        }

        let (operation, ty) = (spoken(&action.operator), &action.ty);
        let mut lint =
            Diagnostic::error("no-pattern", format!("`{operation}` on {ty} is legal, but no pattern selects it"))
                .label(self.span(&action.location, &action.operator), "made legal here; llc will say `Cannot select`");
        for (pattern, focus, why) in near.into_iter().take(2) {
            lint = lint.label(self.span(&pattern.location, focus), format!("{} {why}", pattern.instruction));
        }
        let wanted = match operation {
            "load" => format!("a pattern for `({ty} (load addr:$src))`"),
            "store" => format!("a pattern for `(store ({ty} VR2048:$src), addr:$dst)`"),
            _ => format!("an instruction such as `WideBinOp<\"MNEMONIC\", {ty}, {operation}, \"QUARTER\">`"),
        };
        Some(lint.help(format!("add {wanted}, or remove the action to have the operation split")))
    }

    fn shortfall<'p>(&self, pattern: &Pattern, root: &'p Node, action: &Action, given: &[&String]) -> Fit<'p> {
        let is_operation = |node: &&Node| node.opcode() == Some(&action.opcode);
        let other_wide_type =
            |node: &Node| node.ty.as_ref().is_some_and(|ty| *ty != action.ty && self.isa.legal_type(ty).is_some());
        if !is_operation(&root) {
            // A load under a node that changes its width is a load that was meant to be wide.
            let inner = root
                .children
                .iter()
                .find(is_operation)
                .filter(|load| root.children.len() == 1 && load.bits != root.bits);
            return match inner
                .filter(|_| root.is_wide() && !other_wide_type(root) && root.opcode() != Some("X86ISD::VBROADCAST"))
            {
                Some(inner) => Fit::Near(
                    &root.written,
                    format!("matches `{}` of {} `{}`", root.written, inner.describe(), spoken(&inner.head)),
                ),
                None => Fit::Unrelated,
            };
        }
        let value = root.action_value();
        if other_wide_type(value) || !root.walk().any(Node::is_wide) {
            return Fit::Unrelated;
        }
        let is_operand =
            |child: &&Node| child.children.is_empty() && child.checks.is_empty() && (child.kind != Kind::Literal);
        let unmet = self.unmet(pattern.predicates.iter().map(String::as_str), given);
        if value.ty.as_ref().is_some_and(|ty| *ty != action.ty) {
            Fit::Near(
                &value.written,
                format!("matches `{}` of {}, from `{}`", spoken(&root.head), value.describe(), value.written),
            )
        } else if let Some(child) = root.children.iter().find(|child| !is_operand(child)) {
            Fit::Near(&child.written, format!("matches it only where an operand is `{}`", child.written))
        } else if let Some(check) = root.checks.iter().find(|check| !PLAIN_ACCESS.contains(&check.as_str())) {
            Fit::Near(&root.written, format!("matches it only where `{check}` holds"))
        } else if root.repeats_a_name() {
            Fit::Near(&root.written, "matches it only where the operands are the same".into())
        } else if !unmet.is_empty() {
            Fit::Near("", format!("matches it only with {}", self.flags_of(&unmet)))
        } else {
            Fit::Covers
        }
    }

    fn never_fires(&self, pattern: &Pattern) -> Option<Diagnostic> {
        let first_dead =
            |root| self.renamed(root).or_else(|| Node::walk(root).find_map(|node| self.gone_before_selection(node)));
        let causes: Option<Vec<_>> = pattern.alternatives.iter().map(first_dead).collect();
        let Cause { node, why, action, cure } = causes?.into_iter().next()?;
        Some(
            Diagnostic::warning("never-fires", format!("this pattern for {} can never fire", pattern.instruction))
                .label(self.span(&pattern.location, &node.written), why)
                .label(action.and_then(|action| self.span(&action.location, &action.kind)), "because of this")
                .help(cure),
        )
    }

    fn renamed<'p>(&self, root: &'p Node) -> Option<Cause<'p>> {
        (root.is_wide() && RENAMINGS.contains(&root.opcode()?)).then(|| Cause {
            node: root,
            why: format!("the backend selects a wide `{}` itself, as a change of register name", root.written),
            action: None,
            cure: "remove the pattern".into(),
        })
    }

    fn gone_before_selection<'p>(&'p self, node: &'p Node) -> Option<Cause<'p>> {
        let opcode = node.opcode().filter(|opcode| {
            node.is_wide() && node.kind != Kind::Literal && *opcode != "ISD::UNDEF" && !RENAMINGS.contains(opcode)
        })?;
        let operation = spoken(&node.head);
        let is_narrow_vector =
            |value: &&Node| value.bits != Some(WIDE_BITS) && value.ty.as_ref().is_some_and(|ty| ty.starts_with('v'));
        if let Some(narrow) = std::iter::once(node).chain(&node.children).find(is_narrow_vector) {
            let why = format!("`{operation}` has {} beside its wide values, so it is always split", narrow.describe());
            return Some(Cause { node, why, action: None, cure: "remove the pattern".into() });
        }
        let ty = node.action_value().ty.as_deref()?;
        if self.isa.legal_type(ty).is_none() {
            let cure = format!("make it one with `def : WideType<{ty}>;`");
            return Some(Cause { node, why: format!("{ty} is not a legal type"), action: None, cure });
        }
        let actions = self.isa.actions_for(opcode, ty);
        // Custom lowering may leave a node as it is.
        if actions.iter().any(|action| ["Legal", "Custom"].contains(&action.kind.as_str())) {
            return None;
        }
        let action = actions.first().copied();
        let why = format!(
            "`{operation}` on {ty} is not legal: its action is {}",
            action.map_or("Split", |action| &action.kind)
        );
        let cure = match action {
            Some(_) => "remove that action, or this pattern".into(),
            None => format!("if the pattern is what you meant, add `def : WideAction<{}, {ty}, Legal>;`", node.head),
        };
        Some(Cause { node, why, action, cure })
    }
}

/// How a pattern stands to a legal operation.
enum Fit<'p> {
    Covers,
    /// The word to point at, and how it falls short.
    Near(&'p str, String),
    Unrelated,
}

struct Cause<'p> {
    node: &'p Node,
    why: String,
    action: Option<&'p Action>,
    cure: String,
}

/// `ld` and `st` by the names that patterns and dumps use.
fn spoken(operator: &str) -> &str {
    match operator {
        "ld" => "load",
        "st" => "store",
        other => other,
    }
}
