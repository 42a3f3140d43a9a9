//! Runs a tape: on this CPU, or on Bochs.

use std::process::Command;
use std::time::Duration;

use serde::Serialize;

use super::events::Events;
use super::extensions::Extension;
use super::runtime::Runtime;
use crate::error::{Error, IoContext, Result};
use crate::process::{self, End, lossy};
use crate::text;
use crate::toolchain::{Toolchain, cache, llvm};

/// The size of the bare runtime in RAM. See `runtime/bare.ld`.
const BARE_RUNTIME: usize = 1 << 20;
/// Extensions that Bochs has only as a later CPU than Skylake-X.
const AFTER_SKYLAKE: [&str; 7] =
    ["avx512ifma", "avx512vbmi", "avx512vbmi2", "gfni", "avx512vnni", "avx512bitalg", "avx512vpopcntdq"];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Executor {
    /// This CPU if it can run the code, else Bochs
    #[default]
    Auto,
    /// This CPU
    Native,
    /// The Bochs emulator
    Bochs,
}

pub struct Machine<'a> {
    pub toolchain: &'a Toolchain,
    pub runtime: &'a Runtime,
    pub timeout: Duration,
}

pub fn cpu_name() -> String {
    let info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let name = info.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    name.map_or("an unknown CPU", |(_, name)| name).to_owned()
}

impl Machine<'_> {
    /// Returns the executor that ran, what to call it, and what it saw.
    pub fn run(&self, choice: Executor, tape: &[u8], extensions: &[Extension]) -> Result<(Executor, String, Events)> {
        let mut why_not_native = String::new();
        if choice != Executor::Bochs {
            let events = self.native(tape)?;
            if events.lacks.is_empty() {
                return Ok((Executor::Native, format!("natively, on {}", cpu_name()), events));
            }
            let lacks = events.lacks.join(", ");
            if choice == Executor::Native {
                return Err(Error::Machine(format!(
                    "this CPU ({}) or its OS lacks {lacks}, so it cannot run this AVX-512 code natively\n\
                     use --executor bochs, or --emit-runner FILE and run that on a machine with AVX-512",
                    cpu_name()
                )));
            }
            why_not_native = format!(" (this CPU lacks {lacks})");
        }
        let is_later = extensions.iter().any(|extension| AFTER_SKYLAKE.contains(&extension.name));
        let events = self.bochs(tape, if is_later { "tigerlake" } else { "corei7_skylake_x" })?;
        if !events.lacks.is_empty() {
            return Err(Error::Machine(format!(
                "Bochs cannot emulate {}, which the code uses\nchoose an older --cpu, or use --emit-runner FILE on a machine that has it",
                events.lacks.join(", ")
            )));
        }
        Ok((Executor::Bochs, format!("emulated by Bochs{why_not_native}"), events))
    }

    pub fn native(&self, tape: &[u8]) -> Result<Events> {
        let output = process::run(&mut Command::new(self.runtime.file("linux")), tape, self.timeout)?;
        let events = Events::parse(&lossy(output.stdout));
        if !events.finished && output.end != End::TimedOut {
            return Err(Error::Machine(format!(
                "the test program stopped early ({:?}): {}",
                output.end,
                output.stderr.trim()
            )));
        }
        Ok(events)
    }

    fn bochs(&self, tape: &[u8], model: &str) -> Result<Events> {
        let Toolchain { llvm, cache, .. } = self.toolchain;
        let mut bochs = llvm.command(llvm::BOCHS)?;
        let scratch = cache.scratch()?;
        let folder = scratch.path();
        for (name, target) in [
            ("rom.bin", self.runtime.file("rom.bin")),
            ("bochsrc", self.runtime.file("bochsrc")),
            ("vga.bin", llvm.locate(llvm::VGA_BIOS)?),
        ] {
            std::os::unix::fs::symlink(target, folder.join(name)).own_file(folder)?;
        }
        let mut ram = std::fs::read(self.runtime.file("bare.bin")).own_file(&self.runtime.file("bare.bin"))?;
        ram.resize(BARE_RUNTIME, 0);
        cache::write(&folder.join("ram.bin"), [&ram[..], &(tape.len() as u64).to_le_bytes(), tape].concat())?;
        // Debian's Bochs has its debugger built in, and waits there until told to continue.
        cache::write(&folder.join("continue"), "c\nq\n")?;

        // No trial maps more than a third of the tape, besides the stack.
        let megabytes = 64 + ((tape.len() + tape.len() / 2) >> 20);
        bochs.current_dir(folder).env("TERM", "dumb").args(["-q", "-f", "bochsrc", "-rc", "continue"]);
        bochs.arg(format!("megs: {megabytes}")).arg(format!("cpu: model={model}, reset_on_triple_fault=0"));
        let output = process::run(&mut bochs, b"", self.timeout)?;
        let events = Events::parse(&lossy(output.stdout));
        if !events.finished && output.end != End::TimedOut {
            return Err(Error::Machine(format!(
                "Bochs stopped early:\n{}\nit needs its `term` display and AVX-512 support: `apt-get install bochs bochs-term vgabios`",
                text::tail(&output.stderr, 6)
            )));
        }
        Ok(events)
    }
}
