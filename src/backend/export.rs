//! The backend and a `.td` folder, as a series of patches for `git am` in llvm-project.

use std::fmt::Write;

use crate::tablegen::folder::TdFolder;
use crate::toolchain::patches::Patches;
use crate::toolchain::tree::{Tree, X86};

const ISA_MESSAGE: &str = "[X86] Describe the 2048-bit registers and instructions\n\n\
    These files are not included until the feature is added.";

/// Returns the series as files. Each prefix of it builds.
pub fn series(patches: &Patches, folder: &TdFolder, author: &str) -> Tree {
    let isa = folder.in_target();
    let mut sources = patches.files.under("backend/X86");
    sources.0.retain(|name, _| isa.get(name).is_none());

    let mut commits = vec![("wide-isa".to_owned(), ISA_MESSAGE, additions(&isa))];
    for patch in patches.series("backend/") {
        let slug = patch.name.split_once('-').map_or(patch.name, |(_, slug)| slug).trim_end_matches(".patch");
        // The new sources go with the patch that adds them to the build.
        let added = if patch.diff.contains("X86/CMakeLists.txt") {
            additions(&std::mem::take(&mut sources))
        } else {
            String::new()
        };
        commits.push((slug.to_owned(), patch.message, format!("{}{added}", patch.diff)));
    }

    let mut series = Tree::default();
    let total = commits.len();
    for (number, (slug, message, diff)) in (1..).zip(commits) {
        // git knows a mailbox by this first line, with exactly this date.
        let mail = format!(
            "From {:040} Mon Sep 17 00:00:00 2001\nFrom: {author}\nSubject: [PATCH {number}/{total}] {message}\n---\n{diff}",
            0
        );
        series.insert(format!("{number:04}-{slug}.patch"), mail);
    }
    series
}

fn additions(files: &Tree) -> String {
    let mut diff = String::new();
    for (name, text) in files.iter() {
        let path = format!("{X86}/{name}");
        _ = write!(diff, "diff --git a/{path} b/{path}\nnew file mode 100644\n--- /dev/null\n+++ b/{path}\n");
        // An empty file would need a header of another form.
        let text = if text.is_empty() { "\n" } else { text };
        _ = writeln!(diff, "@@ -0,0 +1,{} @@", text.lines().count());
        diff.extend(text.lines().flat_map(|line| ["+", line, "\n"]));
    }
    diff
}
