//! LLVM's source: from the distribution's source package, or a tree or tarball that the user names.
//! Neither the user's tree nor the system's apt set-up is ever written to.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use walkdir::WalkDir;

use super::cache::{self, Cache, Key, Shelf};
use super::llvm::{self, Llvm};
use super::tree;
use crate::error::{Error, IoContext, Result};
use crate::process::{lossy, run_tool};
use crate::progress::{Event, Progress};

const PACKAGE: &str = "llvm-toolchain-19";
const VERSION_FILE: &str = "cmake/Modules/LLVMVersion.cmake";
const UNPACKED: [&str; 9] = [
    VERSION_FILE,
    "llvm/include/llvm",
    "llvm/lib/CodeGen",
    "llvm/lib/Support",
    "llvm/lib/Target/X86",
    "llvm/lib/Transforms/Vectorize",
    "llvm/test/CodeGen/X86",
    "llvm/tools/llc",
    "llvm/tools/opt",
];
const NAME_IT: &str = "name an llvm-project tree or tarball with `wisel setup --llvm-source PATH`";

pub struct Source {
    /// The top of llvm-project.
    pub root: PathBuf,
    pub key: Key,
}

impl Source {
    pub fn get(named: Option<PathBuf>, llvm: &Llvm, cache: &Cache, progress: Progress) -> Result<Self> {
        let (root, key) = match named.or_else(|| remembered(cache)) {
            Some(tree) if tree.is_dir() => {
                let root = top_of_tree(&tree)?;
                let files = tree::OVERLAY.iter().flat_map(|part| WalkDir::new(root.join(part)).sort_by_file_name());
                let key = Key::new().with_stamps(files.flatten().map(|entry| entry.into_path()));
                (root, key)
            }
            Some(tarball) => {
                let tarball = tarball.canonicalize().user_file("read LLVM's source from", &tarball)?;
                let key = Key::new().with_stamps([tarball.clone()]);
                let root = cache.entry(Shelf::Source, key, progress, |into| {
                    unpack(&tarball, into, llvm, progress).map_err(|error| {
                        Error::Input(format!("{} is not a tarball of llvm-project: {error}", tarball.display()))
                    })
                })?;
                (root, key)
            }
            None => {
                let key = packaged_key(llvm);
                let root = cache.entry(Shelf::Source, key, progress, |into| {
                    let scratch = cache.scratch()?;
                    progress(Event::Note("fetching LLVM's source package (165 MB)"));
                    unpack(&download(llvm, scratch.path())?, into, llvm, progress)
                })?;
                (root, key)
            }
        };
        check_version(&root, llvm)?;
        Ok(Self { root, key })
    }

    /// Where the source is, if getting it would fetch nothing.
    pub fn existing(named: Option<PathBuf>, llvm: &Llvm, cache: &Cache) -> Option<PathBuf> {
        named.or_else(|| remembered(cache)).or_else(|| cache.find(Shelf::Source, packaged_key(llvm)))
    }

    /// Makes `path` the source for later commands that name none.
    pub fn remember(path: &Path, cache: &Cache) -> Result<()> {
        let path = path.canonicalize().user_file("read", path)?;
        cache::write(&cache.path(Shelf::Source, "chosen"), path.as_os_str().as_encoded_bytes())
    }

    pub fn read(&self, path: &str) -> Result<String> {
        let file = self.root.join(path);
        std::fs::read(&file).map(lossy).map_err(|error| {
            Error::Machine(format!(
                "LLVM's source lacks {}: {error}\nrun `wisel setup --clean`, or {NAME_IT}",
                file.display()
            ))
        })
    }

    pub fn x86(&self) -> PathBuf {
        self.root.join(tree::X86)
    }
}

fn packaged_key(llvm: &Llvm) -> Key {
    Key::new().with(&llvm.version).with(UNPACKED.concat())
}

fn remembered(cache: &Cache) -> Option<PathBuf> {
    use std::os::unix::ffi::OsStringExt;
    let chosen = cache.path(Shelf::Source, "chosen");
    cache::mark_used(&chosen);
    Some(OsString::from_vec(std::fs::read(chosen).ok()?).into())
}

/// Accepts llvm-project, or its `llvm` folder.
fn top_of_tree(tree: &Path) -> Result<PathBuf> {
    let tree = tree.canonicalize().user_file("read", tree)?;
    let top = tree.ancestors().take(2).find(|top| top.join(tree::X86).is_dir());
    top.map(Path::to_owned).ok_or_else(|| {
        Error::Input(format!("{} is not LLVM's source: it has no {}\n{NAME_IT}", tree.display(), tree::X86))
    })
}

