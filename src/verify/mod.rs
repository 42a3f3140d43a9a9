//! Runs compiled code against a reference.
//!
//! The property: on every input tried, the tested code leaves its result and all of its memory as
//! the reference does, except in bits that the IR leaves open, and touches no other memory.
//!
//! The method: unpatched LLVM compiles the same IR for baseline x86-64, and that runs on this CPU
//! to give the expected bytes. The tested code then runs on the same inputs at the same addresses.
//! Nothing here knows of the patch: it sees IR, and an object file.

mod compile;
mod doubt;
mod events;
pub mod executor;
mod extensions;
mod harness;
mod image;
mod openness;
mod plan;
mod raw;
pub mod runtime;
mod scalar;
pub mod spec;
mod survey;
mod tape;
mod trial;
mod values;
mod verdict;

use inkwell::context::Context;
use serde::Serialize;

use crate::backend::Backend;
use crate::backend::llc::Target;
use crate::error::{IoContext, Result};
use crate::input::ir;
use crate::input::kernel::Kernel;
use crate::progress::Progress;
use crate::toolchain::Toolchain;
use crate::trace::Failure;
use compile::{Compiler, Obstacle, Program};
use events::{Events, Outcome};
use executor::{Executor, Machine};
use plan::Plan;
use runtime::Runtime;
use spec::Spec;
use tape::Mode;
use trial::Trial;
pub use verdict::Verdict;

#[derive(Clone, Default)]
pub struct Options {
    pub executor: Executor,
    pub seed: u64,
    pub specs: Vec<Spec>,
    /// Whether to make an executable that does the check, and not run the tested code here.
    pub as_runner: bool,
}

#[derive(Default, Serialize)]
pub struct Report {
    /// `None` if nothing could be run.
    pub executor: Option<Executor>,
    /// `emulated by Bochs`, `natively, on ...`.
    pub machine: String,
    pub seed: u64,
    /// Those beyond baseline x86-64 that the code uses.
    pub extensions: Vec<&'static str>,
    pub checked_against_rust: bool,
    pub functions: Vec<FunctionReport>,
    /// Why the code could not be compiled.
    pub failure: Option<Box<Failure>>,
    /// The executable, if one was asked for in place of a run.
    #[serde(skip)]
    pub runner: Option<Vec<u8>>,
}

#[derive(Serialize)]
pub struct FunctionReport {
    pub name: String,
    #[serde(flatten)]
    pub verdict: Verdict,
}

impl Report {
    pub fn found_a_fault(&self) -> bool {
        self.failure.is_some()
            || self.functions.iter().any(|function| matches!(function.verdict, Verdict::Failed { .. }))
    }

    pub fn checked_anything(&self) -> bool {
        self.functions.iter().any(|function| !matches!(function.verdict, Verdict::NotChecked { .. }))
    }
}

pub struct Verifier<'a> {
    pub toolchain: &'a Toolchain,
    pub backend: &'a Backend,
    pub target: &'a Target,
    pub options: &'a Options,
    /// A built-in kernel and its length, to check against plain Rust too.
    pub kernel: Option<(&'static Kernel, u32)>,
    pub progress: Progress<'a>,
}

