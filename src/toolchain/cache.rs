//! The cache: folders named for a hash of all that went into them.
//!
//! An entry is built under a lock and sealed last, and never changes afterwards. So a stale
//! entry cannot be found, and a half-built or damaged one is built again.

use std::fmt;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tempfile::TempDir;
use walkdir::WalkDir;

use crate::error::{Error, IoContext, Result};
use crate::progress::{Event, Progress};

const SEAL: &str = ".sealed";
const UNUSED_FOR: Duration = Duration::from_secs(14 * 24 * 60 * 60);

/// A hash of an entry's inputs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Key([u8; 32]);

impl Key {
    pub fn new() -> Self {
        Self(blake3::hash(env!("CARGO_PKG_VERSION").as_bytes()).into())
    }

    pub fn with(self, input: impl AsRef<[u8]>) -> Self {
        Self(blake3::keyed_hash(&self.0, input.as_ref()).into())
    }

    pub fn with_path(self, path: &Path) -> Self {
        self.with(path.as_os_str().as_encoded_bytes())
    }

    /// For files too large to read on every run: their names, sizes and times.
    pub fn with_stamps(self, files: impl IntoIterator<Item = PathBuf>) -> Self {
        files.into_iter().fold(self, |key, path| {
            let stamp = path.metadata().map(|file| (file.len(), file.modified().ok()));
            key.with_path(&path).with(format!("{:?}", stamp.ok()))
        })
    }
}

impl AsRef<[u8]> for Key {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0[..10].iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

/// The cache's folders. wisel touches nothing else under its root.
#[derive(Debug, Clone, Copy)]
pub enum Shelf {
    /// LLVM's source, unpacked.
    Source,
    /// What TableGen needs to read a `.td` folder quickly.
    Prelude,
    /// Ninja's build folder. The one shelf whose contents change.
    Work,
    /// A finished llc and opt.
    Programs,
    /// What one `.td` folder adds to them.
    Backend,
    /// Small results: objects, headers, vectorized IR.
    Pieces,
    Locks,
    Scratch,
}

impl Shelf {
    const ALL: [Self; 8] = [
        Self::Backend,
        Self::Pieces,
        Self::Programs,
        Self::Work,
        Self::Prelude,
        Self::Source,
        Self::Locks,
        Self::Scratch,
    ];

    fn under(self, root: &Path) -> PathBuf {
        root.join(format!("{self:?}").to_lowercase())
    }
}

pub struct Cache {
    root: PathBuf,
    /// Locked, shared, for as long as this process may read an entry.
    _in_use: File,
}

impl Cache {
    /// `$WISEL_CACHE/v1`, or the same under the user's cache folder.
    pub fn location() -> Result<PathBuf> {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let root = variable("WISEL_CACHE")
            .or_else(|| variable("XDG_CACHE_HOME").map(|cache| cache.join("wisel")))
            .or_else(|| variable("HOME").map(|home| home.join(".cache/wisel")))
            .ok_or_else(|| Error::Machine("HOME is not set, so there is no cache folder; set WISEL_CACHE".into()))?;
        Ok(std::path::absolute(&root).own_file(&root)?.join("v1"))
    }

