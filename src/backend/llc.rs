//! Runs the patched llc and opt on IR.

use std::process::Command;
use std::time::Duration;

use super::Backend;
use crate::error::{Error, Result};
use crate::process::{self, Output, lossy};
use crate::text;
use crate::trace::{self, Failure, Trace};

pub const DEFAULT_CPU: &str = "skylake-avx512";
const DEBUG_TYPES: &str = "-debug-only=isel,isel-dump,legalize-types,legalizevectorops,legalizedag,dagcombine";

/// What to compile for.
#[derive(Debug, Clone)]
pub struct Target {
    /// `None` for the default.
    pub cpu: Option<String>,
    pub mattr: Vec<String>,
    pub opt_level: u8,
    pub wide: bool,
    pub timeout: Duration,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Emit {
    /// Assembly with the wide instructions unexpanded
    WideAsm,
    /// AVX-512 assembly
    Asm,
    /// An ELF object
    Obj,
    /// Machine IR, straight after selection
    Mir,
}

impl Default for Target {
    fn default() -> Self {
        Self { cpu: None, mattr: Vec::new(), opt_level: 2, wide: true, timeout: Duration::from_secs(60) }
    }
}

impl Target {
    pub fn cpu(&self) -> &str {
        self.cpu.as_deref().unwrap_or(DEFAULT_CPU)
    }

    /// The user's features come last, so that they have the last word.
    pub fn features(&self) -> String {
        let ours = ["-prefer-256-bit", if self.wide { "+vr2048" } else { "-vr2048" }];
        ours.into_iter().chain(self.mattr.iter().map(String::as_str)).collect::<Vec<_>>().join(",")
    }

    /// `skylake-avx512 +vr2048`, `knl stock -O0`.
    pub fn title(&self) -> String {
        let mut words = vec![self.cpu().to_owned(), if self.wide { "+vr2048" } else { "stock" }.to_owned()];
        words.extend(self.mattr.iter().cloned());
        words.extend((self.opt_level != 2).then(|| format!("-O{}", self.opt_level)));
        words.join(" ")
    }
}

/// Checks one item of `--mattr`. As for llc, a bare name turns the feature on.
pub fn feature_flag(text: &str) -> Result<String, String> {
    let name = text.strip_prefix(['+', '-']).unwrap_or(text);
    if name.is_empty() || name == "help" {
        return Err("write a feature as +avx512bw or -avx512bw".into());
    }
    Ok(if name == text { format!("+{name}") } else { text.to_owned() })
}

impl Backend {
    /// Runs instruction selection. Returns what it did, as data and as llc's own text.
    pub fn select(&self, ir: &str, target: &Target) -> Result<(Trace, String)> {
        let output =
            self.run(self.llc(target).args([DEBUG_TYPES, "-stop-after=finalize-isel", "-o", "/dev/null"]), ir, target)?;
        Ok((trace::parse(&output.stderr, output.end), output.stderr))
    }

    pub fn compile(&self, ir: &str, target: &Target, emit: Emit) -> Result<Result<Vec<u8>, Box<Failure>>> {
        let flag = match emit {
            Emit::WideAsm => "-x86-wide-asm",
            Emit::Asm => "-filetype=asm",
            Emit::Obj => "-filetype=obj",
            Emit::Mir => "-stop-after=finalize-isel",
        };
        let output = self.run(self.llc(target).args([flag, "-o", "-"]), ir, target)?;
        let Some(failure) = trace::parse(&output.stderr, output.end).failure else { return Ok(Ok(output.stdout)) };
        // Only a trace says in which phase.
        Ok(Err(Box::new(self.select(ir, target)?.0.failure.unwrap_or(failure))))
    }

    /// Optimizes IR with the patched cost model, whether or not `target` is wide.
    pub fn optimize(&self, ir: &str, target: &Target) -> Result<String> {
        let wide = Target { wide: true, ..target.clone() };
        let output = self.run(self.for_target("opt", &wide).args(["-passes=default<O2>", "-S"]), ir, target)?;
        match trace::parse(&output.stderr, output.end).failure {
            Some(failure) => Err(Error::Finding(format!("opt could not vectorize the input: {}", failure.message))),
            None => Ok(lossy(output.stdout)),
        }
    }

    fn for_target(&self, program: &str, target: &Target) -> Command {
        let mut command = self.command(program);
        command.arg(format!("-mcpu={}", target.cpu())).arg(format!("-mattr={}", target.features()));
        command.env("LLVM_DISABLE_SYMBOLIZATION", "1");
        command
    }

    fn llc(&self, target: &Target) -> Command {
        let mut llc = self.for_target("llc", target);
        // FastISel would take blocks at -O0 and show no DAG. The passes after selection are
        // prebuilt, without assertions, so the verifier stands in for those.
        llc.arg(format!("-O{}", target.opt_level)).args([
            "-fast-isel=false",
            "-verify-machineinstrs",
            "-relocation-model=pic",
        ]);
        llc
    }

    fn run(&self, command: &mut Command, ir: &str, target: &Target) -> Result<Output> {
        let output = process::run(command, ir.as_bytes(), target.timeout)?;
        // LLVM warns of an unknown CPU or feature, and carries on without it.
        for line in output.stderr.lines().take(20) {
            if let Some((name, rest)) =
                line.strip_prefix('\'').and_then(|line| line.split_once("' is not a recognized "))
            {
                let is_cpu = rest.starts_with("processor");
                if if is_cpu {
                    name == target.cpu()
                } else {
                    target.mattr.iter().any(|flag| flag.get(1..) == name.get(1..))
                } {
                    return Err(
                        self.unknown(name.trim_start_matches(['+', '-']), if is_cpu { "CPU" } else { "feature" })
                    );
                }
            }
            if line.contains("64-bit code requested on a subtarget") && !output.stderr.contains("not a recognized") {
                return Err(Error::Input(format!("{} is a 32-bit CPU; name an x86-64 one with --cpu", target.cpu())));
            }
        }
        Ok(output)
    }

    fn unknown(&self, name: &str, what: &str) -> Error {
        let help =
            process::run(self.command("llc").args(["-mtriple=x86_64", "-mcpu=help"]), b"", Duration::from_secs(10))
                .map(|output| output.stderr)
                .unwrap_or_default();
        let section = help.split("Available ").find(|section| section.starts_with(what)).unwrap_or_default();
        let known =
            section.lines().filter(|line| line.starts_with("  ")).filter_map(|line| line.split_whitespace().next());
        let advice = text::suggest(name, known).map_or_else(String::new, |advice| advice + " ");
        Error::Input(format!(
            "LLVM knows no x86 {what} named `{name}`\n{advice}`wisel llc -mtriple=x86_64 -mcpu=help` lists them"
        ))
    }
}
