//! Compiles a `.td` folder into the shared object that llc loads. See `llvm-patches/harness/module/`.

use std::collections::HashMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use rayon::prelude::*;

use crate::error::{Error, IoContext, Result};
use crate::process::{self, run_tool};
use crate::progress::Progress;
use crate::tablegen::folder::{CUSTOM, TdFolder};
use crate::tablegen::route::Route;
use crate::tablegen::{Compiled, Generator};
use crate::toolchain::cache::{self, Key, Shelf};
use crate::toolchain::tree::Tree;
use crate::toolchain::{Toolchain, llvm};

pub const FILE: &str = "module.so";
pub const FLAGS: [&str; 6] = ["-std=c++17", "-O0", "-w", "-fPIC", "-fno-exceptions", "-D_GNU_SOURCE"];
/// The generated matcher calls the selector's private members.
const GENERATED_FLAGS: [&str; 1] = ["-fno-access-control"];

pub const GENERATORS: [Generator; 5] =
    [Generator::Matcher, Generator::Instructions, Generator::Tables, Generator::AttPrinter, Generator::IntelPrinter];
/// What the module's sources call the output of each.
const GENERATED: [&str; 5] = [
    "X86GenWideDAGISel.inc",
    "X86GenWideInstrInfo.inc",
    "X86GenWideTables.inc",
    "X86GenWideAsmWriter.inc",
    "X86GenWideAsmWriter1.inc",
];
const NO_SCHEDULING: &str = "NoInstrModel";

/// One C++ file, and all that it includes besides the headers of llc.
struct Unit {
    main: String,
    files: Tree,
    /// Whether it is wisel's own, as against the user's.
    generated: bool,
}

pub fn build(
    toolchain: &Toolchain,
    folder: &TdFolder,
    compiled: &Compiled,
    programs: &Path,
    into: &Path,
    progress: Progress,
) -> Result<()> {
    let compiler = Compiler { toolchain, programs, folder, progress };
    let header = compiler.precompiled_header()?;
    let units = units(toolchain, folder, compiled);
    let objects: Vec<_> =
        units.par_iter().with_max_len(1).map(|unit| compiler.object(unit, &header)).collect::<Result<_>>()?;
    // -Bsymbolic, because llc has its own X86Wide::getISA, which calls this one.
    run_tool(
        toolchain.llvm.command(llvm::LLD)?.args(["-shared", "-Bsymbolic", "-o"]).arg(into.join(FILE)).args(objects),
    )?;
    Ok(())
}

fn units(toolchain: &Toolchain, folder: &TdFolder, compiled: &Compiled) -> [Unit; 3] {
    let sources = toolchain.patches.files.under("harness/module");
    let mut shared = Tree::default();
    shared.insert("Module.h", sources.get("Module.h").unwrap_or_default());
    let mut list = String::new();
    for (name, opcode, class) in numbering(compiled) {
        _ = writeln!(list, "WIDE_INSTRUCTION({name}, {opcode}, {class})");
    }
    shared.insert("WideInstructions.def", list);

    let generated = |main: &str, outputs: std::ops::Range<usize>, defines: &str| {
        let mut files = shared.clone();
        files.insert(main, format!("{defines}{}", sources.get(main).unwrap_or_default()));
        // A shift by an enumerator has clang try every operator<< in LLVM, which was half its time.
        let quick = |code: &str| code.replace("<<MCID::", "<<(int)MCID::").replace("<<MCOI::", "<<(int)MCOI::");
        outputs.for_each(|index| files.insert(GENERATED[index], quick(&compiled.outputs[index])));
        Unit { main: main.into(), files, generated: true }
    };
    let defines = if compiled.route == Route::Fast { "" } else { "#define WISEL_ONE_TABLE\n" };

    let mut custom = folder.files.clone();
    custom.0.retain(|name, _| !name.ends_with(".td"));
    if folder.custom().is_none() {
        custom.insert(CUSTOM, toolchain.patches.files.under("backend/X86").get(CUSTOM).unwrap_or_default());
    }
    [
        generated("Selector.cpp", 0..1, defines),
        generated("Tables.cpp", 1..GENERATED.len(), ""),
        Unit { main: folder.custom().unwrap_or(CUSTOM).into(), files: custom, generated: false },
    ]
}

/// Each of the folder's instructions, with its opcode and scheduling class in the module's tables.
fn numbering(compiled: &Compiled) -> Vec<(&str, &str, &str)> {
    let info = &compiled.outputs[1];
    let classes: HashMap<_, _> = scheduling_classes(info).map(|(name, number)| (number, name)).collect();
    // { OPCODE, OPERANDS, DEFS, SIZE, CLASS, ... },  // Inst #OPCODE = NAME
    let rows: HashMap<_, _> = info
        .lines()
        .filter_map(|line| {
            let (fields, comment) = line.split_once("// Inst #")?;
            let (opcode, name) = comment.split_once(" = ")?;
            Some((name, (opcode, *classes.get(fields.split(',').nth(4)?.trim())?)))
        })
        .collect();
    let own = compiled.isa.instructions.iter().filter_map(|instruction| rows.get_key_value(instruction.name.as_str()));
    // By name, as in the ordinary form.
    let mut numbered: Vec<_> = own.map(|(name, (opcode, class))| (*name, *opcode, *class)).collect();
    numbered.sort_unstable();
    numbered
}

