//! Reading, writing and wording text.

use std::io::Write;
use std::path::Path;

use crate::error::{IoContext, Result};

/// Decodes a file as editors save it: by its byte-order mark, else as UTF-8. Lines end in `\n`.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n")
}

pub fn read(path: &Path) -> Result<String> {
    Ok(decode(&std::fs::read(path).user_file("read", path)?))
}

/// Replaces a user's file in one step, so that an interruption leaves the old one whole.
pub fn write_atomically(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    use std::os::unix::fs::PermissionsExt;
    let write = || -> std::io::Result<()> {
        // A device, a pipe or a link has to be written through, not replaced.
        if path.symlink_metadata().is_ok_and(|file| !file.is_file()) {
            return std::fs::write(path, bytes);
        }
        let folder = path.parent().unwrap_or(Path::new("."));
        let mut file = tempfile::Builder::new()
            .prefix(".wisel-")
            .permissions(std::fs::Permissions::from_mode(mode))
            .tempfile_in(folder)
            .map_err(|error| std::io::Error::from(error.kind()))?;
        file.write_all(bytes)?;
        file.persist(path)?;
        Ok(())
    };
    write().user_file("write", path)
}

/// `1 lane`, `2 lanes`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Up to three of `known` that look like `wrong`, the closest first.
pub fn nearest<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let wrong = wrong.to_lowercase();
    let likeness = |name: &str| strsim::normalized_damerau_levenshtein(&wrong, &name.to_lowercase());
    let mut scored: Vec<_> = known.into_iter().map(|name| (likeness(name), name)).collect();
    scored.retain(|(score, _)| *score >= 0.55);
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    scored.dedup();
    scored.into_iter().take(3).map(|(_, name)| name).collect()
}

/// ``did you mean `a` or `b`?``, if anything in `known` is close.
pub fn suggest<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let names = nearest(wrong, known);
    (!names.is_empty()).then(|| format!("did you mean `{}`?", names.join("` or `")))
}

/// The last `limit` lines of a program's output.
pub fn tail(text: &str, limit: usize) -> String {
    let lines: Vec<_> = text.trim_end().lines().collect();
    lines[lines.len().saturating_sub(limit)..].join("\n")
}
