//! `init`, `check` and `export`: a `.td` folder's beginning, middle and end.

use std::path::Path;
use std::process::Command;

use serde_json::json;

use super::terminal::{GOOD, paint, plain};
use super::{Context, Status};
use crate::backend::export;
use crate::backend::llc::Target;
use crate::diagnostic::{Diagnostics, Severity};
use crate::error::{Error, IoContext, Result};
use crate::process::{lossy, run_tool};
use crate::snapshot::suite::Runner;
use crate::tablegen::folder::TdFolder;
use crate::tablegen::{self, Generator};
use crate::text::{self, count};
use crate::toolchain::tree::Tree;
use crate::verify::Options;

const FIRST_CASE: &str = "cases/sum.ll";

pub fn init(context: &Context, dir: &Path) -> Result<Status> {
    let mut files = Tree::default();
    files.graft("td", &TdFolder::embedded().files);
    files.insert(FIRST_CASE, include_str!("first_case.ll"));
    if let Some(taken) =
        ["td", FIRST_CASE, &format!("{FIRST_CASE}.snap")].iter().map(|name| dir.join(name)).find(|path| path.exists())
    {
        return Err(Error::Input(format!(
            "{} exists already, and init overwrites nothing; name another folder",
            taken.display()
        )));
    }
    // First what can take long or fail, so that no half-made folder stays.
    let bench = context.bench_for(TdFolder::embedded())?;
    write_tree(&files, dir)?;
    let result = Runner { bench: &bench, target: &Target::default(), options: &Options::default(), bless: true }
        .run(&dir.join(FIRST_CASE))?;
    if !result.outcome.is_good() {
        return super::test::show_results(context, &bench, &[result], &[]);
    }
    let text = || {
        plain(format!(
            "made {0}, with td/, {FIRST_CASE} and its snapshot\nin {0}, try `wisel test` and `wisel watch {FIRST_CASE}`\n",
            dir.display()
        ))
    };
    context.show(|| json!({ "folder": dir.to_string_lossy(), "case": FIRST_CASE }), text).map(|()| Status::Well)
}

fn write_tree(files: &Tree, dir: &Path) -> Result<()> {
    for (name, contents) in files.iter() {
        let path = dir.join(name);
        path.parent().map_or(Ok(()), std::fs::create_dir_all).user_file("make", dir)?;
        text::write_atomically(&path, contents.as_bytes(), 0o666)?;
    }
    Ok(())
}

pub fn check(context: &Context) -> Result<Status> {
    let checked = context
        .folder()
        .and_then(|folder| Ok((tablegen::check(&context.toolchain()?, &folder, context.progress)?, folder.title())));
    let ((compiled, diagnostics), title) = match checked {
        Err(Error::Td(diagnostics)) => ((None, diagnostics), String::new()),
        other => other?,
    };
    let ok = diagnostics.0.is_empty();
    let data = || json!({ "ok": ok, "diagnostics": diagnostics, "isa": compiled.as_ref().map(|compiled| &compiled.isa), "build": compiled.as_ref().map(|compiled| &compiled.route) });
    let text = || match &compiled {
        Some(compiled) if ok => {
            let (instructions, patterns) =
                (count(compiled.isa.instructions.len(), "instruction"), count(compiled.isa.patterns.len(), "pattern"));
            format!("{} {} has {instructions} and {patterns}\n", paint(GOOD.bold(), "ok:"), plain(&title))
        }
        _ => describe_diagnostics(&diagnostics),
    };
    context.show(data, text).map(|()| Status::finding_if(!ok))
}

pub fn describe_diagnostics(diagnostics: &Diagnostics) -> String {
    let tally =
        [(Severity::Error, "error"), (Severity::Warning, "warning")].into_iter().filter_map(|(severity, noun)| {
            Some(diagnostics.0.iter().filter(|diagnostic| diagnostic.severity == severity).count())
                .filter(|number| *number > 0)
                .map(|number| count(number, noun))
        });
    format!("{}\n\n{}\n", diagnostics.styled(), tally.collect::<Vec<_>>().join(", "))
}

pub fn export(context: &Context, dir: Option<&Path>) -> Result<Status> {
    let (dir, folder, toolchain) = (dir.unwrap_or(Path::new("patches")), context.folder()?, context.toolchain()?);
    tablegen::compile(&toolchain, &folder, &[Generator::Matcher], context.progress)?.require_ordinary_form()?;
    let series = export::series(&toolchain.patches, &folder, &author());
    write_tree(&series, dir)?;
    let paths: Vec<_> = series.iter().map(|(name, _)| dir.join(name).display().to_string()).collect();
    context
        .show(|| json!({ "llvm": toolchain.llvm.version, "patches": paths }), || plain(paths.join("\n") + "\n"))
        .map(|()| Status::Well)
}

/// Whoever git says that the user is.
fn author() -> String {
    let identity = run_tool(Command::new("git").args(["var", "GIT_AUTHOR_IDENT"])).map(lossy).unwrap_or_default();
    identity
        .split_inclusive('>')
        .next()
        .filter(|author| author.contains('@'))
        .unwrap_or("wisel <wisel@example.invalid>")
        .to_owned()
}
