//! `verify`, and the words for its verdicts.

use std::fmt::Write;
use std::path::Path;

use serde_json::json;

use super::args::Checked;
use super::inspect::describe_failure;
use super::terminal::{BAD, BOLD, DIM, DOUBTFUL, GOOD, paint, plain};
use super::{Context, Status};
use crate::error::Result;
use crate::text::{self, count};
use crate::verify::{Options, Report, Verdict};
use crate::workbench::Workbench;

pub fn verify(context: &Context, checked: &Checked, runner: Option<&Path>) -> Result<Status> {
    let (input, target) = (checked.input.read()?, context.common.target());
    let bench = context.bench()?;
    let options = Options { as_runner: runner.is_some(), ..checked.options() };
    let report = bench.verify(&input, &bench.ir(&input, &target)?, &target, &options)?;
    // So that a script cannot take "not checked" for "passed".
    let status = if report.found_a_fault() {
        Status::Finding
    } else if report.checked_anything() {
        Status::Well
    } else {
        Status::Unusable
    };

    match runner.zip(report.runner.as_deref()).filter(|_| status == Status::Well) {
        Some((path, executable)) => {
            text::write_atomically(path, executable, 0o777)?;
            let data =
                || json!({ "runner": path.to_string_lossy(), "seed": report.seed, "extensions": report.extensions });
            context.show(data, || describe_runner(path, &report))?;
        }
        None => context.show(|| json!(report), || describe(&bench, &report))?,
    }
    Ok(status)
}

fn describe_runner(path: &Path, report: &Report) -> String {
    let needs =
        if report.extensions.is_empty() { String::new() } else { format!(" with {}", report.extensions.join(", ")) };
    let mut text =
        plain(format!("wrote {}; nothing is checked until it is run, on x86-64 Linux{needs}\n", path.display()));
    for function in &report.functions {
        if let Verdict::NotChecked { reason } = &function.verdict {
            _ = writeln!(text, "  {}", plain(format!("{} is left out: {reason}", function.name)));
        }
    }
    text
}

pub fn describe(bench: &Workbench, report: &Report) -> String {
    if let Some(failure) = &report.failure {
        return describe_failure(bench, failure) + "\n";
    }
    let mut text = match report.executor {
        Some(_) => format!("{} {}, seed {}\n", paint(BOLD, "Execution:"), plain(&report.machine), report.seed),
        None => format!("{} nothing could be run\n", paint(BOLD, "Execution:")),
    };
    for function in &report.functions {
        _ = write!(text, "  {}: ", plain(&function.name));
        match &function.verdict {
            Verdict::Passed { trials, caveats } => {
                let rust = if report.checked_against_rust { " and plain Rust" } else { "" };
                _ = writeln!(
                    text,
                    "{}, the same as unpatched LLVM{rust} on {}",
                    paint(GOOD.bold(), "passed"),
                    count(*trials, "input set")
                );
                text.extend(caveats.iter().map(|caveat| format!("    {}\n", paint(DIM, caveat))));
            }
            Verdict::NotChecked { reason } => {
                _ = writeln!(text, "{}: {}", paint(DOUBTFUL.bold(), "not checked"), plain(reason))
            }
            Verdict::Failed { message, inputs, lanes, .. } => {
                _ = writeln!(text, "{}: {}", paint(BAD.bold(), "FAILED"), plain(message));
                for wrong in lanes {
                    _ = writeln!(
                        text,
                        "    {}",
                        plain(format!(
                            "{}[{}] is {}, expected {}",
                            wrong.array, wrong.lane, wrong.actual, wrong.expected
                        ))
                    );
                    _ = writeln!(text, "      {}", paint(DIM, format!("inputs: {}", wrong.inputs.join(", "))));
                }
                _ = writeln!(text, "    on {inputs}; repeat with --seed {}", report.seed);
            }
        }
    }
    text
}
