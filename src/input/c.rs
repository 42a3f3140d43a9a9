//! C to IR, unoptimized: the vectorizing is left to the patched opt.

use std::path::Path;

use super::ir::TRIPLE;
use crate::backend::llc::Target;
use crate::error::{Error, Result};
use crate::process::{self, lossy};
use crate::toolchain::llvm::{self, Llvm};

pub fn compile(text: &str, name: &str, llvm: &Llvm, target: &Target) -> Result<String> {
    let mut clang = llvm.command(llvm::CLANG)?;
    clang.args([
        "-x",
        "c",
        "-S",
        "-emit-llvm",
        "-O2",
        "-Xclang",
        "-disable-llvm-passes",
        "-fno-discard-value-names",
        "-fno-ident",
    ]);
    clang.arg(format!("--target={TRIPLE}")).arg(format!("-march={}", target.cpu()));
    for feature in ["+avx512f", "+evex512"]
        .into_iter()
        .chain(target.mattr.iter().map(String::as_str))
        .filter(|flag| !flag.ends_with("vr2048"))
    {
        clang.args(["-Xclang", "-target-feature", "-Xclang", feature]);
    }
    // The text is decoded already, so it goes in on standard input, under its own name.
    clang.arg("-iquote").arg(Path::new(".").join(name).parent().unwrap_or(Path::new("."))).args(["-o", "-", "-"]);
    let quoted = name.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
    let output = process::run(&mut clang, format!("#line 1 \"{quoted}\"\n{text}").as_bytes(), target.timeout)?;
    if !output.succeeded() {
        return Err(Error::Input(format!("clang cannot compile {name}:\n{}", output.stderr.trim_end())));
    }
    Ok(lossy(output.stdout))
}
