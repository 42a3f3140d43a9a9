//! Finds LLVM, gets its source, patches it and builds the overlay, all in a cache.

pub mod cache;
pub mod llvm;
pub mod overlay;
pub mod patches;
pub mod source;
pub mod tree;

use std::path::PathBuf;

use crate::error::Result;
use crate::progress::Progress;
use cache::{Cache, Key};
use llvm::Llvm;
use patches::Patches;
use source::Source;

/// Everything that a backend is built from, except the `.td` folder.
pub struct Toolchain {
    pub llvm: Llvm,
    pub cache: Cache,
    pub source: Source,
    pub patches: Patches,
}

impl Toolchain {
    /// Fetches LLVM's source if the cache lacks it. Builds nothing.
    pub fn open(named_source: Option<PathBuf>, progress: Progress) -> Result<Self> {
        let llvm = Llvm::find()?;
        let cache = Cache::open()?;
        let source = Source::get(named_source, &llvm, &cache, progress)?;
        Ok(Self { llvm, cache, source, patches: Patches::load()? })
    }

    /// Changes when anything here does.
    pub fn key(&self) -> Key {
        Key::new().with(self.llvm.key).with(self.source.key).with(self.patches.key)
    }
}
