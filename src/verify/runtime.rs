//! Builds the programs in `runtime/`, once.

use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};

use crate::error::Result;
use crate::process::{lossy, run_tool};
use crate::progress::Progress;
use crate::toolchain::cache::{self, Shelf};
use crate::toolchain::tree::Tree;
use crate::toolchain::{Toolchain, llvm};

static SOURCES: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/verify/runtime");

/// The runtime leaves the vector registers to the code that it tests.
const FLAGS: &str = "-std=c11 -O2 -ffreestanding -fno-pic -fno-stack-protector -fno-asynchronous-unwind-tables \
    -mgeneral-regs-only -mno-red-zone -nostdlib -static";
const PROGRAMS: [(&str, &str); 3] = [
    ("linux", "tape.c linux.c call.S -s"),
    ("bare.bin", "traps.S tape.c bare.c call.S -Wl,--script=bare.ld,--oformat=binary"),
    ("rom.bin", "boot.S -Wl,-Ttext=0,--entry=0,--oformat=binary,--build-id=none"),
];

pub struct Runtime {
    folder: PathBuf,
    /// For the calls that code generation adds: `memcpy`, `fmaf`, `__divti3`. musl's, unlike
    /// glibc's, need no start-up code.
    pub libraries: [PathBuf; 2],
}

impl Runtime {
    pub fn get(toolchain: &Toolchain, progress: Progress) -> Result<Self> {
        let Toolchain { llvm, cache, .. } = toolchain;
        let sources = Tree::embedded(&SOURCES);
        let key = sources.key().with(llvm.key).with(FLAGS).with(format!("{PROGRAMS:?}"));
        let folder = cache.entry(Shelf::Pieces, key, progress, |into| {
            sources.write(into)?;
            for (program, inputs) in PROGRAMS {
                let mut clang = llvm.command(llvm::CLANG)?;
                clang.arg(format!("--ld-path={}", llvm.locate(llvm::LLD)?.display()));
                run_tool(
                    clang
                        .args(FLAGS.split_whitespace())
                        .args(inputs.split(' '))
                        .args(["-o", program])
                        .current_dir(into),
                )?;
            }
            let libgcc = lossy(run_tool(llvm.command(llvm::CLANG)?.arg("-print-libgcc-file-name"))?);
            cache::write(&into.join("libgcc.a"), std::fs::read(libgcc.trim()).unwrap_or_else(|_| b"!<arch>\n".into()))
        })?;
        Ok(Self { libraries: [llvm.locate(llvm::MUSL)?, folder.join("libgcc.a")], folder })
    }

    pub fn file(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.join(name)
    }
}
