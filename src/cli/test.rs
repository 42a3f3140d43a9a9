//! `test`: runs a folder's cases, in parallel.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;
use serde_json::json;

use super::terminal::{self, BAD, DOUBTFUL, GOOD, paint, plain};
use super::{Context, Status, verdicts};
use crate::error::{Error, Result};
use crate::progress::Event;
use crate::snapshot::diff::Difference;
use crate::snapshot::suite::{self, CaseResult, Outcome, Runner};
use crate::verify::Options;
use crate::workbench::Workbench;

pub fn test(
    context: &Context,
    dir: Option<&Path>,
    bless: bool,
    filter: Option<&str>,
    options: &Options,
) -> Result<Status> {
    let dir = dir.unwrap_or(Path::new(if Path::new("cases").is_dir() { "cases" } else { "." }));
    let (mut cases, orphans) = suite::find(dir)?;
    cases.retain(|case| filter.is_none_or(|filter| case.to_string_lossy().contains(filter)));
    if cases.is_empty() {
        return Err(Error::Input(format!(
            "no case in {} has `{}` in its path",
            dir.display(),
            filter.unwrap_or_default()
        )));
    }

    let bench = context.bench()?;
    let runner = Runner { bench: &bench, target: &context.common.target(), options, bless };
    let finished = AtomicU64::new(0);
    let run = |case: &PathBuf| {
        let result = runner.run(case);
        let done = finished.fetch_add(1, Ordering::Relaxed) + 1;
        (context.progress)(Event::Step { done, total: cases.len() as u64, step: &case.to_string_lossy() });
        result
    };
    let results: Vec<_> = cases.par_iter().with_max_len(1).map(run).collect::<Result<_>>()?;
    show_results(context, &bench, &results, &orphans)
}

pub fn show_results(
    context: &Context,
    bench: &Workbench,
    results: &[CaseResult],
    orphans: &[PathBuf],
) -> Result<Status> {
    let failed = results.iter().filter(|result| !result.outcome.is_good()).count();
    let orphans: Vec<_> = orphans.iter().map(|path| path.to_string_lossy()).collect();
    let text = || {
        let mut text: String = results.iter().map(|result| describe(bench, result)).collect();
        text.extend(
            orphans
                .iter()
                .map(|path| format!("{} {}: its case is gone; remove it\n", paint(DOUBTFUL, "orphan "), plain(path))),
        );
        if results.iter().any(|result| matches!(result.outcome, Outcome::Missing | Outcome::Differs(_))) {
            text +=
                "\nAccept the .snap.new files with `wisel test --bless`, or one by one with `cargo insta review`.\n";
        }
        text + &format!("{} passed, {failed} failed\n", results.len() - failed)
    };
    context.show(|| json!({ "cases": results, "orphans": orphans, "failed": failed }), text)?;
    Ok(Status::finding_if(failed > 0))
}

fn describe(bench: &Workbench, result: &CaseResult) -> String {
    let (mark, details) = match &result.outcome {
        Outcome::Passed => (paint(GOOD, "ok     "), String::new()),
        Outcome::Blessed => (paint(GOOD, "blessed"), String::new()),
        Outcome::Missing => (paint(BAD, "missing"), "  it has no snapshot yet\n".into()),
        Outcome::Differs(difference) => (paint(BAD, "differs"), describe_difference(difference)),
        Outcome::Failed { message } => (paint(BAD, "failed "), format!("  {}\n", plain(message))),
        Outcome::WrongResult { target, report } => {
            (paint(BAD, "wrong  "), format!("  for {}\n{}", plain(target), verdicts::describe(bench, report)))
        }
    };
    let mut text = format!("{mark} {}\n{details}", plain(result.case.display()));
    for note in &result.not_checked {
        _ = writeln!(text, "  {} {}", paint(DOUBTFUL, "not checked:"), plain(note));
    }
    text
}

pub fn describe_difference(difference: &Difference) -> String {
    let Difference { first_change, summary, diff } = difference;
    format!("  first changed in {}\n  {}\n{}", plain(first_change), plain(summary), terminal::diff(diff))
}
