//! Compiles and verifies seeded random programs, in batches.

mod operations;
mod program;
pub mod shrink;

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use rayon::prelude::*;
use serde::Serialize;

use crate::backend::llc::Target;
use crate::error::Result;
use crate::progress::Event;
use crate::verify::{Options, Report, Verdict};
use crate::workbench::Workbench;

/// Enough to spread the cost of starting llc and Bochs.
const BATCH: u64 = 25;
/// The programs are small, so a loop in llc need not be given the whole of `--timeout`.
const TIME_PER_BATCH: Duration = Duration::from_secs(20);
const TIME_PER_PROGRAM: Duration = Duration::from_millis(300);
/// Where the user names no CPU, batches take these in turn, each with its `-O`.
const TARGETS: [(&str, u8); 5] =
    [("skylake-avx512", 2), ("knl", 2), ("skylake-avx512", 2), ("knl", 2), ("skylake-avx512", 0)];

#[derive(Default, Serialize)]
pub struct Campaign {
    pub passed: u64,
    /// The IR left all their results open, or unpatched LLVM could not compile the reference.
    pub not_judged: u64,
    pub findings: Vec<Finding>,
    /// `emulated by Bochs`, `natively, on ...`.
    pub machine: String,
}

#[derive(Serialize)]
pub struct Finding {
    pub program: u64,
    pub message: String,
    /// Whether it fails with `--no-wide` too, which puts the fault in stock LLVM.
    pub in_stock: bool,
    #[serde(skip)]
    pub target: Target,
    #[serde(skip)]
    pub symptom: String,
    #[serde(skip)]
    pub ir: String,
}

pub struct Fuzzer<'a> {
    pub bench: &'a Workbench<'a>,
    pub target: &'a Target,
    pub options: &'a Options,
}

impl Campaign {
    fn merge(mut self, other: Self) -> Self {
        self.findings.extend(other.findings);
        let machine = self.machine.max(other.machine);
        Self {
            passed: self.passed + other.passed,
            not_judged: self.not_judged + other.not_judged,
            findings: self.findings,
            machine,
        }
    }
}

impl Fuzzer<'_> {
    pub fn run(&self, programs: Range<u64>) -> Result<Campaign> {
        let (done, total) = (AtomicU64::new(0), programs.end - programs.start);
        let batch = |number: u64| {
            let numbers = (number * BATCH).max(programs.start)..((number + 1) * BATCH).min(programs.end);
            let (cpu, level) = TARGETS[number as usize % TARGETS.len()];
            let target = match self.target.cpu {
                Some(_) => self.target.clone(),
                None => {
                    Target { cpu: Some(cpu.into()), opt_level: level.min(self.target.opt_level), ..self.target.clone() }
                }
            };
            let size = numbers.end - numbers.start;
            let campaign = self.check(numbers, &target);
            (self.bench.progress)(Event::Step {
                done: done.fetch_add(size, Ordering::Relaxed) + size,
                total,
                step: "programs",
            });
            campaign
        };
        let batches: Vec<_> = (programs.start / BATCH..programs.end.div_ceil(BATCH)).collect();
        batches.into_par_iter().with_max_len(1).map(batch).try_reduce(Campaign::default, |a, b| Ok(a.merge(b)))
    }

    fn source(&self, numbers: Range<u64>) -> String {
        numbers.map(|number| program::generate(self.options.seed, number)).collect()
    }

    /// One program that does not compile stops its whole batch, which is then split around it.
    fn check(&self, numbers: Range<u64>, target: &Target) -> Result<Campaign> {
        let size = numbers.end - numbers.start;
        let target =
            &Target { timeout: target.timeout.min(TIME_PER_BATCH + TIME_PER_PROGRAM * size as u32), ..target.clone() };
        let report = self.bench.verify_ir(&self.source(numbers.clone()), target, self.options)?;
        if report.executor.is_none() && size > 1 {
            let blamed = report.failure.and_then(|failure| failure.position.function).unwrap_or_default();
            let culprit =
                numbers.clone().find(|number| program::owns(*number, &blamed)).unwrap_or(numbers.start + size / 2);
            let mut parts = [numbers.start..culprit, culprit..culprit + 1, culprit + 1..numbers.end]
                .into_iter()
                .filter(|part| !part.is_empty());
            return parts.try_fold(Campaign::default(), |all, part| Ok(all.merge(self.check(part, target)?)));
        }

        let mut campaign = Campaign { machine: report.machine.clone(), ..Campaign::default() };
        for number in numbers {
            let own = || report.functions.iter().filter(|function| program::owns(number, &function.name));
            let wrong = own().find_map(|function| {
                if let Verdict::Failed { message, .. } = &function.verdict { Some(message.clone()) } else { None }
            });
            match report
                .failure
                .as_ref()
                .map(|failure| format!("{}: {}", failure.headline(), failure.message))
                .or(wrong)
            {
                Some(message) => campaign.findings.push(self.finding(number, message, &report, target)?),
                None if own().all(|function| matches!(function.verdict, Verdict::Passed { .. })) => {
                    campaign.passed += 1
                }
                None => campaign.not_judged += 1,
            }
        }
        Ok(campaign)
    }

    fn finding(&self, program: u64, message: String, report: &Report, target: &Target) -> Result<Finding> {
        let ir = self.source(program..program + 1);
        let stock = Target { wide: false, ..target.clone() };
        let in_stock = self.bench.verify_ir(&ir, &stock, self.options)?.found_a_fault();
        Ok(Finding {
            program,
            message,
            in_stock,
            target: target.clone(),
            symptom: shrink::symptom(report).unwrap_or_default(),
            ir,
        })
    }
}
