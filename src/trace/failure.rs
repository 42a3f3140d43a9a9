//! Why llc stopped, and where.

use std::fmt;

use serde::Serialize;

use super::{Node, Phase};
use crate::process::{End, OUTPUT_LIMIT};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum FailureKind {
    CannotSelect,
    /// llc reported an error and stopped.
    Error,
    /// An assertion failed, or llc died of a signal.
    Crash,
    /// llc ran out of time, or of room for its log.
    Timeout,
}

#[derive(Debug, Clone, Serialize)]
pub struct Failure {
    pub kind: FailureKind,
    /// llc's own words, if it had any.
    pub message: String,
    #[serde(flatten)]
    pub position: Position,
    /// The pass that was running, if llc said.
    pub pass: Option<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Position {
    pub function: Option<String>,
    pub block: Option<String>,
    /// The phase that did not finish. `None` outside instruction selection.
    pub phase: Option<Phase>,
    /// The node that it was working on.
    pub node: Option<Node>,
}

pub(super) fn diagnose(log: &str, end: End, mut position: Position) -> Failure {
    // What llc says as it dies is near the end, above a stack trace.
    let ending: Vec<_> = log.lines().rev().take(20_000).collect();
    let find = |marker: &str| ending.iter().find_map(|line| Some(line.split_once(marker)?.1));

    let pass = find("Running pass '").and_then(|rest| rest.split_once("' on ")).map(|(pass, subject)| {
        if let Some(function) = subject.strip_prefix("function '@") {
            position.function = Some(function.trim_end_matches('\'').trim_matches('"').to_owned());
        }
        pass.to_owned()
    });
    match &pass {
        // Between one block's selection and the next's first dump, llc is building a DAG.
        Some(pass) if pass.contains("DAG->DAG") => {
            position.phase = position.phase.or(Some(Phase::Initial)).filter(|_| log.contains("=== "))
        }
        Some(_) => position = Position { function: position.function, block: None, phase: None, node: None },
        None => {}
    }

    let (kind, message) = if end == End::TimedOut {
        (FailureKind::Timeout, "llc did not finish in time; it may be in a loop, or need a longer --timeout".to_owned())
    } else if end == End::TooMuchOutput {
        (FailureKind::Timeout, format!("llc wrote more than {} MB; it may be in a loop", OUTPUT_LIMIT >> 20))
    } else if let Some(what) = find("LLVM ERROR: Cannot select: ") {
        position.node = Node::parse(what).or(position.node);
        (
            FailureKind::CannotSelect,
            format!("Cannot select: {}", Node::parse(what).map_or(what.to_owned(), |node| node.to_string())),
        )
    } else if let Some(what) = find("*** Bad machine code: ") {
        let instruction = find("- instruction: ").map(|text| format!(", in {}", text.trim())).unwrap_or_default();
        (FailureKind::Error, format!("bad machine code: {}{instruction}", what.trim_end_matches(" ***")))
    } else if let Some(what) = find("LLVM ERROR: ") {
        (FailureKind::Error, what.to_owned())
    } else if let Some(what) = find("Assertion `") {
        (FailureKind::Crash, format!("assertion failed: {}", what.trim_end_matches("' failed.")))
    } else if let Some(index) = ending.iter().position(|line| line.starts_with("UNREACHABLE executed")) {
        (FailureKind::Crash, format!("unreachable code: {}", ending.get(index + 1).unwrap_or(&"")))
    } else if let End::Signal(signal) = end {
        (FailureKind::Crash, format!("llc died of signal {signal}"))
    } else {
        (FailureKind::Error, find("error: ").unwrap_or("llc failed without a message").to_owned())
    };
    Failure { kind, message, position, pass }
}

impl Failure {
    /// `instruction selection failed in function sum, block entry`.
    pub fn headline(&self) -> String {
        let Position { function, block, phase, .. } = &self.position;
        let what = match (phase, &self.pass) {
            (Some(phase), _) => phase.activity().to_owned(),
            (None, Some(pass)) => format!("the pass '{pass}'"),
            (None, None) => "llc".to_owned(),
        };
        let verb = match self.kind {
            FailureKind::CannotSelect | FailureKind::Error => "failed",
            FailureKind::Crash => "crashed",
            FailureKind::Timeout => "timed out",
        };
        let function = function.as_ref().map(|name| format!(" in function {name}")).unwrap_or_default();
        let block = block.as_ref().map(|name| format!(", block {name}")).unwrap_or_default();
        format!("{what} {verb}{function}{block}")
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}\n  {}", self.headline(), self.message)?;
        match (self.kind, &self.position.node) {
            (FailureKind::CannotSelect, _) => {
                write!(f, "\n  Legalization finished and kept this node, but no pattern matches it.")
            }
            (_, Some(node)) => write!(f, "\n  while on {node}"),
            _ => Ok(()),
        }
    }
}
