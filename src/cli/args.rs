//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, value_parser};

use crate::backend::llc::{Emit, Target, feature_flag};
use crate::error::Result;
use crate::input::{Input, kernel};
use crate::trace::Phase;
use crate::verify::Options;
use crate::verify::executor::Executor;
use crate::verify::spec::Spec;

/// A workbench for an LLVM x86 backend with 2048-bit vector registers
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit status: 0 all well; 1 a finding; 2 bad arguments or input; 3 the machine lacks something.\n\nStart with: wisel run"
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Subcommand)]
pub enum Command {
    /// Build if needed, select, summarize each phase, and verify
    #[command(after_help = "Example: wisel run vector-sum -n 128 --cpu knl")]
    Run(Checked),
    /// Build the backend now
    #[command(after_help = "Example: wisel setup --llvm-source ~/llvm-project")]
    Setup {
        /// Empty the cache instead
        #[arg(long)]
        clean: bool,
    },
    /// Report on the tools, LLVM, the cache, the CPU and the executor
    #[command(after_help = "Example: wisel doctor --json")]
    Doctor,
    /// Print the IR
    #[command(after_help = "Example: wisel emit saxpy -n 1000")]
    Emit {
        #[command(flatten)]
        input: InputArgs,
        #[command(flatten)]
        output: OutputArgs,
    },
    /// Print the DAG after each phase
    #[command(after_help = "Example: wisel isel sum.ll --phase types-legalized --no-wide")]
    Isel {
        #[command(flatten)]
        input: InputArgs,
        /// Only these phases
        #[arg(long, value_delimiter = ',')]
        phase: Vec<Phase>,
        /// Print llc's own log
        #[arg(long, conflicts_with = "phase")]
        raw: bool,
    },
    /// Compile to assembly, an object or machine IR
    #[command(after_help = "Example: wisel compile sum.c --emit wide-asm")]
    Compile {
        #[command(flatten)]
        input: InputArgs,
        #[arg(long, default_value = "asm")]
        emit: Emit,
        #[command(flatten)]
        output: OutputArgs,
    },
    /// Run the compiled code against a reference
    #[command(after_help = "Example: wisel verify sum.c --arg 'a=i32[65]' --arg n=65 --seed 7")]
    Verify {
        #[command(flatten)]
        checked: Checked,
        /// Write a static executable that does the check on another x86-64 Linux machine
        #[arg(long, value_name = "FILE")]
        emit_runner: Option<PathBuf>,
    },
    /// Run the patched llc itself; all that follows is passed to it
    #[command(after_help = "Example: wisel llc -mattr=+vr2048 -debug-only=isel sum.ll -o -")]
    Llc {
        #[arg(skip)]
        arguments: Vec<OsString>,
    },
    /// Type-check and lint the .td files
    #[command(after_help = "Example: wisel check --td experiment/td")]
    Check,
    /// Check, select and verify on every save
    #[command(after_help = "Example: wisel watch cases/sum.ll")]
    Watch(Checked),
    /// Compare a folder's cases with their snapshots
    #[command(after_help = "Example: wisel test cases --bless")]
    Test {
        /// A folder of .ll and .c files, or one of them [default: cases if it exists, else .]
        dir: Option<PathBuf>,
        /// Accept what differs, unless the code computes a wrong result
        #[arg(long)]
        bless: bool,
        /// Only the cases whose path holds this text
        #[arg(long, value_name = "TEXT")]
        filter: Option<String>,
        #[command(flatten)]
        execution: Execution,
    },
    /// Make an experiment folder: td/, one case and its snapshot
    #[command(after_help = "Example: wisel init experiment")]
    Init { dir: PathBuf },
    /// Write the backend and the .td folder as patches for llvm-project 19
    #[command(after_help = "Example: wisel export -o series && git -C llvm-project am $PWD/series/*.patch")]
    Export {
        /// The folder to write to [default: patches]
        dir: Option<PathBuf>,
        /// The same, as an option
        #[arg(short, long, value_name = "DIR", conflicts_with = "dir")]
        output: Option<PathBuf>,
    },
    /// Compile and verify random wide programs, and shrink any that fail
    #[command(after_help = "Example: wisel fuzz --count 1000 --seed 7")]
    Fuzz(FuzzArgs),
    #[command(hide = true)]
    StillFails {
        #[command(flatten)]
        checked: Checked,
        #[arg(long)]
        symptom: String,
    },
}

#[derive(Args)]
pub struct FuzzArgs {
    /// How many programs
    #[arg(short = 'n', long, default_value_t = 100, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    pub count: u32,
    /// The number of the first
    #[arg(long, default_value_t = 0, value_name = "N")]
    pub first: u32,
    /// Where to write the programs that fail
    #[arg(short, long, default_value = "fuzz-failures", value_name = "DIR")]
    pub output: PathBuf,
    /// Write them as they are
    #[arg(long)]
    pub no_shrink: bool,
    #[command(flatten)]
    pub execution: Execution,
}