fn check_version(root: &Path, llvm: &Llvm) -> Result<()> {
    // Before LLVM 19, the version stood in the main CMakeLists.txt.
    let text = [VERSION_FILE, "llvm/CMakeLists.txt"]
        .iter()
        .find_map(|file| std::fs::read_to_string(root.join(file)).ok())
        .unwrap_or_default();
    let part = |name| {
        let (_, rest) = text.split_once(&format!("set(LLVM_VERSION_{name} "))?;
        Some(rest.split_once(')')?.0.trim())
    };
    let version = ["MAJOR", "MINOR", "PATCH"].map(|name| part(name).unwrap_or("?")).join(".");
    if llvm.version.split(|c: char| c != '.' && !c.is_ascii_digit()).next() == Some(&version) {
        return Ok(());
    }
    Err(Error::Input(format!(
        "the source at {} is LLVM {version}, but the installed libraries are {}\nthey must be the same: {NAME_IT}",
        root.display(),
        llvm.version
    )))
}

/// Fetches the upstream tarball with apt, whose lists and settings all lie in `scratch`.
/// apt checks the archive's signature and the tarball's hash.
fn download(llvm: &Llvm, scratch: &Path) -> Result<PathBuf> {
    let failed = |why: &str| Error::Machine(format!("cannot fetch LLVM's source: {why}\n{NAME_IT}"));
    let apt = llvm::on_path("apt-get").ok_or_else(|| failed("this system has no apt"))?;
    cache::write(&scratch.join("sources.list"), source_lines(&apt)?)?;
    cache::write(&scratch.join("lists/partial/.keep"), "")?;
    cache::write(&scratch.join("empty/.keep"), "")?;

    let private_apt = |arguments: &[&str]| {
        let mut command = Command::new(&apt);
        for (option, name) in [
            ("Dir::Etc::SourceList=", "sources.list"),
            ("Dir::Etc::SourceParts=", "empty"),
            ("Dir::State::Lists=", "lists"),
            ("Dir::Cache=", "cache"),
        ] {
            let mut setting = OsString::from(option);
            setting.push(scratch.join(name));
            command.arg("-o").arg(setting);
        }
        // The system's hooks would refresh its own caches from these lists.
        command.args(["-c", "no-hooks.conf"]).args(arguments).current_dir(scratch);
        run_tool(&mut command).map(lossy).map_err(|error| failed(&error.to_string()))
    };
    cache::write(
        &scratch.join("no-hooks.conf"),
        "#clear APT::Update::Pre-Invoke;\n#clear APT::Update::Post-Invoke;\n#clear APT::Update::Post-Invoke-Success;\n",
    )?;
    // A third-party repository with no sources is an error to apt, but not to us.
    let updated = private_apt(&["update"]);
    if let Err(error) = private_apt(&["source", "--download-only", "--tar-only", PACKAGE]) {
        return Err(updated.err().unwrap_or(error));
    }
    let tarball = scratch.join(format!("{PACKAGE}_{}.orig.tar.xz", llvm.version));
    if !tarball.exists() {
        return Err(failed(&format!("the source package is not version {}; upgrade llvm-19-dev", llvm.version)));
    }
    Ok(tarball)
}

/// A `deb-src` line for each repository that the system installs from.
fn source_lines(apt: &Path) -> Result<String> {
    let targets = run_tool(Command::new(apt).args([
        "indextargets",
        "--no-release-info",
        "--format",
        "deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)",
        "Identifier: Packages",
    ]))?;
    let targets = lossy(targets);
    let lines: BTreeSet<_> = targets.lines().filter(|line| !line.contains("$(")).collect();
    Ok(lines.into_iter().flat_map(|line| [line, "\n"]).collect())
}

fn unpack(tarball: &Path, into: &Path, llvm: &Llvm, progress: Progress) -> Result<()> {
    progress(Event::Note("unpacking LLVM's source"));
    let mut tar = llvm.command(llvm::TAR)?;
    tar.args(["--extract", "--force-local", "--no-same-owner", "--strip-components=1"])
        .args(["--wildcards", "--no-wildcards-match-slash", "--file"])
        .arg(tarball)
        .args(UNPACKED.map(|part| format!("*/{part}")))
        .env("XZ_OPT", "--threads=0")
        .current_dir(into);
    run_tool(&mut tar).map(drop)
}
