//! Builds llc and opt from a few recompiled parts of LLVM and the prebuilt rest.
//!
//! One Ninja folder serves every build, so a change recompiles only what depends on it, and an
//! interrupted build resumes. Each result is then copied out to an entry that never changes.
//!
//! ```text
//! llvm/              the patched source that both forms share
//! loading/X86/       the target, as each form has it
//! ordinary/X86/
//! FORM/generated/    TableGen's output
//! ```

use std::fmt::Write;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use super::Toolchain;
use super::cache::{self, Key, Shelf};
use super::llvm;
use super::patches::Form;
use super::tree::{OVERLAY, Tree, VECTORIZER, X86};
use crate::error::{Error, IoContext, Result};
use crate::process::{bind_to_parent, cannot_start, lossy, run_tool};
use crate::progress::{Event, Progress};
use crate::text;

/// In the loading form these are part of the module.
const MODULE_SOURCES: [&str; 2] = ["X86WideISA.cpp", "X86WideCustom.cpp"];
const COMPONENTS: &str = "asmprinter bitwriter cfguard codegen globalisel irreader mcdisassembler mirparser passes";
const PCH: &str = "objects/OverlayPrefix.pch";

/// Returns a folder with `llc`, `opt` and the headers that they were compiled from.
/// `wide` is what goes beside `X86.td`, and `wide_key` stands for whatever in it matters.
pub fn programs(toolchain: &Toolchain, form: Form, wide: &Tree, wide_key: Key, progress: Progress) -> Result<PathBuf> {
    let Toolchain { llvm, cache, .. } = toolchain;
    let key = toolchain.key().with(name(form)).with(wide_key);
    cache.entry(Shelf::Programs, key, progress, |entry| {
        llvm.locate(llvm::CLANGXX).and(llvm.locate(llvm::LLD))?;
        // Ninja goes by times, which a package upgrade can set back; and a precompiled header
        // holds absolute paths.
        let work_key = Key::new().with(llvm.key).with_path(cache.root());
        let _lock = cache.lock(Shelf::Work, work_key, progress)?;
        let work = cache.path(Shelf::Work, work_key);
        cache::mark_used(&work);
        cache.sweep(Shelf::Work);
        progress(Event::Note("building the patched llc (a few minutes the first time)"));
        stage(toolchain, form, wide, &work)?;
        run_ninja(toolchain, &work, form, progress)?;
        publish(&work, form, entry)
    })
}

fn name(form: Form) -> &'static str {
    match form {
        Form::Ordinary => "ordinary",
        Form::Loading => "loading",
    }
}

fn stage(toolchain: &Toolchain, form: Form, wide: &Tree, work: &Path) -> Result<()> {
    let mut all = Tree::default();
    for part in OVERLAY {
        let wanted = |path: &str| !path.contains("/MCA/") && (part != VECTORIZER || path.ends_with(".h"));
        all.0.extend(Tree::read(&toolchain.source.root, part, wanted)?.0);
    }
    all.0.extend(toolchain.patches.apply(&toolchain.source, form)?.0);
    all.graft(X86, wide);
    let target = all.under(X86);
    all.0.retain(|path, _| !path.starts_with(X86));
    let shared = all.under("llvm");

    shared.mirror(&work.join("llvm"))?;
    target.mirror(&work.join(name(form)).join("X86"))?;
    let link = work.join("prefix");
    if link.read_link().is_err() {
        std::os::unix::fs::symlink(&toolchain.llvm.prefix, &link).own_file(&link)?;
    }

    let mut manifests = Tree::default();
    manifests.insert("rules.ninja", toolchain.patches.files.get("harness/rules.ninja").unwrap_or_default());
    manifests.insert(format!("{}.ninja", name(form)), form_manifest(form, &target, &shared));
    manifests.write(work)?;
    cache::write(&work.join("build.ninja"), shared_manifest(toolchain, &shared, work)?)
}

fn sources(tree: &Tree) -> impl Iterator<Item = &str> {
    tree.iter().map(|(path, _)| path).filter(|path| path.ends_with(".cpp"))
}

fn shared_manifest(toolchain: &Toolchain, shared: &Tree, work: &Path) -> Result<String> {
    let mut config = toolchain.llvm.command(llvm::CONFIG)?;
    let libraries = lossy(run_tool(config.args(["--link-static", "--libs"]).args(COMPONENTS.split(' ')))?);
    let libraries: Vec<_> = libraries.split_whitespace().filter(|flag| flag.starts_with("-l")).collect();

    let mut ninja = format!("include rules.ninja\nlibs = {} -lz -lzstd\npch = {PCH}\n", libraries.join(" "));
    _ = writeln!(ninja, "build {PCH}: pch llvm/include/OverlayPrefix.h");
    for file in sources(shared) {
        let rule = if format!("llvm/{file}").starts_with(VECTORIZER) { "release" } else { "compile" };
        _ = writeln!(ninja, "build objects/{file}.o: {rule} llvm/{file} | {PCH}");
    }
    // Both forms stay in the graph, or Ninja would forget the idle one's dependencies.
    for manifest in [Form::Loading, Form::Ordinary].map(|form| format!("{}.ninja", name(form))) {
        if work.join(&manifest).exists() {
            _ = writeln!(ninja, "subninja {manifest}");
        }
    }
    Ok(ninja)
}

