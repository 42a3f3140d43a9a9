//! `emit`, `isel` and `compile`: one stage's output, to look at.

use std::fmt::Write;
use std::io::IsTerminal;

use serde_json::json;

use super::args::{InputArgs, OutputArgs};
use super::terminal::{self, BAD, BOLD, DIM, paint, plain};
use super::{Context, Status};
use crate::backend::llc::Emit;
use crate::diagnostic::Diagnostics;
use crate::error::{Error, Result};
use crate::trace::{Block, Dag, Failure, FailureKind, Phase, Trace};
use crate::workbench::Workbench;
use crate::{tablegen, text};

pub fn emit(context: &Context, input: &InputArgs, output: &OutputArgs) -> Result<Status> {
    let input = input.read()?;
    let ir = context.bench()?.ir(&input, &context.common.target())?;
    deliver(context, "ir", ir.as_bytes(), output)
}

pub fn compile(context: &Context, input: &InputArgs, emit: Emit, output: &OutputArgs) -> Result<Status> {
    let (input, target) = (input.read()?, context.common.target());
    if emit == Emit::Obj && output.output.is_none() && (context.common.json || std::io::stdout().is_terminal()) {
        return Err(Error::Input("an object file is not text; name a file for it with -o FILE".into()));
    }
    let bench = context.bench()?;
    match bench.backend.compile(&bench.ir(&input, &target)?, &target, emit)? {
        Ok(code) => deliver(context, "code", &code, output),
        Err(failure) => {
            terminal::complain(&describe_failure(&bench, &failure));
            context.show(|| json!({ "failure": failure }), String::new).map(|()| Status::Finding)
        }
    }
}

fn deliver(context: &Context, key: &str, bytes: &[u8], output: &OutputArgs) -> Result<Status> {
    match output.output.as_deref().filter(|path| path.as_os_str() != "-") {
        Some(path) => {
            text::write_atomically(path, bytes, 0o666)?;
            context.show(|| json!({ "output": path.to_string_lossy() }), String::new)?;
        }
        None if context.common.json => context.show(|| json!({ key: String::from_utf8_lossy(bytes) }), String::new)?,
        None => terminal::write(bytes)?,
    }
    Ok(Status::Well)
}

pub fn isel(context: &Context, input: &InputArgs, phases: &[Phase], raw: bool) -> Result<Status> {
    let (input, target) = (input.read()?, context.common.target());
    let bench = context.bench()?;
    let (mut trace, log) = bench.backend.select(&bench.ir(&input, &target)?, &target)?;
    if raw {
        context.show(|| json!({ "log": log, "failure": trace.failure }), || plain(&log))?;
    } else {
        keep_phases(&mut trace, phases);
        let data = || json!({ "build": bench.backend.route, "functions": trace.functions, "failure": trace.failure });
        context.show(data, || {
            trace.blocks().map(|(function, block)| dags(&function.name, block)).collect::<Vec<_>>().join("\n")
        })?;
    }
    if let Some(failure) = &trace.failure {
        terminal::complain(&describe_failure(&bench, failure));
    }
    Ok(Status::finding_if(trace.failure.is_some()))
}

/// A phase that llc skipped gets the DAG that it would have been given. If llc failed before any
/// that is wanted, the last that finished stays.
fn keep_phases(trace: &mut Trace, phases: &[Phase]) {
    for block in trace.functions.iter_mut().flat_map(|function| &mut function.blocks).filter(|_| !phases.is_empty()) {
        let wanted =
            phases.iter().filter_map(|phase| Some(Dag { phase: *phase, nodes: block.after(*phase)?.nodes.clone() }));
        let wanted: Vec<_> = wanted.collect();
        block.dags = if wanted.is_empty() { block.dags.pop().into_iter().collect() } else { wanted };
    }
}

fn dags(function: &str, block: &Block) -> String {
    let mut text = String::new();
    for dag in &block.dags {
        _ = writeln!(text, "{}", paint(BOLD, format!("; {function}, block {}: {}", block.title(), dag.phase)));
        for node in &dag.nodes {
            _ = writeln!(text, "  {}", plain(node));
        }
    }
    text
}

pub fn failure_alone(failure: &Failure) -> String {
    format!("{} {}", paint(BAD.bold(), "error:"), plain(failure))
}

/// After `Cannot select`, the lints usually know why.
pub fn describe_failure(bench: &Workbench, failure: &Failure) -> String {
    let mut text = failure_alone(failure);
    if failure.kind == FailureKind::CannotSelect
        && let Ok((_, Diagnostics(lints))) = tablegen::check(&bench.toolchain, &bench.folder, bench.progress)
        && !lints.is_empty()
    {
        _ = write!(text, "\n\n{}\n{}", paint(DIM, "`wisel check` finds:"), Diagnostics(lints).styled());
    }
    text
}
