//! The patched llc on LLVM's own X86 tests, read from the fetched source.
//! `WISEL_UPSTREAM=all` takes every file, which `make upstream` does.

mod support;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use rayon::prelude::*;
use support::{Places, WISEL, places};

const SAMPLE_EVERY: usize = 40;

fn files(places: &Places, in_part: impl Fn(usize, &Path) -> bool) -> Vec<PathBuf> {
    let all = walkdir::WalkDir::new(places.source.join("test/CodeGen/X86")).sort_by_file_name().into_iter().flatten();
    let all = all
        .map(walkdir::DirEntry::into_path)
        .filter(|path| path.extension().is_some_and(|extension| extension == "ll"));
    let wants_all = std::env::var("WISEL_UPSTREAM").as_deref() == Ok("all");
    all.enumerate().filter(|(index, path)| wants_all || in_part(*index, path)).map(|(_, path)| path).collect()
}

/// Runs the patched llc, or the stock one at `stock`, which on one file does not end.
fn llc(stock: Option<&Places>, file: &Path, flags: &[&str]) -> Output {
    let mut command = Command::new("timeout");
    match stock {
        Some(places) => command.arg("120").arg(places.prefix.join("bin/llc")),
        None => command.args(["600", WISEL, "llc"]),
    };
    command.arg(file).args(flags).args(["-o", "-"]).env("LLVM_DISABLE_SYMBOLIZATION", "1").output().unwrap()
}

fn describe(file: &Path, flags: &[&str], output: &Output) -> String {
    let errors = String::from_utf8_lossy(&output.stderr);
    let why = errors.lines().find(|line| {
        ["Assertion", "ERROR", "UNREACHABLE", "Bad machine code", "error:"].iter().any(|mark| line.contains(mark))
    });
    let why = why
        .map_or(output.status.to_string(), |line| line.rsplit("Assertion").next().unwrap().chars().take(140).collect());
    format!("{} {}: {why}", file.file_name().unwrap().display(), flags[0])
}

#[derive(PartialEq)]
enum Outcome {
    Good,
    /// `llc-19` does not compile it either.
    Rejected,
    /// With the feature off, it trips an assertion that `llc-19` lacks, or the machine verifier.
    FailsAnyway(String),
    Bad(String),
}

fn conclude(title: &str, outcomes: &[Outcome]) {
    let count = |wanted: Outcome| outcomes.iter().filter(|outcome| **outcome == wanted).count();
    println!(
        "{title}: {} of {} runs good, {} rejected by llc-19",
        count(Outcome::Good),
        outcomes.len(),
        count(Outcome::Rejected)
    );
    let mut bad = Vec::new();
    for outcome in outcomes {
        match outcome {
            Outcome::FailsAnyway(why) => println!("  fails with the feature off too: {why}"),
            Outcome::Bad(why) => bad.push(why.as_str()),
            _ => {}
        }
    }
    assert!(bad.is_empty(), "\n{}", bad.join("\n"));
    assert!(count(Outcome::Good) * 4 > outcomes.len() * 3);
}

#[test]
fn with_the_feature_off_it_writes_what_stock_llc_does() {
    let places = places();
    // Every other file is for a CPU whose ZMM registers now have super-registers.
    let compare = |(index, file): (usize, &PathBuf)| {
        let flags = if index % 2 == 0 { ["-mcpu=skylake-avx512"] } else { ["-mcpu=generic"] };
        let stock = llc(Some(&places), file, &flags);
        if !stock.status.success() {
            return Outcome::Rejected;
        }
        match llc(None, file, &flags) {
            ours if ours.status.success() && ours.stdout == stock.stdout => Outcome::Good,
            ours if ["Assertion", "UNREACHABLE"]
                .iter()
                .any(|mark| String::from_utf8_lossy(&ours.stderr).contains(mark)) =>
            {
                Outcome::FailsAnyway(describe(file, &flags, &ours))
            }
            ours => Outcome::Bad(describe(file, &flags, &ours)),
        }
    };
    let outcomes: Vec<_> = files(&places, |index, _| index % SAMPLE_EVERY == 0)
        .par_iter()
        .enumerate()
        .with_max_len(1)
        .map(compare)
        .collect();
    conclude("same bytes", &outcomes);
    let asserting = outcomes.iter().filter(|outcome| matches!(outcome, Outcome::FailsAnyway(_))).count();
    assert!(asserting * 50 < outcomes.len(), "{asserting} files trip an assertion");
}

#[test]
fn what_stock_llc_compiles_compiles_with_the_feature_on() {
    let places = places();
    let types =
        ["<64 x i32>", "<32 x i64>", "<64 x float>", "<32 x double>", "<128 x i16>", "<256 x i8>", "<32 x ptr>"];
    let is_wide =
        |_, path: &Path| std::fs::read_to_string(path).is_ok_and(|text| types.iter().any(|ty| text.contains(ty)));
    let files = files(&places, is_wide);
    let runs: Vec<_> =
        files.iter().flat_map(|file| ["-mcpu=skylake-avx512", "-mcpu=knl"].map(|cpu| (file, cpu))).collect();
    let compile = |&(file, cpu): &(&PathBuf, &str)| {
        let flags = [cpu, "-verify-machineinstrs", "-mattr=+vr2048"];
        let wide = llc(None, file, &flags);
        if wide.status.success() {
            return Outcome::Good;
        }
        if !llc(Some(&places), file, &flags[..1]).status.success() {
            return Outcome::Rejected;
        }
        match llc(None, file, &flags[..2]) {
            off if off.status.success() => Outcome::Bad(describe(file, &flags, &wide)),
            off => Outcome::FailsAnyway(describe(file, &flags, &off)),
        }
    };
    conclude("+vr2048", &runs.par_iter().with_max_len(1).map(compile).collect::<Vec<_>>());
}