fn form_manifest(form: Form, target: &Tree, shared: &Tree) -> String {
    let dir = name(form);
    let mut ninja = format!("dir = {dir}/X86\nincludes = -I{dir}/X86 -I{dir}/generated\n");

    let mut tables = String::new();
    for (output, backend) in tablegen_runs(target.get("CMakeLists.txt").unwrap_or_default()) {
        // Only llvm-exegesis reads the first, and only the module's sources the second.
        if output != "X86GenExegesis.inc" && (form, output) != (Form::Loading, "X86GenWideTables.inc") {
            _ = writeln!(ninja, "build {dir}/generated/{output}: tablegen {dir}/X86/X86.td\n  backend = {backend}");
            _ = write!(tables, " {dir}/generated/{output}");
        }
    }

    // The largest go first, so that no core waits for them at the end.
    let mut files: Vec<_> =
        sources(target).filter(|file| form == Form::Ordinary || !MODULE_SOURCES.contains(file)).collect();
    files.sort_by_key(|file| std::cmp::Reverse(target.get(file).map(str::len)));
    let mut objects = String::new();
    for file in files {
        let rule = if file == "WiselModule.cpp" { "optimize" } else { "compile" };
        _ = writeln!(ninja, "build {dir}/objects/{file}.o: {rule} {dir}/X86/{file} | {PCH} ||{tables}");
        _ = write!(objects, " {dir}/objects/{file}.o");
    }

    for program in ["llc", "opt"] {
        _ = write!(ninja, "build {dir}/{program}: link{objects}");
        let own = format!("tools/{program}/");
        for file in sources(shared).filter(|file| file.starts_with(&own) || !file.starts_with("tools/")) {
            _ = write!(ninja, " objects/{file}.o");
        }
        ninja.push('\n');
    }
    ninja
}

/// Each `tablegen(LLVM OUTPUT FLAGS)` of a CMakeLists.txt.
fn tablegen_runs(cmake: &str) -> impl Iterator<Item = (&str, String)> {
    cmake.split("tablegen(LLVM ").skip(1).filter_map(|call| {
        let mut words = call.split_once(')')?.0.split_whitespace();
        Some((words.next()?, words.collect::<Vec<_>>().join(" ")))
    })
}

fn run_ninja(toolchain: &Toolchain, work: &Path, form: Form, progress: Progress) -> Result<()> {
    let mut command = toolchain.llvm.command(llvm::NINJA)?;
    let (reader, writer) = std::io::pipe().own_file(work)?;
    command
        .arg(format!("-j{}", jobs()))
        .args(["llc", "opt"].map(|program| format!("{}/{program}", name(form))))
        .current_dir(work)
        .env("NINJA_STATUS", "wisel-step %f %t ")
        .stdin(Stdio::null())
        .stderr(writer.try_clone().own_file(work)?)
        .stdout(writer);
    // On SIGTERM, Ninja stops its compilers and removes what they half wrote.
    let mut ninja =
        bind_to_parent(&mut command, libc::SIGTERM).spawn().map_err(|error| cannot_start(&command, &error))?;
    drop(command);

    let mut complaints = String::new();
    for line in BufReader::new(reader).split(b'\n').map_while(Result::ok).map(lossy) {
        match parse_step(&line) {
            Some(step) => progress(step),
            None => _ = writeln!(complaints, "{line}"),
        }
    }
    if ninja.wait().own_file(work)?.success() {
        return Ok(());
    }
    // After `FAILED:` come the output's name and the command.
    let complaints: Vec<_> = complaints.lines().filter(|line| !line.starts_with("prefix/bin/")).take(40).collect();
    let complaints = text::tail(&complaints.join("\n"), 40);
    let blames_wide = |line: &str| line.contains("X86Wide") && line.contains("error") || line.contains("/generated/");
    Err(if complaints.lines().any(blames_wide) && !complaints.contains("No space left") {
        Error::Finding(format!("the backend does not build with this .td folder:\n{complaints}"))
    } else {
        Error::Machine(format!(
            "building LLVM failed:\n{complaints}\nrun `wisel doctor`; the build resumes where it stopped, or starts again after `wisel setup --clean`"
        ))
    })
}

fn parse_step(line: &str) -> Option<Event<'_>> {
    let mut words = line.strip_prefix("wisel-step ")?.splitn(3, ' ');
    let (done, total) = (words.next()?.parse().ok()?, words.next()?.parse().ok()?);
    Some(Event::Step { done, total, step: words.next()?.rsplit('/').next()? })
}

/// One job a core, as far as memory allows: the largest job takes nearly 2 GB.
fn jobs() -> usize {
    // SAFETY: sysconf only reads a constant of the system.
    let bytes = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) * libc::sysconf(libc::_SC_PAGESIZE) };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    cores.min(usize::try_from(bytes >> 31).unwrap_or(1)).max(1)
}

fn publish(work: &Path, form: Form, entry: &Path) -> Result<()> {
    let built = work.join(name(form));
    // Moved, not linked: a damaged entry is then mended by linking again.
    for program in ["llc", "opt"] {
        std::fs::rename(built.join(program), entry.join(program)).own_file(entry)?;
    }
    let is_header =
        |path: &str| !path.ends_with(".cpp") || path == "X86ISelDAGToDAG.cpp" || MODULE_SOURCES.contains(&path);
    for folder in [built.join("X86"), built.join("generated"), work.join("llvm/include")] {
        Tree::read(&folder, "", |path| is_header(path) && !path.ends_with(".td"))?.write(&entry.join("include"))?;
    }
    Ok(())
}
