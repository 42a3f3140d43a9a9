//! The user's `.td` folder, read once, so that a save during a build cannot mix two versions.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};

use super::records::Location;
use crate::diagnostic::{Diagnostic, Diagnostics, Span};
use crate::error::{Error, Result};
use crate::toolchain::tree::Tree;

static EMBEDDED: Dir = include_dir!("$CARGO_MANIFEST_DIR/td");

pub const MAIN: &str = "X86Wide.td";
pub const REGISTERS: &str = "X86WideRegisters.td";
/// The name that the folder's C++ file has inside LLVM.
pub const CUSTOM: &str = "X86WideCustom.cpp";

pub struct TdFolder {
    pub files: Tree,
    /// `None` for the copy embedded in the binary.
    pub path: Option<PathBuf>,
}

impl TdFolder {
    /// The folder named, else `./td` where that holds an `X86Wide.td`, else the embedded one.
    pub fn locate(named: Option<&Path>) -> Result<Self> {
        match named.or(Some(Path::new("td")).filter(|td| td.join(MAIN).exists())) {
            Some(path) => Self::read(path),
            None => Ok(Self::embedded()),
        }
    }

    pub fn embedded() -> Self {
        Self { files: Tree::embedded(&EMBEDDED), path: None }
    }

    pub fn read(path: &Path) -> Result<Self> {
        if !path.join(MAIN).is_file() {
            let advice = if path.join("td").join(MAIN).is_file() {
                format!("did you mean {}?", path.join("td").display())
            } else {
                "`wisel init DIR` makes one, at DIR/td".to_owned()
            };
            let fault = if path.is_dir() { format!("it has no {MAIN}") } else { "there is no such folder".into() };
            return Err(Error::Input(format!("{} is not a .td folder: {fault}\n{advice}", path.display())));
        }
        let files = Tree::read(path, "", is_source)?;
        let folder = Self { files, path: Some(path.to_owned()) };
        folder.validate().map_err(|diagnostic| Error::Td(Diagnostics(vec![diagnostic])))?;
        Ok(folder)
    }

    fn validate(&self) -> Result<(), Diagnostic> {
        let programs: Vec<_> = self.files.iter().map(|(name, _)| name).filter(|name| name.ends_with(".cpp")).collect();
        if programs.len() > 1 {
            let message = format!("a .td folder may hold one C++ file, but this has {}", programs.join(" and "));
            return Err(Diagnostic::error("folder", message).help("join them, or move the helpers into a .h file"));
        }
        for (name, text) in self.files.iter().filter(|(name, _)| name.ends_with(".td")) {
            if let Some((line, target)) =
                includes(text).find(|(_, target)| target.starts_with('/') || target.contains("../"))
            {
                return Err(Diagnostic::error("folder", "this file lies outside the .td folder")
                    .label(self.span(&Location { file: name.into(), line }, target), "")
                    .help("copy or link it into the folder, where wisel sees it change and `wisel export` finds it"));
            }
        }
        Ok(())
    }

    /// The C++ file's name, if there is one.
    pub fn custom(&self) -> Option<&str> {
        self.files.iter().map(|(name, _)| name).find(|name| name.ends_with(".cpp"))
    }

    /// The files as they stand in `lib/Target/X86`.
    pub fn in_target(&self) -> Tree {
        let mut files = self.files.clone();
        if let Some(text) = self.custom().and_then(|name| files.0.remove(name)) {
            files.insert(CUSTOM, text);
        }
        files
    }

    /// What to call the folder.
    pub fn title(&self) -> String {
        self.path.as_ref().map_or("the built-in td/".into(), |path| path.display().to_string())
    }

    /// What to call one of its files.
    pub fn show(&self, name: &str) -> String {
        self.path.as_deref().unwrap_or(Path::new("td")).join(name).display().to_string()
    }

    /// TableGen's records name a file without its folders.
    fn file(&self, name: &str) -> Option<(&str, &str)> {
        let mut matches = self.files.iter().filter(|(path, _)| Path::new(path).ends_with(name));
        matches.clone().find(|(path, _)| *path == name).or_else(|| matches.next())
    }

    pub fn holds(&self, location: &Location) -> bool {
        self.file(&location.file).is_some()
    }

    /// The word `focus` in the statement that starts at `location`, or else that whole line.
    pub fn span(&self, location: &Location, focus: &str) -> Option<Span> {
        let (name, text) = self.file(&location.file)?;
        let statement = text.lines().enumerate().skip(location.line.checked_sub(1)?);
        let span = |index: usize, line: &str, start: usize, length| Span {
            file: self.show(name),
            line: index + 1,
            column: start + 1,
            length,
            excerpt: line.to_owned(),
        };
        for (index, line) in statement.clone().take(12) {
            if let Some(start) = find_word(line, focus) {
                return Some(span(index, line, start, focus.len()));
            }
            if line.contains(';') {
                break;
            }
        }
        let (index, line) = statement.clone().next()?;
        Some(span(index, line, line.len() - line.trim_start().len(), line.trim().len()))
    }

    /// Where `word` first stands outside a comment.
    pub fn search(&self, word: &str) -> Option<Span> {
        self.files.iter().find_map(|(name, text)| {
            let code = |line: &str| find_word(line.split("//").next().unwrap_or(line), word).is_some();
            self.span(&Location { file: name.into(), line: text.lines().position(code)? + 1 }, word)
        })
    }

    /// For each file, the lines of the includes that lead to it. With a line of the file added,
    /// these sort in the order in which TableGen reads.
    pub fn include_paths(&self) -> HashMap<String, Vec<usize>> {
        let mut paths = HashMap::new();
        let mut pending = vec![(MAIN, Vec::new())];
        while let Some((name, path)) = pending.pop() {
            let base = name.rsplit('/').next().unwrap_or(name);
            if let Some(text) = self.files.get(name).filter(|_| !paths.contains_key(base)) {
                pending.extend(includes(text).map(|(line, target)| (target, [&path[..], &[line]].concat())));
                paths.insert(base.to_owned(), path);
            }
        }
        paths
    }
}

pub fn is_source(name: &str) -> bool {
    [".td", ".cpp", ".h"].iter().any(|ending| name.ends_with(ending))
}

fn includes(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.lines().enumerate().filter_map(|(index, line)| {
        let quoted = line.trim_start().strip_prefix("include")?.trim_start().strip_prefix('"')?;
        Some((index + 1, quoted.split_once('"')?.0))
    })
}

pub fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn find_word(line: &str, word: &str) -> Option<usize> {
    let stands_alone = |start: &usize| {
        !line[..*start].ends_with(is_name_char) && !line[start + word.len()..].starts_with(is_name_char)
    };
    line.match_indices(word).map(|(start, _)| start).filter(|_| !word.is_empty()).find(stands_alone)
}
