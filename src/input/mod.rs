//! Makes IR from what the user names: a file, standard input, or a built-in kernel.

mod c;
pub mod ir;
pub mod kernel;
mod loops;

use std::io::Read;
use std::path::Path;
use std::time::Duration;

use crate::backend::Backend;
use crate::backend::llc::Target;
use crate::error::{Error, IoContext, Result};
use crate::process::{self, lossy};
use crate::progress::{Event, Progress};
use crate::text;
use crate::toolchain::Toolchain;
use crate::toolchain::cache::{self, Key, Shelf};
use crate::toolchain::llvm::{self, Llvm};
use kernel::Kernel;

const SIZE_LIMIT: u64 = 256 << 20;
const BITCODE_MAGIC: [&[u8]; 2] = [b"BC\xC0\xDE", b"\xDE\xC0\x17\x0B"];

/// An input, read but not yet compiled. Reading needs no backend, so a mistake shows at once.
#[derive(Clone)]
pub struct Input {
    pub name: String,
    pub source: Source,
}

#[derive(Clone)]
pub enum Source {
    Kernel(&'static Kernel, u32),
    Ir(String),
    C(String),
}

impl Input {
    pub fn read(name: &Path, length: Option<u32>) -> Result<Self> {
        let shown = name.display().to_string();
        if let Some(kernel) = kernel::ALL.iter().find(|kernel| kernel.name == shown).filter(|_| !name.is_file()) {
            return Ok(Self { name: shown, source: Source::Kernel(kernel, length.unwrap_or(kernel::DEFAULT_LENGTH)) });
        }
        let (shown, bytes) = if shown == "-" {
            ("<stdin>".into(), slurp(std::io::stdin(), name)?)
        } else {
            (shown, slurp(open(name)?, name)?)
        };
        if length.is_some() {
            return Err(Error::Input(format!(
                "-n sets the length of a built-in kernel, and {shown} is not one; leave -n out"
            )));
        }
        let source = if BITCODE_MAGIC.iter().any(|magic| bytes.starts_with(magic)) {
            Source::Ir(reprint(&bytes, &shown)?)
        } else if name.extension().is_some_and(|extension| extension == "c") {
            Source::C(text::decode(&bytes))
        } else {
            return Self::from_ir(shown, text::decode(&bytes));
        };
        Ok(Self { name: shown, source })
    }

    pub fn from_ir(name: String, text: String) -> Result<Self> {
        // LLVM's parser aborts on a broken module if it has debug information.
        if text.contains("Debug Info Version") {
            reprint(text.as_bytes(), &name)?;
        }
        ir::validate(&text, &name)?;
        Ok(Self { name, source: Source::Ir(text) })
    }

    /// `vector-sum, 65 elements`, or the file's name.
    pub fn title(&self) -> String {
        match self.source {
            Source::Kernel(_, length) => format!("{}, {}", self.name, text::count(length as usize, "element")),
            _ => self.name.clone(),
        }
    }

    /// The IR that llc is given. Kernels and C are vectorized for wide registers whatever
    /// `target` says, so that the stock behaviour gets the same IR.
    pub fn ir(&self, toolchain: &Toolchain, backend: &Backend, target: &Target, progress: Progress) -> Result<String> {
        let scalar = match &self.source {
            Source::Ir(text) => {
                let (ir, notes) = ir::retarget(text, &self.name, target)?;
                notes.iter().for_each(|note| progress(Event::Note(note)));
                return Ok(ir);
            }
            Source::Kernel(kernel, length) => loops::build(kernel, *length)?,
            // An unknown CPU is better reported by opt, which can suggest names.
            Source::C(text) => c::compile(text, &self.name, &toolchain.llvm, target)
                .or_else(|error| backend.optimize(ir::EMPTY_FUNCTION, target).and(Err(error)))?,
        };
        let key = Key::new().with(&backend.cost_model).with(target.cpu()).with(target.mattr.join(",")).with(&scalar);
        let vectorize = |into: &Path| cache::write(&into.join("vectorized.ll"), backend.optimize(&scalar, target)?);
        let vectorized = match toolchain.cache.entry(Shelf::Pieces, key, progress, vectorize) {
            Ok(entry) => cache::read(&entry.join("vectorized.ll"))?,
            // A cache that cannot be written to only costs time.
            Err(Error::Machine(_)) => backend.optimize(&scalar, target)?,
            Err(error) => return Err(error),
        };
        ir::tidy(&vectorized, &self.name, matches!(self.source, Source::Kernel(..)))
    }
}

fn open(path: &Path) -> Result<std::fs::File> {
    let name = path.display().to_string();
    if !path.exists() && !name.contains(['.', '/']) {
        let kernels: Vec<_> = kernel::ALL.iter().map(|kernel| kernel.name).collect();
        let advice = text::suggest(&name, kernels.clone()).map_or_else(String::new, |advice| advice + " ");
        return Err(Error::Input(format!(
            "`{name}` is neither a file nor a built-in kernel\n{advice}The kernels are {}.",
            kernels.join(", ")
        )));
    }
    std::fs::File::open(path).user_file("read", path)
}

fn slurp(reader: impl Read, path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(SIZE_LIMIT + 1).read_to_end(&mut bytes).user_file("read", path)?;
    if bytes.len() as u64 > SIZE_LIMIT {
        return Err(Error::Input(format!(
            "{} is over {} MB; cut out the function of interest with llvm-extract",
            path.display(),
            SIZE_LIMIT >> 20
        )));
    }
    Ok(bytes)
}

/// Has a child process read the module, because LLVM may crash on it.
fn reprint(module: &[u8], name: &str) -> Result<String> {
    let output = process::run(Llvm::find()?.command(llvm::OPT)?.arg("-S"), module, Duration::from_secs(600))?;
    if output.succeeded() {
        return Ok(lossy(output.stdout));
    }
    let said: Vec<_> = output.stderr.lines().take_while(|line| !line.starts_with("PLEASE submit")).take(8).collect();
    let said = said.join("\n");
    let said = said.find("<stdin>").map_or(said.as_str(), |start| &said[start..]).replace("<stdin>", name);
    Err(Error::Input(format!(
        "LLVM 19 cannot read {name}:\n{said}\nif a newer LLVM wrote it, make it again with clang-19"
    )))
}