#[derive(Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// The .td folder [default: ./td if it holds an X86Wide.td, else the built-in copy]
    #[arg(long, global = true, env = "WISEL_TD", value_name = "DIR")]
    pub td: Option<PathBuf>,
    /// The CPU to compile for [default: skylake-avx512]
    #[arg(long, global = true, value_name = "NAME")]
    cpu: Option<String>,
    /// Features to turn on or off: +avx512vbmi,-avx512dq
    #[arg(long, global = true, value_name = "FEATURES", value_delimiter = ',', allow_hyphen_values = true, value_parser = feature_flag)]
    mattr: Vec<String>,
    /// llc's optimization level
    #[arg(short = 'O', global = true, value_name = "LEVEL", default_value_t = 2, value_parser = value_parser!(u8).range(0..=3))]
    opt_level: u8,
    /// Give the same IR to the stock behaviour
    #[arg(long, global = true)]
    no_wide: bool,
    /// How long llc, or an executor, may run
    #[arg(long, global = true, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    timeout: Duration,
    /// Build the backend as `wisel export` writes it, with one matcher table (minutes)
    #[arg(long, global = true)]
    pub full_build: bool,
    /// A tree or tarball of llvm-project [default: the distribution's source package]
    #[arg(long, global = true, env = "WISEL_LLVM_SOURCE", value_name = "PATH")]
    pub llvm_source: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Args)]
pub struct InputArgs {
    /// A .ll, .bc or .c file, - for standard input, or a built-in kernel
    #[arg(default_value = "vector-sum")]
    pub input: PathBuf,
    /// A kernel's length [default: 65]
    #[arg(short = 'n', value_name = "N", value_parser = value_parser!(u32).range(1..=i64::from(kernel::MAX_LENGTH)))]
    length: Option<u32>,
}

#[derive(Args)]
pub struct OutputArgs {
    /// Write to a file
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

#[derive(Args)]
pub struct Execution {
    /// What runs the code
    #[arg(long, default_value = "auto")]
    executor: Executor,
    /// Decides every generated value
    #[arg(long, default_value_t = 1, value_name = "S")]
    seed: u64,
}

/// An input that is executed too.
#[derive(Args)]
pub struct Checked {
    #[command(flatten)]
    pub input: InputArgs,
    #[command(flatten)]
    execution: Execution,
    /// What an argument or a global holds: n=65, x=0..255, p=i32[65], p=i32[65]:0..255. NAME may be a position, and may follow FUNCTION:
    #[arg(long = "arg", value_name = "NAME=VALUE")]
    specs: Vec<Spec>,
}

fn seconds(text: &str) -> Result<Duration, String> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or_else(|| "write a number of seconds above zero".into())
}

impl Cli {
    /// llc's options overlap with wisel's, so nothing after `llc` is parsed, but for the two
    /// options that choose the backend.
    pub fn from_env() -> Self {
        let all: Vec<_> = std::env::args_os().collect();
        for start in (1..all.len()).filter(|index| all[*index] == "llc") {
            let mut end = start + 1;
            while let Some(option) = all.get(end).and_then(|argument| argument.to_str()) {
                end += match option {
                    "--td" if end + 1 < all.len() => 2,
                    _ if option == "--full-build" || option.starts_with("--td=") => 1,
                    _ => break,
                };
            }
            if let Ok(Self { command: Command::Llc { .. }, common }) = Self::try_parse_from(&all[..end]) {
                return Self { command: Command::Llc { arguments: all[end..].to_vec() }, common };
            }
        }
        Self::parse_from(all)
    }
}

impl Common {
    /// What another wisel has to be told in order to use the same backend.
    pub fn backend_arguments(&self) -> Vec<OsString> {
        let paths = [("--td", &self.td), ("--llvm-source", &self.llvm_source)];
        let paths =
            paths.into_iter().filter_map(|(option, path)| Some([option.into(), path.clone()?.into()])).flatten();
        let timeout = format!("--timeout={}", self.timeout.as_secs_f64());
        paths.chain([timeout.into()]).chain(self.full_build.then(|| "--full-build".into())).collect()
    }

    pub fn target(&self) -> Target {
        Target {
            cpu: self.cpu.clone(),
            mattr: self.mattr.clone(),
            opt_level: self.opt_level,
            wide: !self.no_wide,
            timeout: self.timeout,
        }
    }
}

impl InputArgs {
    pub fn read(&self) -> Result<Input> {
        Input::read(&self.input, self.length)
    }
}

impl Execution {
    pub fn options(&self) -> Options {
        Options { executor: self.executor, seed: self.seed, ..Options::default() }
    }
}

impl Checked {
    pub fn options(&self) -> Options {
        Options { specs: self.specs.clone(), ..self.execution.options() }
    }
}
