//! `fuzz`.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fmt::Write;
use std::path::Path;

use serde_json::json;

use super::args::{Checked, FuzzArgs};
use super::terminal::{BAD, DOUBTFUL, paint, plain};
use super::{Context, Status};
use crate::error::{IoContext, Result};
use crate::fuzz::{Finding, Fuzzer, shrink};
use crate::progress::Event;
use crate::text::{self, count};
use crate::workbench::Workbench;

const SAVED: usize = 20;

pub fn fuzz(context: &Context, args: &FuzzArgs) -> Result<Status> {
    let (bench, options) = (context.bench()?, args.execution.options());
    let fuzzer = Fuzzer { bench: &bench, target: &context.common.target(), options: &options };
    let mut campaign = fuzzer.run(args.first.into()..u64::from(args.first) + u64::from(args.count))?;

    // Of each symptom, the shortest program is the one worth shrinking.
    campaign.findings.sort_by_key(|finding| (finding.in_stock, finding.ir.len()));
    let mut symptoms = HashSet::new();
    let mut files = Vec::new();
    for finding in campaign.findings.iter().take(SAVED) {
        let shrinks = !args.no_shrink && !finding.in_stock && symptoms.insert(&finding.symptom);
        files.push(save(context, &bench, finding, options.seed, shrinks, &args.output)?);
    }

    let ours = campaign.findings.iter().filter(|finding| !finding.in_stock).count();
    let text = || {
        let mut text = String::new();
        for (finding, file) in campaign.findings.iter().zip(&files) {
            let mark = if finding.in_stock { paint(DOUBTFUL, "fails in stock LLVM too") } else { paint(BAD, "FAILED") };
            _ = writeln!(
                text,
                "program {}, for {}: {mark}\n  {}\n  {}",
                finding.program,
                finding.target.title(),
                plain(&finding.message),
                plain(file)
            );
        }
        let (programs, stock) = (count(args.count as usize, "program"), campaign.findings.len() - ours);
        let machine = Some(&campaign.machine).filter(|machine| !machine.is_empty()).map_or("none run", String::as_str);
        _ = writeln!(text, "{programs} with seed {}, {machine}", options.seed);
        text + &format!(
            "{} passed, {ours} failed, {stock} failed in stock LLVM too, {} could not be judged\n",
            campaign.passed, campaign.not_judged
        )
    };
    context.show(
        || json!({ "seed": options.seed, "programs": args.count, "failed": ours, "result": campaign, "files": files }),
        text,
    )?;
    Ok(Status::finding_if(ours > 0))
}

/// Writes a finding as a case for `wisel test`, and returns the file's name.
fn save(
    context: &Context,
    bench: &Workbench,
    finding: &Finding,
    seed: u64,
    shrinks: bool,
    folder: &Path,
) -> Result<String> {
    let target = &finding.target;
    let mut flags = format!("--cpu={} -O{} --seed={seed}", target.cpu(), target.opt_level);
    flags.extend(target.mattr.iter().map(|feature| format!(" --mattr={feature}")));
    let ir = if shrinks {
        (context.progress)(Event::Note(&format!("shrinking program {}", finding.program)));
        let wisel = std::env::current_exe().own_file(Path::new("wisel"))?;
        let mut test: Vec<OsString> =
            vec![wisel.into(), "still-fails".into(), format!("--symptom={}", finding.symptom).into()];
        test.extend(flags.split(' ').map(OsString::from).chain(context.common.backend_arguments()));
        shrink::shrink(&bench.toolchain, &finding.ir, &test)?
    } else {
        finding.ir.clone()
    };
    let path = folder.join(format!("seed{seed}-program{}.ll", finding.program));
    std::fs::create_dir_all(folder).user_file("make", folder)?;
    let header =
        format!("; Repeat with: wisel verify {flags} FILE\n; wisel: cpu={} opt={}\n\n", target.cpu(), target.opt_level);
    text::write_atomically(&path, (header + &ir).as_bytes(), 0o666)?;
    Ok(path.display().to_string())
}

/// What `llvm-reduce` asks of each smaller program. Success means that it still fails.
pub fn still_fails(context: &Context, checked: &Checked, symptom: &str) -> Result<Status> {
    let (input, target, bench) = (checked.input.read()?, context.common.target(), context.bench()?);
    let report = bench.verify(&input, &bench.ir(&input, &target)?, &target, &checked.options())?;
    Ok(Status::finding_if(shrink::symptom(&report).as_deref() != Some(symptom)))
}
