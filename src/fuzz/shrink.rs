//! Makes a failing program small, with `llvm-reduce`.

use std::ffi::OsString;
use std::time::Duration;

use crate::error::Result;
use crate::process;
use crate::toolchain::{Toolchain, cache, llvm};
use crate::verify::{FunctionReport, Report, Verdict};

/// The passes that help a small generated function. Each attempt costs a compile and a run.
const PASSES: &str =
    "--delta-passes=functions,basic-blocks,instructions,simplify-cfg,operands-skip,arguments,global-variables";
/// After this long, what it has reached has to do.
const PATIENCE: Duration = Duration::from_secs(180);

/// What a smaller program has to keep in order to count as the same failure.
pub fn symptom(report: &Report) -> Option<String> {
    let is_wrong = |function: &FunctionReport| matches!(function.verdict, Verdict::Failed { in_reference: false, .. });
    let Some(failure) = &report.failure else {
        return report.functions.iter().any(is_wrong).then(|| "wrong-result".into());
    };
    let node = failure.position.node.as_ref().map_or("", |node| &node.opcode);
    Some(format!("{:?}:{:?}:{node}", failure.kind, failure.position.phase))
}

/// `test` is a command that succeeds if the file added to its arguments still fails.
pub fn shrink(toolchain: &Toolchain, ir: &str, test: &[OsString]) -> Result<String> {
    let scratch = toolchain.cache.scratch()?;
    let (original, smaller) = (scratch.path().join("original.ll"), scratch.path().join("smaller.ll"));
    cache::write(&original, ir)?;
    cache::write(&smaller, ir)?;

    let mut reduce = toolchain.llvm.command(llvm::REDUCE)?;
    for (index, word) in test.iter().enumerate() {
        let mut option = OsString::from(if index == 0 { "--test=" } else { "--test-arg=" });
        option.push(word);
        reduce.arg(option);
    }
    reduce.args([PASSES, "--max-pass-iterations=2", "-o"]).arg(&smaller).arg(&original).env("TMPDIR", scratch.path());
    process::run(&mut reduce, b"", PATIENCE)?;
    let text = cache::read(&smaller)?;
    Ok(text
        .lines()
        .filter(|line| !line.starts_with("; ModuleID") && !line.starts_with("source_filename"))
        .flat_map(|line| [line, "\n"])
        .collect())
}