    pub fn open() -> Result<Self> {
        let root = Self::location()?;
        fs::create_dir_all(&root).own_file(&root)?;
        let in_use = File::open(&root).own_file(&root)?;
        in_use.lock_shared().own_file(&root)?;
        Ok(Self { root, _in_use: in_use })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Empties the cache, and returns how many bytes that freed.
    pub fn clean() -> Result<u64> {
        let root = Self::location()?;
        let Ok(in_use) = File::open(&root) else { return Ok(0) };
        if in_use.try_lock().is_err() {
            return Err(Error::Machine("another wisel is using the cache; stop it and try again".into()));
        }
        let size = size_of(&root);
        for shelf in Shelf::ALL {
            remove(&shelf.under(&root))?;
        }
        Ok(size)
    }

    pub fn path(&self, shelf: Shelf, name: impl fmt::Display) -> PathBuf {
        shelf.under(&self.root).join(name.to_string())
    }

    /// The entry, if it is whole.
    pub fn find(&self, shelf: Shelf, name: impl fmt::Display) -> Option<PathBuf> {
        let folder = self.path(shelf, name);
        let whole = fs::read_to_string(folder.join(SEAL)).ok()? == inventory(&folder).ok()?;
        whole.then(|| mark_used(&folder)).map(|()| folder)
    }

    /// The entry, after `build` has filled its folder if no process has done so yet.
    pub fn entry(
        &self,
        shelf: Shelf,
        key: Key,
        progress: Progress,
        build: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        if let Some(folder) = self.find(shelf, key) {
            return Ok(folder);
        }
        let _lock = self.lock(shelf, key, progress)?;
        if let Some(folder) = self.find(shelf, key) {
            return Ok(folder);
        }
        self.sweep(shelf);
        let folder = self.path(shelf, key);
        remove(&folder)?;
        fs::create_dir_all(&folder).own_file(&folder)?;
        if let Err(error) = build(&folder) {
            remove(&folder)?;
            return Err(error);
        }
        write(&folder.join(SEAL), inventory(&folder).own_file(&folder)?)?;
        Ok(folder)
    }

    /// Excludes other processes and threads from one entry until the result is dropped.
    pub fn lock(&self, shelf: Shelf, key: Key, progress: Progress) -> Result<File> {
        let path = self.path(Shelf::Locks, format!("{shelf:?}-{key}"));
        write(&path, "")?;
        let file = File::open(&path).own_file(&path)?;
        if let Err(TryLockError::WouldBlock) = file.try_lock()
            && matches!(shelf, Shelf::Source | Shelf::Work | Shelf::Programs)
        {
            progress(Event::Note("waiting for another wisel to finish building"));
        }
        file.lock().own_file(&path)?;
        Ok(file)
    }

    /// A folder that goes when it is dropped, or else when a later process finds its owner dead.
    pub fn scratch(&self) -> Result<TempDir> {
        let shelf = Shelf::Scratch.under(&self.root);
        for entry in fs::read_dir(&shelf).into_iter().flatten().flatten() {
            // The age guards against an owner in another PID namespace.
            let name = entry.file_name().to_string_lossy().into_owned();
            let owner = name.split('-').next().unwrap_or_default();
            if !Path::new("/proc").join(owner).exists() && is_older(&entry.path(), Duration::from_secs(600)) {
                _ = remove(&entry.path());
            }
        }
        let prefix = format!("{}-", std::process::id());
        fs::create_dir_all(&shelf)
            .and_then(|()| TempDir::with_prefix_in(&prefix, &shelf))
            .or_else(|_| TempDir::with_prefix("wisel-"))
            .own_file(&shelf)
    }

    /// Drops what has long been unused. Failing to is no reason to stop.
    pub fn sweep(&self, shelf: Shelf) {
        for shelf in [shelf, Shelf::Locks] {
            for entry in fs::read_dir(shelf.under(&self.root)).into_iter().flatten().flatten() {
                if is_older(&entry.path(), UNUSED_FOR) {
                    _ = remove(&entry.path());
                }
            }
        }
    }
}

pub fn mark_used(folder: &Path) {
    // A read-only cache is still good to read.
    _ = File::open(folder).and_then(|folder| folder.set_modified(SystemTime::now()));
}

fn is_older(path: &Path, age: Duration) -> bool {
    let modified = path.metadata().and_then(|file| file.modified());
    modified.is_ok_and(|time| time.elapsed().is_ok_and(|elapsed| elapsed > age))
}

/// The names and sizes of what a folder holds at its top.
fn inventory(folder: &Path) -> io::Result<String> {
    let mut lines = Vec::new();
    for entry in fs::read_dir(folder)? {
        let (name, file) = entry.and_then(|entry| Ok((entry.file_name(), entry.metadata()?)))?;
        if name != SEAL {
            lines.push(format!("{} {}\n", name.display(), if file.is_file() { file.len() } else { 0 }));
        }
    }
    lines.sort();
    Ok(lines.concat() + "end\n")
}

/// The bytes under `folder`, counting a file with several names once.
pub fn size_of(folder: &Path) -> u64 {
    use std::os::unix::fs::MetadataExt;
    let mut seen = std::collections::HashSet::new();
    let files = WalkDir::new(folder).into_iter().flatten().filter_map(|entry| entry.metadata().ok());
    files.filter(|file| seen.insert(file.ino())).map(|file| file.len()).sum()
}

pub fn read(path: &Path) -> Result<String> {
    fs::read(path).map(crate::process::lossy).own_file(path)
}

/// Writes a file, and the folders above it.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let parents = path.parent().map_or(Ok(()), fs::create_dir_all);
    parents.and_then(|()| fs::write(path, contents)).own_file(path)
}

pub fn remove(path: &Path) -> Result<()> {
    match if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) } {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result.own_file(path),
    }
}
