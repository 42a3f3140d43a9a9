//! `watch`: checks, selects and verifies on every save.

use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use notify::{RecursiveMode, Watcher};
use serde_json::json;

use super::args::Checked;
use super::terminal::{self, BOLD, DIM, paint};
use super::{Context, Status, account, error_data, experiment, inspect, test, verdicts};
use crate::error::{Error, Result};
use crate::input::Input;
use crate::snapshot::{self, diff};
use crate::tablegen::{self, folder};
use crate::toolchain::cache::Key;
use crate::toolchain::tree::Tree;

/// An editor saves in several steps. A save is over when nothing has happened for this long.
const SETTLE: Duration = Duration::from_millis(50);
/// Events only make us look sooner: a network folder sends none, and a watched folder may be replaced.
const POLL: Duration = Duration::from_millis(500);

struct Watch<'a> {
    context: &'a Context<'a>,
    checked: &'a Checked,
    td: Option<PathBuf>,
    file: Option<&'a Path>,
    /// A kernel or standard input, which is read once.
    fixed: Input,
    /// The last selection that there was.
    last: Option<String>,
}

pub fn watch(context: &Context, checked: &Checked) -> Result<Status> {
    // A folder that is broken at the start is worth watching. One that is not there is a mistake.
    let td = match context.folder() {
        Err(Error::Td(_)) => context.common.td.clone().or(Some("td".into())),
        folder => folder?.path,
    };
    let file = Some(checked.input.input.as_path()).filter(|path| path.is_file());
    if td.is_none() && file.is_none() {
        checked.input.read()?;
        return Err(Error::Input("there is nothing to watch: both the .td folder and the input are built in\nrun `wisel init DIR`, and watch in DIR".into()));
    }
    let fixed = if file.is_some() { Input::read(Path::new("vector-sum"), None) } else { checked.input.read() }?;
    let mut watch = Watch { context, checked, td, file, fixed, last: None };

    let (sender, events) = mpsc::channel();
    // Our own reading is no news.
    let on_event = move |event: notify::Result<notify::Event>| {
        _ = event.map(|event| (!event.kind.is_access()).then(|| sender.send(())))
    };
    let mut watcher = notify::recommended_watcher(on_event).ok();
    let mut seen = None;
    loop {
        // Folders, not files: an editor that saves by renaming leaves a new file.
        let input_folder = watch.file.and_then(|file| Some(std::path::absolute(file).ok()?.parent()?.to_owned()));
        for (folder, mode) in [(&watch.td, RecursiveMode::Recursive), (&input_folder, RecursiveMode::NonRecursive)] {
            _ = folder.as_ref().zip(watcher.as_mut()).map(|(folder, watcher)| watcher.watch(folder, mode));
        }
        let contents = watch.contents();
        if seen.replace(contents) != Some(contents) {
            watch.round()?;
        }
        if let Err(mpsc::RecvTimeoutError::Disconnected) = events.recv_timeout(POLL) {
            std::thread::sleep(POLL);
        }
        let deadline = Instant::now() + POLL;
        while events.recv_timeout(SETTLE).is_ok() && Instant::now() < deadline {}
    }
}

impl Watch<'_> {
    fn contents(&self) -> Key {
        let td = self.td.as_ref().and_then(|td| Tree::read(td, "", folder::is_source).ok()).unwrap_or_default();
        td.key().with(self.file.and_then(|file| std::fs::read(file).ok()).unwrap_or_default())
    }

    /// Only a failure to print ends the watch.
    fn round(&mut self) -> Result<()> {
        let started = Instant::now();
        if let Err(error) = self.attempt() {
            self.context.show(|| error_data(&error), || terminal::error(&error) + "\n")?;
        }
        self.say(&format!(
            "{}\n\n",
            paint(DIM, format!("-- {:.1} s; watching for changes --", started.elapsed().as_secs_f64()))
        ))
    }

    fn say(&self, text: &str) -> Result<()> {
        if self.context.common.json { Ok(()) } else { terminal::print(text) }
    }

    fn attempt(&mut self) -> Result<()> {
        let (context, target) = (self.context, self.context.common.target());
        let folder = self.td.as_deref().map_or_else(|| Ok(folder::TdFolder::embedded()), folder::TdFolder::read)?;
        let (compiled, diagnostics) = tablegen::check(&context.toolchain()?, &folder, context.progress)?;
        if compiled.is_none_or(|compiled| !compiled.is_buildable()) {
            return Err(Error::Td(diagnostics));
        }
        if !diagnostics.0.is_empty() {
            self.say(&experiment::describe_diagnostics(&diagnostics))?;
        }

        let input = if self.file.is_some() { self.checked.input.read()? } else { self.fixed.clone() };
        let bench = context.bench_for(folder)?;
        let ir = bench.ir(&input, &target)?;
        let (trace, _) = bench.backend.select(&ir, &target)?;
        let now = snapshot::render(&trace, &target.title(), &[]);
        let change = self.last.replace(now.clone()).map(|before| diff::between(&before, &now));
        self.say(&match &change {
            None => {
                format!("{}\n{}\n", paint(BOLD, input.title()), account::account(&trace, &bench.backend.instructions))
            }
            Some(None) => format!("{}\n", paint(BOLD, "Selection is unchanged.")),
            Some(Some(difference)) => {
                format!("{}\n{}", paint(BOLD, "Selection changed:"), test::describe_difference(difference))
            }
        })?;

        let report =
            trace.failure.is_none().then(|| bench.verify(&input, &ir, &target, &self.checked.options())).transpose()?;
        let data = || json!({ "diagnostics": diagnostics, "change": change, "functions": trace.functions, "failure": trace.failure, "verification": report });
        let failure = trace.failure.as_ref().map(|failure| inspect::failure_alone(failure) + "\n");
        context.show(data, || {
            report.as_ref().map(|report| verdicts::describe(&bench, report)).or(failure).unwrap_or_default()
        })
    }
}