fn scheduling_classes(instr_info: &str) -> impl Iterator<Item = (&str, &str)> {
    let enumeration = instr_info.split_once("namespace Sched {").map_or("", |(_, rest)| rest);
    let lines = enumeration.lines().take_while(|line| !line.contains('}'));
    lines.filter_map(|line| line.trim().trim_end_matches(',').split_once("\t= "))
}

/// The generated C++ that says which types are legal, and where.
pub fn type_table(compiled: &Compiled) -> &str {
    let tables = &compiled.outputs[2];
    tables.split_once("X86WideTypes[] = {").and_then(|(_, rest)| rest.split("#endif").next()).unwrap_or(tables)
}

/// A module can only use the scheduling classes that llc was compiled with.
pub fn unknown_scheduling_class(compiled: &Compiled, programs: &Path) -> Result<Option<String>> {
    let mut scheduled = numbering(compiled);
    scheduled.retain(|(_, _, class)| *class != NO_SCHEDULING);
    if scheduled.is_empty() {
        return Ok(None);
    }
    let stock = cache::read(&programs.join("include/X86GenInstrInfo.inc"))?;
    let known: HashMap<_, _> = scheduling_classes(&stock).collect();
    let unknown = scheduled.iter().find(|(_, _, class)| !known.contains_key(class));
    Ok(unknown.map(|(name, _, class)| format!("{name} needs the new scheduling class {class}")))
}

struct Compiler<'a> {
    toolchain: &'a Toolchain,
    programs: &'a Path,
    folder: &'a TdFolder,
    progress: Progress<'a>,
}

impl Compiler<'_> {
    fn command(&self) -> Result<Command> {
        let mut clang = self.toolchain.llvm.command(llvm::CLANGXX)?;
        clang.args(FLAGS).arg("-I").arg(self.programs.join("include")).arg("-I").arg(self.toolchain.llvm.include());
        Ok(clang)
    }

    /// A precompiled header holds the paths of its sources, so the key does too.
    fn key(&self) -> Key {
        Key::new().with_path(self.programs).with(FLAGS.concat())
    }

    fn precompiled_header(&self) -> Result<PathBuf> {
        let entry = self.toolchain.cache.entry(Shelf::Pieces, self.key(), self.progress, |into| {
            cache::write(
                &into.join("Prefix.h"),
                self.toolchain.patches.files.get("harness/module/Prefix.h").unwrap_or_default(),
            )?;
            let mut clang = self.command()?;
            // Without times, the header stays good when its sources are copied or published again.
            clang.args(GENERATED_FLAGS).args([
                "-fpch-instantiate-templates",
                "-Xclang",
                "-fno-pch-timestamp",
                "-x",
                "c++-header",
            ]);
            run_tool(clang.arg(into.join("Prefix.h")).arg("-o").arg(into.join("Prefix.pch"))).map(drop)
        })?;
        Ok(entry.join("Prefix.pch"))
    }

    fn object(&self, unit: &Unit, header: &Path) -> Result<PathBuf> {
        let cache = &self.toolchain.cache;
        let entry = cache.entry(Shelf::Pieces, self.key().with(unit.files.key()), self.progress, |into| {
            let scratch = cache.scratch()?;
            unit.files.write(scratch.path())?;
            let mut clang = self.command()?;
            // The user's file gets no help that it would lack once exported.
            if unit.generated {
                clang.args(GENERATED_FLAGS).arg("-include-pch").arg(header);
            }
            clang
                .current_dir(scratch.path())
                .args(["-I.", "-ferror-limit=5", "-o", "unit.o", "-c"])
                .arg(format!("./{}", unit.main));
            let output = process::run(&mut clang, b"", Duration::from_secs(600))?;
            if !output.succeeded() {
                return Err(self.blame(unit, &output.stderr));
            }
            std::fs::copy(scratch.path().join("unit.o"), into.join("unit.o")).map(drop).own_file(into)
        })?;
        Ok(entry.join("unit.o"))
    }

    fn blame(&self, unit: &Unit, errors: &str) -> Error {
        let title = self.folder.title();
        if errors.contains("No space left") {
            return Error::Machine("the disk is full; free some space, or set WISEL_CACHE".into());
        }
        Error::Finding(if unit.generated {
            let errors: Vec<_> = errors.lines().filter(|line| !line.starts_with("In file included")).collect();
            format!("C++ code in a predicate or transform of {title} does not compile:\n{}", errors.join("\n"))
        } else {
            let errors = errors.trim_end().replace(&format!("./{}", unit.main), &self.folder.show(&unit.main));
            format!("the C++ file of {title} does not compile:\n{errors}")
        })
    }
}
