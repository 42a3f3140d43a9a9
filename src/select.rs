//! The public API.

use std::path::PathBuf;

use crate::backend::llc::Target;
use crate::error::Error;
use crate::input::Input;
use crate::snapshot;
use crate::tablegen::folder::TdFolder;
use crate::toolchain::Toolchain;
use crate::workbench::Workbench;

/// One run of instruction selection, with the command line's defaults.
#[derive(Debug, Clone)]
#[must_use]
pub struct Select {
    ir: String,
    td: Option<PathBuf>,
    target: Target,
}

impl Select {
    /// Selects for a module of LLVM IR, as text.
    pub fn ir(text: impl Into<String>) -> Self {
        Self { ir: text.into(), td: std::env::var_os("WISEL_TD").map(PathBuf::from), target: Target::default() }
    }

    /// As `--cpu`.
    pub fn cpu(mut self, name: impl Into<String>) -> Self {
        self.target.cpu = Some(name.into());
        self
    }

    /// `false` is as `--no-wide`.
    pub fn wide(mut self, wide: bool) -> Self {
        self.target.wide = wide;
        self
    }

    /// As `--td`.
    pub fn td(mut self, folder: impl Into<PathBuf>) -> Self {
        self.td = Some(folder.into());
        self
    }

    /// Every phase's DAG, in the format of `wisel test`. The first call on a machine builds the
    /// backend, which takes minutes. `Cannot select` is no error: the snapshot records it.
    pub fn snapshot(self) -> Result<String, Error> {
        let input = Input::from_ir("<ir>".into(), self.ir)?;
        let folder = TdFolder::locate(self.td.as_deref())?;
        let source = std::env::var_os("WISEL_LLVM_SOURCE").map(PathBuf::from);
        let bench = Workbench::new(Toolchain::open(source, &|_| ())?, folder, false, &|_| ())?;
        let (trace, _) = bench.backend.select(&bench.ir(&input, &self.target)?, &self.target)?;
        Ok(snapshot::HEADER.to_owned() + &snapshot::render(&trace, &self.target.title(), &[]))
    }
}
