//! Runs compiled code against a reference.
//!
//! The property: on every input tried, the tested code leaves its result and all of its memory as
//! the reference does, except in bits that the IR leaves open, and touches no other memory.
//!
//! The method: unpatched LLVM compiles the same IR for baseline x86-64, and that runs on this CPU
//! to give the expected bytes. The tested code then runs on the same inputs at the same addresses.
//! Nothing here knows of the patch: it sees IR, and an object file.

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
use crate::backend::llc::{Emit, Target};
use crate::error::{Error, IoContext, Result};
use crate::input::ir;
use crate::input::kernel::Kernel;
use crate::process;
use crate::progress::Progress;
use crate::toolchain::{Toolchain, llvm};
use crate::trace::{self, Failure};
use executor::{Executor, Machine};
use image::Image;
use plan::Plan;
use runtime::Runtime;
use spec::Spec;
use tape::{Mode, Tape};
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

/// Both sides, linked.
struct Programs {
    tested: [Image; 2],
    reference: [Image; 2],
    extensions: Vec<extensions::Extension>,
}

enum Obstacle {
    /// The patched llc failed: a finding.
    Backend(Box<Failure>),
    /// Something else did, so there is nothing to compare.
    Harness(String),
}

impl Verifier<'_> {
    pub fn verify(&self, ir: &str) -> Result<Report> {
        let context = Context::create();
        let module = ir::parse(&context, ir, "the input")?;
        ir::set_linux(&module);
        let plan = plan::make(&module, &self.options.specs)?;
        let mut report = Report { seed: self.options.seed, ..Report::default() };
        let mut verdicts: Vec<_> =
            plan.skipped.iter().map(|(index, name, why)| (*index, name, verdict::not_checked(why.clone()))).collect();

        if !plan.functions.is_empty() {
            let modules = harness::build(&context, &module, &plan, self.target.wide)?;
            let runtime = Runtime::get(self.toolchain, self.progress)?;
            let judged = match self.compile(&modules, &plan, &runtime)? {
                Ok(programs) => self.execute(&plan, &programs, &runtime, &mut report)?,
                Err(Obstacle::Harness(why)) => vec![verdict::not_checked(why); plan.functions.len()],
                Err(Obstacle::Backend(failure)) => return Ok(Report { failure: Some(failure), ..report }),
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

    fn compile(
        &self,
        modules: &harness::Modules,
        plan: &Plan,
        runtime: &Runtime,
    ) -> Result<Result<Programs, Obstacle>> {
        let link = |objects: &[&[u8]]| {
            let linked = image::link(self.toolchain, runtime, plan, objects)?;
            Ok::<_, Error>(linked.map_err(|why| Obstacle::Harness(format!("it cannot be linked: {why}"))))
        };
        let tested = || -> Result<Result<_, Obstacle>> {
            let code = self.backend.compile(&modules.tested, self.target, Emit::Obj)?.map_err(Obstacle::Backend);
            let features = self.target.features().replace("-vr2048", "").replace("+vr2048", "+avx512f,+evex512");
            let callers = self.stock_llc(
                &modules.callers,
                &[&format!("-mcpu={}", self.target.cpu()), &format!("-mattr={features}")],
            )?;
            let objects = match code.and_then(|code| Ok([code, callers?])) {
                Ok(objects) => objects,
                Err(obstacle) => return Ok(Err(obstacle)),
            };
            let objects = objects.each_ref().map(Vec::as_slice);
            Ok(link(&objects)?.map(|images| (images, extensions::used_by(&objects))))
        };
        let reference = || {
            self.stock_llc(&modules.reference, &["-mcpu=x86-64", "-O0"])?
                .map_or_else(|obstacle| Ok(Err(obstacle)), |object| link(&[&object]))
        };
        let (tested, reference) = rayon::join(tested, reference);
        let (tested, reference) = (tested?, reference?);
        Ok(tested.and_then(|(tested, extensions)| Ok(Programs { tested, reference: reference?, extensions })))
    }

    fn stock_llc(&self, ir: &str, flags: &[&str]) -> Result<Result<Vec<u8>, Obstacle>> {
        let mut llc = self.toolchain.llvm.command(llvm::LLC)?;
        llc.args(flags)
            .args(["-filetype=obj", "-relocation-model=pic", "-o", "-"])
            .env("LLVM_DISABLE_SYMBOLIZATION", "1");
        let output = process::run(&mut llc, ir.as_bytes(), self.target.timeout)?;
        let failure = trace::parse(&output.stderr, output.end).failure;
        Ok(failure.map_or(Ok(output.stdout), |failure| {
            Err(Obstacle::Harness(format!("unpatched LLVM cannot compile the reference: {}", failure.message)))
        }))
    }

    /// Returns a verdict for each function of `plan`.
    fn execute(
        &self,
        plan: &Plan,
        programs: &Programs,
        runtime: &Runtime,
        report: &mut Report,
    ) -> Result<Vec<Verdict>> {
        let machine = Machine { toolchain: self.toolchain, runtime, timeout: self.target.timeout };
        let seed = self.options.seed;
        let mut trials = trial::all(plan, &programs.reference, seed);
        let mut recording = Tape::new(Mode::Record);
        trial::write_all(&trials, &mut recording, Mode::Record, &programs.reference, seed);
        let mut recorded = machine.native(&recording.finish())?;
        trials.iter_mut().for_each(|trial| trial.learn(&mut recorded));

        let mode = if self.options.as_runner { Mode::Runner } else { Mode::Check };
        let mut tape = Tape::new(mode);
        programs.extensions.iter().for_each(|extension| tape.require(extension));
        trial::write_all(&trials, &mut tape, mode, &programs.tested, seed);
        report.extensions = programs.extensions.iter().map(|extension| extension.name).collect();
        report.checked_against_rust = self.kernel.is_some();

        let mut by_function: Vec<_> = trials.iter().collect();
        by_function.sort_by_key(|trial| (trial.function.index, trial.number));
        let judge_all = |events: &events::Events| -> Vec<Verdict> {
            let judge = |trials: &[&trial::Trial]| {
                let by_model =
                    self.kernel.and_then(|(kernel, length)| verdict::against_model(trials, kernel, length as usize));
                by_model.unwrap_or_else(|| verdict::judge(trials, events, &programs.tested))
            };
            by_function.chunk_by(|a, b| a.function.index == b.function.index).map(judge).collect()
        };
        if self.options.as_runner {
            // What the runner will say if no trial fails.
            let verdicts = judge_all(&events::Events::flawless(trials.len()));
            tape.say(&runner_summary(plan, &verdicts, seed));
            let program = runtime.file("linux");
            report.runner = Some(tape.append_to(std::fs::read(&program).own_file(&program)?));
            return Ok(verdicts);
        }
        let (executor, description, events) =
            machine.run(self.options.executor, &tape.finish(), &programs.extensions)?;
        (report.executor, report.machine) = (Some(executor), description);
        Ok(judge_all(&events))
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
