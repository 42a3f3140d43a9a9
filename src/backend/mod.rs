//! A patched llc for one `.td` folder: built if need be, then run.

pub mod export;
pub mod llc;
mod module;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::progress::{Event, Progress};
use crate::tablegen::folder::{MAIN, REGISTERS, TdFolder};
use crate::tablegen::route::Route;
use crate::tablegen::{self, Compiled};
use crate::toolchain::cache::{self, Key, Shelf};
use crate::toolchain::patches::Form;
use crate::toolchain::tree::Tree;
use crate::toolchain::{Toolchain, overlay};

const MANIFEST: &str = "manifest.json";

pub struct Backend {
    pub route: Route,
    /// The names of the folder's instructions.
    pub instructions: Vec<String>,
    /// Changes when what opt does may.
    pub cost_model: String,
    programs: PathBuf,
    module: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    /// The name of an entry on the programs shelf.
    programs: String,
    route: Route,
    instructions: Vec<String>,
    cost_model: String,
}

impl Backend {
    /// With `full`, builds the ordinary form even where a quicker one would do.
    pub fn build(toolchain: &Toolchain, folder: &TdFolder, full: bool, progress: Progress) -> Result<Self> {
        let cache = &toolchain.cache;
        let key = key(toolchain, folder, full);
        // The second round is for programs that were swept or damaged after the entry was made.
        for _ in 0..2 {
            let entry = cache.entry(Shelf::Backend, key, progress, |into| {
                let manifest = assemble(toolchain, folder, full, into, progress)?;
                cache::write(&into.join(MANIFEST), serde_json::json!(manifest).to_string())
            })?;
            if let Ok(Manifest { programs, route, instructions, cost_model }) =
                serde_json::from_str(&cache::read(&entry.join(MANIFEST))?)
                && let Some(programs) = cache.find(Shelf::Programs, programs)
            {
                return Ok(Self { route, instructions, cost_model, programs, module: entry.join(module::FILE) });
            }
            cache::remove(&entry)?;
        }
        Err(Error::Machine(
            "the cache does not keep what is written to it; run `wisel setup --clean`, or set WISEL_CACHE".into(),
        ))
    }

    pub fn is_built(toolchain: &Toolchain, folder: &TdFolder, full: bool) -> bool {
        toolchain.cache.find(Shelf::Backend, key(toolchain, folder, full)).is_some()
    }

    /// `llc` or `opt`.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(self.programs.join(program));
        command.env("WISEL_MODULE", &self.module);
        command
    }
}

fn key(toolchain: &Toolchain, folder: &TdFolder, full: bool) -> Key {
    toolchain.key().with(folder.files.key()).with([u8::from(full)]).with(module::FLAGS.concat())
}

fn assemble(toolchain: &Toolchain, folder: &TdFolder, full: bool, into: &Path, progress: Progress) -> Result<Manifest> {
    let compiled = tablegen::compile(toolchain, folder, &module::GENERATORS, progress)?;
    let mut route = if full { Route::FullBuild("--full-build asks for it".into()) } else { compiled.route.clone() };
    let mut programs = PathBuf::new();

    if !matches!(route, Route::FullBuild(_)) {
        programs =
            overlay::programs(toolchain, Form::Loading, &registers_only(folder), compiled.isa.registers, progress)?;
        match module::unknown_scheduling_class(&compiled, &programs)? {
            Some(reason) => route = Route::FullBuild(reason),
            None => module::build(toolchain, folder, &compiled, &programs, into, progress)?,
        }
    }
    if let Route::FullBuild(reason) = &route {
        programs = ordinary(toolchain, folder, &compiled, reason, progress)?;
    }
    Ok(Manifest {
        // Of the folder, the cost model asks only whether any wide type is legal.
        cost_model: Key::new().with_path(&programs).with(module::type_table(&compiled)).to_string(),
        programs: programs.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        route,
        instructions: compiled.isa.instructions.into_iter().map(|instruction| instruction.name).collect(),
    })
}

fn ordinary(
    toolchain: &Toolchain,
    folder: &TdFolder,
    compiled: &Compiled,
    reason: &str,
    progress: Progress,
) -> Result<PathBuf> {
    compiled.require_ordinary_form()?;
    progress(Event::Note(&format!("compiling the .td folder into llc, because {reason}")));
    let files = folder.in_target();
    overlay::programs(toolchain, Form::Ordinary, &files, files.key(), progress)
}

/// What the loading llc is compiled with, in place of the folder.
fn registers_only(folder: &TdFolder) -> Tree {
    let mut files = Tree::default();
    files.insert(MAIN, format!("include \"{REGISTERS}\"\n"));
    files.insert(REGISTERS, folder.files.get(REGISTERS).unwrap_or_default());
    files
}
