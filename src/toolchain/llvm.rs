//! The installed, unpatched LLVM 19, and the other programs that wisel runs.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::cache::Key;
use crate::error::{Error, Result};

/// A file that wisel needs, and the Debian package that has it.
#[derive(Debug, Clone, Copy)]
pub struct Need {
    pub name: &'static str,
    pub package: &'static str,
    place: Place,
}

#[derive(Debug, Clone, Copy)]
enum Place {
    LlvmBin,
    OnPath,
    OneOf(&'static [&'static str]),
}

const fn need(name: &'static str, package: &'static str, place: Place) -> Need {
    Need { name, package, place }
}

pub const CLANG: Need = need("clang", "clang-19", Place::LlvmBin);
pub const CLANGXX: Need = need("clang++", "clang-19", Place::LlvmBin);
pub const LLD: Need = need("ld.lld", "lld-19", Place::LlvmBin);
pub const LLC: Need = need("llc", "llvm-19", Place::LlvmBin);
pub const OPT: Need = need("opt", "llvm-19", Place::LlvmBin);
pub const CONFIG: Need = need("llvm-config", "llvm-19", Place::LlvmBin);
pub const REDUCE: Need = need("llvm-reduce", "llvm-19", Place::LlvmBin);
pub const TABLEGEN: Need = need("llvm-tblgen", "llvm-19", Place::LlvmBin);
pub const NINJA: Need = need("ninja", "ninja-build", Place::OnPath);
pub const TAR: Need = need("tar", "tar", Place::OnPath);
pub const XZ: Need = need("xz", "xz-utils", Place::OnPath);
pub const BOCHS: Need = need("bochs", "bochs bochs-term", Place::OnPath);
pub const VGA_BIOS: Need = need(
    "vgabios.bin",
    "vgabios",
    Place::OneOf(&["/usr/share/vgabios/vgabios.bin", "/usr/share/bochs/VGABIOS-lgpl-latest"]),
);
pub const MUSL: Need = need(
    "musl's libc.a",
    "musl-dev",
    Place::OneOf(&[
        "/usr/lib/x86_64-linux-musl/libc.a",
        "/usr/lib/musl/lib/libc.a",
        "/usr/x86_64-linux-musl/lib64/libc.a",
    ]),
);

pub const NEEDS: [Need; 14] =
    [CLANG, CLANGXX, LLD, LLC, OPT, CONFIG, REDUCE, TABLEGEN, NINJA, TAR, XZ, BOCHS, VGA_BIOS, MUSL];

pub fn on_path(program: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH")?;
    std::env::split_paths(&path).map(|folder| folder.join(program)).find(|file| file.is_file())
}

pub struct Llvm {
    pub prefix: PathBuf,
    pub version: String,
    /// Changes when the libraries, the headers or the compiler do.
    pub key: Key,
}

impl Llvm {
    /// Looks at `$WISEL_LLVM`, or else beside the LLVM that wisel links and in Debian's place.
    /// A plain `llvm-config` on the path is often another version.
    pub fn find() -> Result<Self> {
        if let Some(prefix) = std::env::var_os("WISEL_LLVM").filter(|prefix| !prefix.is_empty()) {
            return Self::at(Path::new(&prefix));
        }
        let linked = Some(PathBuf::from(env!("WISEL_LLVM_CONFIG")))
            .and_then(|config| if config.is_absolute() { Some(config) } else { on_path(config.to_str()?) })
            .and_then(|config| Some(config.canonicalize().ok()?.parent()?.parent()?.to_owned()));
        linked.and_then(|prefix| Self::at(&prefix).ok()).map_or_else(|| Self::at(Path::new("/usr/lib/llvm-19")), Ok)
    }

    fn at(prefix: &Path) -> Result<Self> {
        let unfit = |why: &str| {
            Error::Machine(format!(
                "the LLVM at {} {why}\ninstall LLVM 19 (`apt-get install llvm-19-dev`), or set WISEL_LLVM to its prefix",
                prefix.display()
            ))
        };
        let prefix = prefix.canonicalize().map_err(|_| unfit("does not exist"))?;
        let header = |name| std::fs::read_to_string(prefix.join("include/llvm/Config").join(name));
        let (Ok(config), Ok(abi)) = (header("llvm-config.h"), header("abi-breaking.h")) else {
            return Err(unfit("has no headers"));
        };
        let version = define(&config, "LLVM_VERSION_STRING").unwrap_or("unknown").trim_matches('"');
        if !version.starts_with("19.") {
            return Err(unfit(&format!("is version {version}")));
        }
        if define(&abi, "LLVM_ENABLE_ABI_BREAKING_CHECKS") != Some("0") || define(&config, "LLVM_ENABLE_DUMP").is_none()
        {
            return Err(unfit("must be built with LLVM_ENABLE_DUMP and without ABI-breaking checks"));
        }
        if !prefix.join("lib/libLLVMCodeGen.a").exists() {
            return Err(unfit("has no static libraries"));
        }

        let entries = std::fs::read_dir(prefix.join("lib")).into_iter().flatten().flatten();
        let mut files: Vec<_> = entries
            .filter(|entry| entry.file_name().to_string_lossy().starts_with("libLLVM"))
            .map(|entry| entry.path())
            .collect();
        files.sort();
        files.extend([CLANGXX, LLD, TABLEGEN].map(|tool| prefix.join("bin").join(tool.name)));
        let key = Key::new().with(&config).with_stamps(files);
        Ok(Self { version: version.to_owned(), prefix, key })
    }

    pub fn locate(&self, need: Need) -> Result<PathBuf> {
        let found = match need.place {
            Place::LlvmBin => Some(self.prefix.join("bin").join(need.name)).filter(|file| file.is_file()),
            Place::OnPath => on_path(need.name),
            Place::OneOf(places) => places.iter().map(PathBuf::from).find(|file| file.is_file()),
        };
        found.ok_or_else(|| {
            Error::Machine(format!("{} is missing\ninstall it with `apt-get install {}`", need.name, need.package))
        })
    }

    pub fn command(&self, program: Need) -> Result<Command> {
        self.locate(program).map(Command::new)
    }

    pub fn include(&self) -> PathBuf {
        self.prefix.join("include")
    }
}

/// The value of a `#define` in a configuration header.
fn define<'a>(header: &'a str, name: &str) -> Option<&'a str> {
    header.lines().find_map(|line| {
        let mut words = line.strip_prefix("#define")?.split_whitespace();
        (words.next()? == name).then(|| words.next().unwrap_or(""))
    })
}
