//! Runs `llvm-tblgen` on a copy of the folder.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use tempfile::TempDir;

use super::folder::{TdFolder, is_name_char};
use super::stock::Stock;
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::error::{Error, Result};
use crate::process::{self, End, lossy};
use crate::progress::Progress;
use crate::toolchain::cache::{self, Shelf};
use crate::toolchain::patches::Form;
use crate::toolchain::tree::{Tree, X86};
use crate::toolchain::{Toolchain, llvm};

const TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Generator {
    Records,
    Matcher,
    Instructions,
    Tables,
    AttPrinter,
    IntelPrinter,
}

impl Generator {
    fn flags(self) -> &'static [&'static str] {
        match self {
            Self::Records => &["-print-detailed-records"],
            Self::Matcher => &["-gen-dag-isel"],
            Self::Instructions => &["-gen-instr-info", "-instr-info-expand-mi-operand-info=0"],
            Self::Tables => &["-gen-searchable-tables"],
            Self::AttPrinter => &["-gen-asm-writer"],
            Self::IntelPrinter => &["-gen-asm-writer", "-asmwriternum=1"],
        }
    }
}

/// How much of stock X86 is read along with the folder.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// Registers, operands, fragments and formats.
    Prelude,
    Whole,
}

/// TableGen refused the folder, or crashed on it.
pub struct Rejection {
    pub end: End,
    pub stderr: String,
}

pub struct Stage<'a> {
    toolchain: &'a Toolchain,
    prelude: PathBuf,
    scratch: TempDir,
}

impl<'a> Stage<'a> {
    pub fn new(toolchain: &'a Toolchain, folder: &TdFolder, stock: &Stock, progress: Progress) -> Result<Self> {
        let prelude =
            toolchain.cache.entry(Shelf::Prelude, toolchain.key(), progress, |into| prelude(toolchain)?.write(into))?;
        let is_taken = |name: &str| prelude.join(name).exists() || toolchain.source.x86().join(name).exists();
        if let Some((name, _)) = folder.in_target().iter().find(|(name, _)| is_taken(name)) {
            let clash =
                Diagnostic::error("folder", format!("{} has the name of one of X86's own files", folder.show(name)));
            return Err(Error::Td(Diagnostics(vec![
                clash.help("rename it: the folder's files are added to lib/Target/X86"),
            ])));
        }
        let scratch = toolchain.cache.scratch()?;
        folder.files.write(&scratch.path().join("td"))?;
        cache::write(&scratch.path().join("StockInstructions.td"), stand_ins(folder, stock))?;
        Ok(Self { toolchain, prelude, scratch })
    }

    pub fn run(&self, scope: Scope, generator: Generator) -> Result<Result<String, Rejection>> {
        let mut tablegen = self.toolchain.llvm.command(llvm::TABLEGEN)?;
        tablegen.current_dir(self.scratch.path()).args(generator.flags()).args(["-I", "td"]);
        match scope {
            Scope::Prelude => tablegen.arg(self.prelude.join("Prelude.td")).arg("-I").arg(self.prelude.join("trimmed")),
            Scope::Whole => tablegen.arg(self.prelude.join("X86.td")),
        };
        for folder in [self.prelude.clone(), self.toolchain.source.x86(), self.toolchain.llvm.include()] {
            tablegen.arg("-I").arg(folder);
        }
        tablegen.env("LLVM_DISABLE_SYMBOLIZATION", "1");
        let output = process::run(&mut tablegen, b"", TIMEOUT)?;
        Ok(if output.succeeded() {
            Ok(lossy(output.stdout))
        } else {
            Err(Rejection { end: output.end, stderr: output.stderr })
        })
    }

    /// The records in scope before the folder is read, for suggesting names.
    pub fn prelude_records(&self) -> Option<String> {
        let main = self.scratch.path().join("td").join(super::folder::MAIN);
        cache::write(&main, "").ok()?;
        cache::write(&self.scratch.path().join("StockInstructions.td"), "").ok()?;
        self.run(Scope::Prelude, Generator::Records).ok()?.ok()
    }
}

/// The patched `.td` files, and those that `Prelude.td` cuts out of them.
fn prelude(toolchain: &Toolchain) -> Result<Tree> {
    let mut files = toolchain.patches.apply(&toolchain.source, Form::Ordinary)?.under(X86);
    files.0.retain(|name, _| name.ends_with(".td"));
    let whole = files.get("X86.td").unwrap_or_default();
    let features = whole.split("include \"X86RegisterInfo.td\"").next().unwrap_or_default().to_owned();
    files.insert("X86Features.td", features);
    files.insert("Prelude.td", toolchain.patches.files.get("harness/module/Prelude.td").unwrap_or_default());

    // Target.td includes every target's intrinsics, which is most of the time that it takes.
    // Those left are renumbered, so a pattern that names one takes the whole scope.
    let intrinsics = cache::read(&toolchain.llvm.include().join("llvm/IR/Intrinsics.td"))?;
    let generic = intrinsics.lines().filter(|line| !line.starts_with("include \"llvm/IR/Intrinsics"));
    files.insert("trimmed/llvm/IR/Intrinsics.td", generic.flat_map(|line| [line, "\n"]).collect::<String>());
    Ok(files)
}

/// Records for the stock instructions that the folder names outside strings and comments.
fn stand_ins(folder: &TdFolder, stock: &Stock) -> String {
    let lines = folder.files.iter().filter(|(name, _)| name.ends_with(".td")).flat_map(|(_, text)| text.lines());
    let code = lines.flat_map(|line| line.split("//").next().unwrap_or(line).split('"').step_by(2));
    let words: BTreeSet<_> = code.flat_map(|code| code.split(|c| !is_name_char(c))).collect();
    let named = words.into_iter().filter_map(|word| stock.instruction(word));
    named.filter(|instruction| !instruction.is_generic()).map(|instruction| instruction.stand_in()).collect()
}
