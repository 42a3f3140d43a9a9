//! Files held in memory, by their paths: a part of llvm-project, the patches, or a `.td` folder.

use std::collections::BTreeMap;
use std::path::Path;

use include_dir::Dir;
use walkdir::WalkDir;

use super::cache::{self, Key};
use crate::error::{IoContext, Result};
use crate::text;

pub const X86: &str = "llvm/lib/Target/X86";
/// Only its headers are taken, for the one file of it that is patched. That is compiled without
/// assertions, like the rest of its library.
pub const VECTORIZER: &str = "llvm/lib/Transforms/Vectorize";

/// The parts of LLVM that are compiled again, with assertions, besides any that a patch touches.
/// `llvm_unreachable` does nothing in the prebuilt libraries, so the two files through which a
/// wide argument could vanish without a word are here too.
pub const OVERLAY: [&str; 10] = [
    X86,
    VECTORIZER,
    "llvm/lib/CodeGen/SelectionDAG",
    "llvm/lib/CodeGen/CallingConvLower.cpp",
    "llvm/lib/CodeGen/TargetLoweringBase.cpp",
    "llvm/lib/CodeGen/ScheduleDAG.cpp",
    "llvm/lib/Support/Debug.cpp",
    "llvm/lib/Support/DebugOptions.h",
    "llvm/tools/llc",
    "llvm/tools/opt",
];

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Tree(pub BTreeMap<String, String>);

impl Tree {
    pub fn embedded(folder: &Dir) -> Self {
        let mut tree = Self::default();
        for file in folder.files() {
            tree.insert(file.path().to_string_lossy(), text::decode(file.contents()));
        }
        tree.0.extend(folder.dirs().flat_map(|inner| Self::embedded(inner).0));
        tree
    }

    /// The files under `root/part` that `wanted` accepts, by their paths from `root`.
    /// Hidden files and folders are editors' business.
    pub fn read(root: &Path, part: &str, wanted: impl Fn(&str) -> bool) -> Result<Self> {
        let mut tree = Self::default();
        let top = root.join(part);
        let visible =
            |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
        for entry in WalkDir::new(&top).into_iter().filter_entry(visible) {
            let path = entry.map_err(std::io::Error::from).user_file("read", &top)?.into_path();
            let name = path.strip_prefix(root).unwrap_or(&path).to_string_lossy();
            if wanted(&name) && path.is_file() {
                tree.insert(name, text::read(&path)?);
            }
        }
        Ok(tree)
    }

    pub fn get(&self, path: &str) -> Option<&str> {
        self.0.get(path).map(String::as_str)
    }

    pub fn insert(&mut self, path: impl Into<String>, text: impl Into<String>) {
        self.0.insert(path.into(), text.into());
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> + Clone {
        self.0.iter().map(|(path, text)| (path.as_str(), text.as_str()))
    }

    /// The files under `folder`, by their paths from there.
    pub fn under(&self, folder: &str) -> Self {
        let inside =
            |(path, text): (&str, &str)| Some((path.strip_prefix(folder)?.strip_prefix('/')?.into(), text.into()));
        Self(self.iter().filter_map(inside).collect())
    }

    /// Adds all of `other` under `folder`.
    pub fn graft(&mut self, folder: &str, other: &Self) {
        for (path, text) in other.iter() {
            self.insert(format!("{folder}/{path}"), text);
        }
    }

    pub fn key(&self) -> Key {
        self.iter().fold(Key::new(), |key, (path, text)| key.with(path).with(text))
    }

    /// Writes the files that differ from those in `folder`, so that the rest keep their times.
    pub fn write(&self, folder: &Path) -> Result<()> {
        for (name, text) in self.iter() {
            let path = folder.join(name);
            if !std::fs::read(&path).is_ok_and(|old| old == text.as_bytes()) {
                cache::write(&path, text)?;
            }
        }
        Ok(())
    }

    /// As `write`, and removes every other file from `folder`.
    pub fn mirror(&self, folder: &Path) -> Result<()> {
        for entry in WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
            let name = entry.path().strip_prefix(folder).unwrap_or(entry.path()).to_string_lossy();
            if self.get(&name).is_none() {
                cache::remove(entry.path())?;
            }
        }
        self.write(folder)
    }
}
