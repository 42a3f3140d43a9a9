//! A toolchain, a `.td` folder and the backend built from them: what every command works with.

use crate::backend::Backend;
use crate::backend::llc::Target;
use crate::error::Result;
use crate::input::{Input, Source};
use crate::progress::Progress;
use crate::tablegen::folder::TdFolder;
use crate::toolchain::Toolchain;
use crate::verify::{Options, Report, Verifier};

pub struct Workbench<'a> {
    pub toolchain: Toolchain,
    pub folder: TdFolder,
    pub backend: Backend,
    pub progress: Progress<'a>,
}

impl<'a> Workbench<'a> {
    /// Builds whatever the cache lacks.
    pub fn new(toolchain: Toolchain, folder: TdFolder, full_build: bool, progress: Progress<'a>) -> Result<Self> {
        let backend = Backend::build(&toolchain, &folder, full_build, progress)?;
        Ok(Self { toolchain, folder, backend, progress })
    }

    pub fn ir(&self, input: &Input, target: &Target) -> Result<String> {
        input.ir(&self.toolchain, &self.backend, target, self.progress)
    }

    /// `ir` is that of `input`.
    pub fn verify(&self, input: &Input, ir: &str, target: &Target, options: &Options) -> Result<Report> {
        let kernel = if let Source::Kernel(kernel, length) = input.source { Some((kernel, length)) } else { None };
        Verifier { kernel, ..self.verifier(target, options) }.verify(ir)
    }

    pub fn verify_ir(&self, ir: &str, target: &Target, options: &Options) -> Result<Report> {
        self.verifier(target, options).verify(ir)
    }

    fn verifier<'v>(&'v self, target: &'v Target, options: &'v Options) -> Verifier<'v> {
        let Self { toolchain, backend, progress, .. } = self;
        Verifier { toolchain, backend, target, options, kernel: None, progress }
    }
}
