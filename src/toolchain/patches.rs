//! `llvm-patches/`, applied in memory.

use std::path::Path;

use include_dir::{Dir, include_dir};

use super::cache::Key;
use super::source::Source;
use super::tree::{Tree, X86};
use crate::error::{Error, Result};

static EMBEDDED: Dir = include_dir!("$CARGO_MANIFEST_DIR/llvm-patches");

/// The patch that only the loading form has.
const LOADER: &str = "harness/0002-load-module.patch";

/// How llc comes by the wide instructions.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// They are compiled in, with one matcher table: the backend as `wisel export` writes it.
    Ordinary,
    /// It loads them from a module when it starts.
    Loading,
}

pub struct Patches {
    pub files: Tree,
    pub key: Key,
}

/// A `.patch` file: a commit message, a line `---`, and a diff as git writes it.
pub struct Patch<'a> {
    pub name: &'a str,
    pub message: &'a str,
    pub diff: &'a str,
}

impl Patches {
    /// Those in `$WISEL_PATCHES`, or else those embedded.
    pub fn load() -> Result<Self> {
        let files = match std::env::var_os("WISEL_PATCHES").filter(|folder| !folder.is_empty()) {
            Some(folder) => Tree::read(Path::new(&folder), "", |_| true)?,
            None => Tree::embedded(&EMBEDDED),
        };
        if files.get(LOADER).is_none() {
            return Err(Error::Input(format!(
                "WISEL_PATCHES must name a copy of llvm-patches/, but {LOADER} is not in it"
            )));
        }
        Ok(Self { key: files.key(), files })
    }

    /// The patches under `folder`, in order.
    pub fn series(&self, folder: &str) -> impl Iterator<Item = Patch<'_>> {
        let patches = self.files.iter().filter(move |(name, _)| name.starts_with(folder) && name.ends_with(".patch"));
        patches.map(|(name, text)| {
            let (message, diff) = text.split_once("\n---\n").unwrap_or(("", text));
            Patch { name, message, diff }
        })
    }

    /// The files that the patches change or add, as `form` has them.
    pub fn apply(&self, source: &Source, form: Form) -> Result<Tree> {
        let mut tree = Tree::default();
        for patch in self.series("").filter(|patch| form == Form::Loading || patch.name != LOADER) {
            patch.apply(source, &mut tree)?;
        }
        tree.graft(X86, &self.files.under("backend/X86"));
        tree.graft("llvm/include", &self.files.under("harness/include"));
        if form == Form::Loading {
            tree.graft(X86, &self.files.under("harness/X86"));
        }
        Ok(tree)
    }
}

impl Patch<'_> {
    fn apply(&self, source: &Source, tree: &mut Tree) -> Result<()> {
        for diff in format!("\n{}", self.diff).split("\ndiff --git ").skip(1) {
            let (header, body) = diff.split_once('\n').unwrap_or((diff, ""));
            let path = header.rsplit(" b/").next().unwrap_or(header);
            let failed = |why: String| {
                Error::Input(format!(
                    "{} does not apply to {path}: {why}\nthe source at {} must be LLVM 19 as released, or close to it",
                    self.name,
                    source.root.display()
                ))
            };
            let body = format!("{}\n", body.strip_suffix('\n').unwrap_or(body));
            let hunks = diffy::Patch::from_str(&body).map_err(|error| failed(error.to_string()))?;
            let old = tree.0.remove(path).map_or_else(|| source.read(path), Ok)?;
            tree.insert(path, diffy::apply(&old, &hunks).map_err(|error| failed(error.to_string()))?);
        }
        Ok(())
    }
}
