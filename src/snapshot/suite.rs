//! Compares a folder's cases with their snapshots, which are insta's `.snap` files.

use std::path::{Path, PathBuf};

use serde::Serialize;
use walkdir::WalkDir;

use super::HEADER;
use super::case::Case;
use super::diff::{self, Difference};
use crate::backend::llc::Target;
use crate::error::{Error, IoContext, Result};
use crate::text;
use crate::verify::{Options, Report, Verdict};
use crate::workbench::Workbench;

#[derive(Serialize)]
#[serde(tag = "status", rename_all = "kebab-case")]
pub enum Outcome {
    Passed,
    Blessed,
    Missing,
    Differs(Difference),
    /// llc failed where it should not have, or the other way about; or the case is unreadable.
    Failed {
        message: String,
    },
    WrongResult {
        target: String,
        report: Report,
    },
}

#[derive(Serialize)]
pub struct CaseResult {
    pub case: PathBuf,
    #[serde(flatten)]
    pub outcome: Outcome,
    /// Each function that was to be executed and could not be, with the reason.
    pub not_checked: Vec<String>,
}

impl Outcome {
    pub fn is_good(&self) -> bool {
        matches!(self, Self::Passed | Self::Blessed)
    }
}

/// The cases under `folder`, and the snapshots whose case is gone. `folder` may be one case.
pub fn find(folder: &Path) -> Result<(Vec<PathBuf>, Vec<PathBuf>)> {
    let is_case = |path: &Path| path.extension().is_some_and(|extension| extension == "ll" || extension == "c");
    let is_wanted =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    let (mut cases, mut orphans) = (Vec::new(), Vec::new());
    for entry in WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_wanted) {
        let path = entry.map_err(std::io::Error::from).user_file("read", folder)?.into_path();
        let stem = path.with_extension("");
        if is_case(&path) && path.is_file() {
            cases.push(path);
        } else if path.extension().is_some_and(|extension| extension == "snap") && is_case(&stem) && !stem.exists() {
            orphans.push(path);
        }
    }
    if cases.is_empty() {
        return Err(Error::Input(format!(
            "{} has no cases\na case is a .ll or .c file; `wisel init DIR` makes an example",
            folder.display()
        )));
    }
    Ok((cases, orphans))
}

pub struct Runner<'a> {
    pub bench: &'a Workbench<'a>,
    pub target: &'a Target,
    pub options: &'a Options,
    pub bless: bool,
}

impl Runner<'_> {
    /// What is wrong with one case is its result. Only the machine's faults are errors.
    pub fn run(&self, path: &Path) -> Result<CaseResult> {
        let mut not_checked = Vec::new();
        let outcome = match self.outcome(path, &mut not_checked) {
            Err(Error::Input(message) | Error::Finding(message)) => Outcome::Failed { message },
            outcome => outcome?,
        };
        not_checked.dedup();
        Ok(CaseResult { case: path.to_owned(), outcome, not_checked })
    }

    fn outcome(&self, path: &Path, not_checked: &mut Vec<String>) -> Result<Outcome> {
        let case = Case::read(path, self.target)?;
        let mut snapshot = HEADER.to_owned();
        let mut fault = None;
        for target in &case.targets {
            let ir = self.bench.ir(&case.input, target)?;
            let (trace, _) = self.bench.backend.select(&ir, target)?;
            snapshot += &super::render(&trace, &target.title(), &case.phases);
            let failed = |why: String| Some(Outcome::Failed { message: format!("{}: {why}", target.title()) });
            let problem = match (&trace.failure, case.expected_failure) {
                (Some(failure), expected) if Some(failure.kind) != expected => failed(failure.to_string()),
                (None, Some(_)) => failed("the case expects a failure, and there is none; remove its `expect`".into()),
                (None, None) if case.execute => self.execute(&case, &ir, target, not_checked)?,
                _ => None,
            };
            fault = fault.or(problem);
        }
        let outcome = self.compare(path, &snapshot, fault.is_none())?;
        Ok(fault.unwrap_or(outcome))
    }

    fn execute(
        &self,
        case: &Case,
        ir: &str,
        target: &Target,
        not_checked: &mut Vec<String>,
    ) -> Result<Option<Outcome>> {
        let report = self.bench.verify(
            &case.input,
            ir,
            target,
            &Options { specs: case.specs.clone(), ..self.options.clone() },
        )?;
        for function in &report.functions {
            if let Verdict::NotChecked { reason } = &function.verdict {
                not_checked.push(format!("{}: {reason}", function.name));
            }
        }
        Ok(report.found_a_fault().then(|| Outcome::WrongResult { target: target.title(), report }))
    }

    /// A snapshot of faulty code is neither accepted nor offered for review.
    fn compare(&self, case: &Path, snapshot: &str, is_sound: bool) -> Result<Outcome> {
        let beside = |ending: &str| {
            PathBuf::from([case.as_os_str(), ending.as_ref()].into_iter().collect::<std::ffi::OsString>())
        };
        let (accepted, pending) = (beside(".snap"), beside(".snap.new"));
        let stored = accepted.exists().then(|| text::read(&accepted)).transpose()?;
        let outcome = match stored.as_deref().map(|file| body(file, &accepted)).transpose()? {
            Some(old) => diff::between(old, snapshot).map_or(Outcome::Passed, Outcome::Differs),
            None => Outcome::Missing,
        };
        if pending.exists() {
            std::fs::remove_file(&pending).user_file("remove", &pending)?;
        }
        if outcome.is_good() || !is_sound {
            return Ok(outcome);
        }
        // JSON's strings are YAML's too.
        let name = serde_json::json!(case.file_name().unwrap_or_default().to_string_lossy());
        let file = format!("---\nexpression: {name}\n---\n{snapshot}");
        text::write_atomically(if self.bless { &accepted } else { &pending }, file.as_bytes(), 0o666)?;
        Ok(if self.bless { Outcome::Blessed } else { outcome })
    }
}

/// What follows insta's header.
fn body<'a>(file: &'a str, path: &Path) -> Result<&'a str> {
    let body = file.strip_prefix("---\n").and_then(|rest| rest.split_once("---\n")).map_or(file, |(_, body)| body);
    if body.starts_with("wisel snapshot ") && !body.starts_with(HEADER) {
        return Err(Error::Input(format!("{} was written by a later wisel; upgrade to read it", path.display())));
    }
    Ok(body)
}
