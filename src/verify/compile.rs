//! Compiles and links each side of a comparison.

use super::Verifier;
use super::extensions::{self, Extension};
use super::harness::Modules;
use super::image::{self, Image};
use super::plan::Plan;
use super::runtime::Runtime;
use crate::backend::llc::Emit;
use crate::error::Result;
use crate::process;
use crate::toolchain::llvm;
use crate::trace::{self, Failure};

pub struct Program {
    /// One for each placement.
    pub images: [Image; 2],
    pub extensions: Vec<Extension>,
}

pub enum Obstacle {
    /// The patched llc failed: a finding.
    Backend(Box<Failure>),
    /// Something else did, so there is nothing to compare.
    Harness(String),
}

type Attempt<T> = Result<Result<T, Obstacle>>;

pub struct Compiler<'a> {
    pub verifier: &'a Verifier<'a>,
    pub modules: &'a Modules,
    pub plan: &'a Plan,
    pub runtime: &'a Runtime,
}

impl Compiler<'_> {
    pub fn tested(&self) -> Attempt<Program> {
        let Verifier { backend, target, .. } = self.verifier;
        let code = backend.compile(&self.modules.tested, target, Emit::Obj)?.map_err(Obstacle::Backend);
        self.link([code, self.for_the_same_cpu(&self.modules.callers)?])
    }

    /// The tested code, as unpatched LLVM compiles it.
    pub fn control(&self) -> Attempt<Program> {
        self.link([self.for_the_same_cpu(&self.modules.tested)?, self.for_the_same_cpu(&self.modules.callers)?])
    }

    pub fn reference(&self) -> Attempt<Program> {
        self.link([self.stock_llc(&self.modules.reference, &["-mcpu=x86-64".into(), "-O0".into()])?])
    }

    fn for_the_same_cpu(&self, ir: &str) -> Attempt<Vec<u8>> {
        let target = self.verifier.target;
        let features = target.features().replace(",-vr2048", "").replace("+vr2048", "+avx512f,+evex512");
        self.stock_llc(
            ir,
            &[
                format!("-mcpu={}", target.cpu()),
                format!("-mattr={features}"),
                format!("-O{}", target.opt_level),
                "-fast-isel=false".into(),
            ],
        )
    }

    fn stock_llc(&self, ir: &str, flags: &[String]) -> Attempt<Vec<u8>> {
        let mut llc = self.verifier.toolchain.llvm.command(llvm::LLC)?;
        llc.args(flags)
            .args(["-filetype=obj", "-relocation-model=pic", "-o", "-"])
            .env("LLVM_DISABLE_SYMBOLIZATION", "1");
        let output = process::run(&mut llc, ir.as_bytes(), self.verifier.target.timeout)?;
        Ok(match trace::parse(&output.stderr, output.end).failure {
            Some(failure) => {
                Err(Obstacle::Harness(format!("unpatched LLVM cannot compile the reference: {}", failure.message)))
            }
            None => Ok(output.stdout),
        })
    }

    fn link<const N: usize>(&self, objects: [Result<Vec<u8>, Obstacle>; N]) -> Attempt<Program> {
        let objects: Vec<_> = match objects.into_iter().collect() {
            Ok(objects) => objects,
            Err(obstacle) => return Ok(Err(obstacle)),
        };
        Ok(match image::link(self.verifier.toolchain, self.runtime, self.plan, &objects)? {
            Ok(images) => Ok(Program { images, extensions: extensions::used_by(&objects) }),
            Err(why) => Err(Obstacle::Harness(format!("it cannot be linked: {why}"))),
        })
    }
}
