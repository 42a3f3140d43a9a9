//! Links compiled code at the addresses of a plan, and reads back what has to be loaded.

use std::collections::HashMap;
use std::fmt::Write;
use std::path::Path;
use std::time::Duration;

use iced_x86::{Decoder, DecoderOptions, Instruction};
use object::{Object, ObjectSection, ObjectSymbol};

use super::harness::global_section;
use super::plan::Plan;
use super::runtime::Runtime;
use crate::error::{Error, IoContext, Result};
use crate::process;
use crate::toolchain::{Toolchain, cache, llvm};

const SCRIPT: &str = include_str!("runtime/image.ld");

#[derive(Clone)]
pub struct Image {
    /// Code, constant pools and libraries' data, which lie together from `start`.
    pub start: u64,
    pub code: Vec<u8>,
    /// The initial bytes of each global, by its address.
    pub globals: HashMap<u64, Vec<u8>>,
    pub symbols: HashMap<String, u64>,
}

impl Image {
    pub fn instruction_at(&self, address: u64) -> Option<Instruction> {
        let code = self.code.get(address.checked_sub(self.start)? as usize..)?;
        Some(Decoder::with_ip(64, code, address, DecoderOptions::NONE).decode())
    }
}

/// One image for each placement. The inner error is the linker's, when code needs what no library has.
pub fn link(
    toolchain: &Toolchain,
    runtime: &Runtime,
    plan: &Plan,
    objects: &[Vec<u8>],
) -> Result<Result<[Image; 2], String>> {
    let scratch = toolchain.cache.scratch()?;
    for (number, object) in objects.iter().enumerate() {
        cache::write(&scratch.path().join(format!("{number}.o")), object)?;
    }
    let link_at = |placement: usize| -> Result<Result<Image, String>> {
        let mut globals: Vec<_> =
            plan.globals.iter().map(|(index, addresses)| (addresses[placement], global_section(*index))).collect();
        globals.sort();
        let mut lines = String::new();
        for (address, section) in globals {
            _ = writeln!(lines, "{section} {address:#x} : {{ KEEP(*({section})) }}");
        }
        cache::write(&scratch.path().join("image.ld"), SCRIPT.replace("/* GLOBALS */", &lines))?;

        let mut lld = toolchain.llvm.command(llvm::LLD)?;
        lld.current_dir(scratch.path()).args([
            "--static",
            "--nmagic",
            "--gc-sections",
            "--entry=0",
            "--script=image.ld",
            "-o",
            "image",
        ]);
        lld.args((0..objects.len()).map(|number| format!("{number}.o"))).args(&runtime.libraries);
        let output = process::run(&mut lld, b"", Duration::from_secs(600))?;
        if !output.succeeded() {
            return Ok(Err(output.stderr.lines().next().unwrap_or_default().replace("ld.lld: error: ", "")));
        }
        read(&scratch.path().join("image")).map(Ok)
    };
    Ok(match link_at(0)? {
        Ok(first) if plan.globals.is_empty() => Ok([first.clone(), first]),
        Ok(first) => link_at(1)?.map(|second| [first, second]),
        Err(complaint) => Err(complaint),
    })
}

fn read(path: &Path) -> Result<Image> {
    let bytes = std::fs::read(path).own_file(path)?;
    let unreadable = |error: object::Error| Error::Machine(format!("cannot read what lld linked: {error}"));
    let file = object::File::parse(&*bytes).map_err(unreadable)?;
    let symbols =
        file.symbols().filter_map(|symbol| Some((symbol.name().ok()?.to_owned(), symbol.address()))).collect();
    let mut image = Image { start: 0, code: Vec::new(), globals: HashMap::new(), symbols };

    let mut loaded: Vec<_> = file.sections().filter(|section| section.address() != 0).collect();
    loaded.sort_by_key(ObjectSection::address);
    image.start = loaded.first().map_or(0, ObjectSection::address);
    for section in loaded {
        let mut contents = section.data().map_err(unreadable)?.to_vec();
        contents.resize(section.size() as usize, 0);
        if section.name().is_ok_and(|name| name.starts_with(".wisel.global.")) {
            image.globals.insert(section.address(), contents);
        } else if section.address() < super::plan::FLAG {
            image.code.resize((section.address() - image.start) as usize, 0);
            image.code.extend(contents);
        }
    }
    Ok(image)
}
