//! Finds what TableGen accepts in silence. `docs/check.md` describes each lint.

mod expansions;
mod features;
mod legality;
mod shadowing;
mod widths;

use std::collections::HashMap;

use super::folder::{MAIN, TdFolder};
use super::isa::Isa;
use super::records::{Location, Records};
use super::stock::Stock;
use crate::diagnostic::{Diagnostic, Span};

pub const REAL_ENCODING: &str = "real-encoding";
const UNKNOWN_EXPANSION: &str = "unknown-expansion";
const INCOMPLETE: &str = "incomplete";

struct Linter<'a> {
    isa: &'a Isa,
    records: &'a Records,
    folder: &'a TdFolder,
    stock: &'a Stock,
    feature_names: HashMap<&'a str, &'a str>,
}

pub fn all(isa: &Isa, records: &Records, folder: &TdFolder, stock: &Stock) -> Vec<Diagnostic> {
    let linter = Linter { isa, records, folder, stock, feature_names: features::by_accessor(records) };
    let mut lints =
        [linter.missing_parts(), linter.widths(), linter.expansions(), linter.legality(), linter.shadowing()].concat();
    lints.sort_by_key(|lint| lint.severity);
    lints.dedup();
    lints
}

/// Whether the backend would not even compile.
pub fn stops_the_build(lint: &Diagnostic) -> bool {
    [UNKNOWN_EXPANSION, INCOMPLETE].contains(&lint.code)
}

impl Linter<'_> {
    fn span(&self, location: &Location, focus: &str) -> Option<Span> {
        self.folder.span(location, focus)
    }

    /// What the C++ backend refers to by name.
    fn missing_parts(&self) -> Vec<Diagnostic> {
        let mut lints = Vec::new();
        let mut records = ["VR2048", "sub_zmm0", "sub_zmm1", "sub_zmm2", "sub_zmm3"].into_iter();
        if let Some(name) = records.find(|name| self.records.get(name).is_none()) {
            lints.push(
                Diagnostic::error(
                    INCOMPLETE,
                    format!("the backend needs `{name}`, and {} does not define it", self.folder.show(MAIN)),
                )
                .help("include the X86WideRegisters.td that `wisel init` writes"),
            );
        }
        let program = self.folder.custom().and_then(|name| Some((name, self.folder.files.get(name)?)));
        for hook in ["lowerCustom", "combineCustom"] {
            if let Some((name, _)) = program.filter(|(_, text)| !text.contains(hook)) {
                lints.push(
                    Diagnostic::error(
                        INCOMPLETE,
                        format!("{} does not define X86Wide::{hook}", self.folder.show(name)),
                    )
                    .help(
                        "the file defines both lowerCustom and combineCustom; one with nothing to do returns SDValue()",
                    ),
                );
            }
        }
        lints
    }
}
