//! Reads a `.td` folder with the installed `llvm-tblgen`, and says what is wrong with it.
//! Nothing here needs a built backend.

mod dag;
mod errors;
pub mod folder;
pub mod isa;
mod lint;
mod pattern;
mod records;
pub mod route;
mod run;
mod stock;

use rayon::prelude::*;

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::toolchain::Toolchain;
use folder::TdFolder;
use isa::Isa;
use records::Records;
use route::Route;
pub use run::Generator;
use run::{Rejection, Scope, Stage};
use stock::Stock;

/// A folder that TableGen accepts.
pub struct Compiled {
    pub isa: Isa,
    pub route: Route,
    pub lints: Vec<Diagnostic>,
    /// What each generator wrote, in the order that they were asked for.
    pub outputs: Vec<String>,
}

/// Type-checks and lints `folder`. Returns what it defines too, if TableGen can read it.
pub fn check(toolchain: &Toolchain, folder: &TdFolder, progress: Progress) -> Result<(Option<Compiled>, Diagnostics)> {
    match generate(toolchain, folder, &[Generator::Matcher], false, progress) {
        Ok(compiled) => {
            let lints = Diagnostics(compiled.lints.clone());
            Ok((Some(compiled), lints))
        }
        Err(Error::Td(diagnostics)) => Ok((None, diagnostics)),
        Err(error) => Err(error),
    }
}

/// Runs `generators` on `folder`. Most lints do not stop it: a user may want to see the failure.
pub fn compile(
    toolchain: &Toolchain,
    folder: &TdFolder,
    generators: &[Generator],
    progress: Progress,
) -> Result<Compiled> {
    let compiled = generate(toolchain, folder, generators, true, progress)?;
    if !compiled.is_buildable() {
        return Err(Error::Td(Diagnostics(compiled.lints)));
    }
    Ok(compiled)
}

impl Compiled {
    pub fn is_buildable(&self) -> bool {
        !self.lints.iter().any(lint::stops_the_build)
    }

    /// The ordinary form runs every TableGen backend, and some crash on what the loading form ignores.
    pub fn require_ordinary_form(&self) -> Result<()> {
        let fatal: Vec<_> = self.lints.iter().filter(|lint| lint.code == lint::REAL_ENCODING).cloned().collect();
        if fatal.is_empty() { Ok(()) } else { Err(Error::Td(Diagnostics(fatal))) }
    }
}

fn generate(
    toolchain: &Toolchain,
    folder: &TdFolder,
    generators: &[Generator],
    to_build: bool,
    progress: Progress,
) -> Result<Compiled> {
    let stock = Stock::load(toolchain, progress)?;
    let stage = Stage::new(toolchain, folder, &stock, progress)?;
    let run_all = |scope| -> Result<_> {
        // The records take longest, so they start first.
        let all = [&[Generator::Records], generators].concat();
        let mut outputs =
            all.par_iter().with_max_len(1).map(|generator| stage.run(scope, *generator)).collect::<Result<Vec<_>>>()?;
        Ok((outputs.remove(0).map(Records::parse), outputs))
    };

    let (mut records, mut outputs) = run_all(Scope::Prelude)?;
    let outside = match &records {
        Ok(records) => route::redefinition(records, folder, &stock),
        Err(rejection) => errors::undefined_name(rejection).filter(|name| stock.defines(name)).map(str::to_owned),
    };
    if outside.is_some() {
        (records, outputs) = run_all(Scope::Whole)?;
    }
    let explain = |rejection: &Rejection, records| errors::explain(rejection, folder, records, &stock, &stage);
    let records = records.map_err(|rejection| Error::Td(Diagnostics(explain(&rejection, None))))?;

    let isa = Isa::read(&records, folder, &stock);
    let lints = lint::all(&isa, &records, folder, &stock);
    let route = route::choose(&isa, &records, folder, &stock, outside.as_deref());
    if let Some(matcher) = generators.iter().position(|generator| *generator == Generator::Matcher)
        && to_build
        && outside.is_none()
        && outputs[matcher].is_ok()
        && matches!(route, Route::OneTable(_))
    {
        outputs[matcher] = stage.run(Scope::Whole, Generator::Matcher)?;
    }

    match outputs.into_iter().collect() {
        Ok(outputs) => Ok(Compiled { isa, route, lints, outputs }),
        Err(rejection) => Err(Error::Td(Diagnostics([explain(&rejection, Some(&records)), lints].concat()))),
    }
}