impl Verifier<'_> {
    pub fn verify(&self, ir: &str) -> Result<Report> {
        let context = Context::create();
        let module = ir::parse(&context, ir, "the input")?;
        ir::set_linux(&module);
        let plan = plan::make(&module, &self.options.specs)?;
        let mut report =
            Report { seed: self.options.seed, checked_against_rust: self.kernel.is_some(), ..Report::default() };
        let mut verdicts: Vec<_> =
            plan.skipped.iter().map(|(index, name, why)| (*index, name, verdict::not_checked(why.clone()))).collect();

        if !plan.functions.is_empty() {
            let modules = harness::build(&context, &module, &plan, self.target.wide)?;
            let runtime = Runtime::get(self.toolchain, self.progress)?;
            let compiler = Compiler { verifier: self, modules: &modules, plan: &plan, runtime: &runtime };
            let (tested, reference) = rayon::join(|| compiler.tested(), || compiler.reference());
            let judged = match (tested?, reference?) {
                (Ok(tested), Ok(reference)) => self.execute(&compiler, &tested, &reference, &mut report)?,
                (Err(Obstacle::Backend(failure)), _) | (_, Err(Obstacle::Backend(failure))) => {
                    return Ok(Report { failure: Some(failure), ..report });
                }
                (Err(Obstacle::Harness(why)), _) | (_, Err(Obstacle::Harness(why))) => {
                    vec![verdict::not_checked(why); plan.functions.len()]
                }
            };
            verdicts.extend(
                plan.functions.iter().zip(judged).map(|(function, verdict)| (function.index, &function.name, verdict)),
            );
        }
        verdicts.sort_by_key(|(index, ..)| *index);
        report.functions =
            verdicts.into_iter().map(|(_, name, verdict)| FunctionReport { name: name.clone(), verdict }).collect();
        Ok(report)
    }

    /// Returns a verdict for each function of the plan.
    fn execute(
        &self,
        compiler: &Compiler,
        tested: &Program,
        reference: &Program,
        report: &mut Report,
    ) -> Result<Vec<Verdict>> {
        let machine = Machine { toolchain: self.toolchain, runtime: compiler.runtime, timeout: self.target.timeout };
        let seed = self.options.seed;
        let mut trials = trial::all(compiler.plan, &reference.images, seed);
        let mut recorded = machine.native(&trial::tape(&trials, Mode::Record, reference, seed).finish())?;
        trials.iter_mut().for_each(|trial| trial.learn(&mut recorded));
        report.extensions = tested.extensions.iter().map(|extension| extension.name).collect();

        if self.options.as_runner {
            // What the runner will say if no trial fails.
            let verdicts = self.judge(&trials, &Events::flawless(trials.len()), tested);
            let mut tape = trial::tape(&trials, Mode::Runner, tested, seed);
            tape.say(&runner_summary(compiler.plan, &verdicts, seed));
            let program = compiler.runtime.file("linux");
            report.runner = Some(tape.append_to(std::fs::read(&program).own_file(&program)?));
            return Ok(verdicts);
        }

        let run = |executor, trials: &[Trial], mode, program: &Program| {
            machine.run(executor, &trial::tape(trials, mode, program, seed).finish(), &program.extensions)
        };
        let (executor, description, mut events) = run(self.options.executor, &trials, Mode::Check, tested)?;
        if executor == Executor::Bochs
            && events.trials.values().any(Outcome::failed)
            && let Ok(control) = compiler.control()?
        {
            let (.., control) = run(executor, &trials, Mode::Survey, &control)?;
            if doubt::leave_out(&mut trials, &events, &tested.images, &control) {
                (.., events) = run(executor, &trials, Mode::Check, tested)?;
            }
        }
        (report.executor, report.machine) = (Some(executor), description);
        Ok(self.judge(&trials, &events, tested))
    }

    fn judge(&self, trials: &[Trial], events: &Events, tested: &Program) -> Vec<Verdict> {
        let mut by_function: Vec<_> = trials.iter().collect();
        by_function.sort_by_key(|trial| (trial.function.index, trial.number));
        let judge = |trials: &[&Trial]| {
            let by_model =
                self.kernel.and_then(|(kernel, length)| verdict::against_model(trials, kernel, length as usize));
            by_model.unwrap_or_else(|| verdict::judge(trials, events, &tested.images))
        };
        by_function.chunk_by(|a, b| a.function.index == b.function.index).map(judge).collect()
    }
}

fn runner_summary(plan: &Plan, verdicts: &[Verdict], seed: u64) -> String {
    let run = plan.functions.iter().zip(verdicts).map(|(function, verdict)| match verdict {
        Verdict::Passed { trials, .. } => {
            format!("{}: passed natively, on {trials} input sets with seed {seed}\n", function.name)
        }
        Verdict::Failed { message: why, .. } | Verdict::NotChecked { reason: why } => {
            format!("{}: not checked: {why}\n", function.name)
        }
    });
    run.chain(plan.skipped.iter().map(|(_, name, why)| format!("{name}: not checked: {why}\n"))).collect()
}
