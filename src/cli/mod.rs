//! Arguments and terminal output, over a library that prints nothing.

mod account;
mod args;
mod doctor;
mod experiment;
mod fuzz;
mod inspect;
mod terminal;
mod test;
mod verdicts;
mod watch;

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::ExitCode;

use serde_json::json;

use crate::error::{Error, Result};
use crate::process::cannot_start;
use crate::progress::{Event, Progress};
use crate::tablegen::folder::TdFolder;
use crate::tablegen::route::Route;
use crate::toolchain::Toolchain;
use crate::workbench::Workbench;
use args::{Cli, Command, Common};
use terminal::Meter;

/// How a command that ran to its end turned out.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Well,
    Finding,
    Unusable,
    Lacking,
}

impl Status {
    fn finding_if(found: bool) -> Self {
        if found { Self::Finding } else { Self::Well }
    }
}

/// What every command is given.
struct Context<'a> {
    common: &'a Common,
    progress: Progress<'a>,
}

impl<'a> Context<'a> {
    fn folder(&self) -> Result<TdFolder> {
        TdFolder::locate(self.common.td.as_deref())
    }

    fn toolchain(&self) -> Result<Toolchain> {
        Toolchain::open(self.common.llvm_source.clone(), self.progress)
    }

    fn bench(&self) -> Result<Workbench<'a>> {
        self.bench_for(self.folder()?)
    }

    /// Says so if edits to this folder cannot take the fast path.
    fn bench_for(&self, folder: TdFolder) -> Result<Workbench<'a>> {
        let bench = Workbench::new(self.toolchain()?, folder, self.common.full_build, self.progress)?;
        match &bench.backend.route {
            Route::OneTable(why) => {
                (self.progress)(Event::Note(&format!("slow path, with one matcher table for all patterns: {why}")))
            }
            Route::FullBuild(why) if !self.common.full_build => {
                (self.progress)(Event::Note(&format!("slow path, a full build: {why}")))
            }
            _ => {}
        }
        Ok(bench)
    }

    /// Prints a result: as data under `--json`, else as text.
    fn show(&self, data: impl FnOnce() -> serde_json::Value, text: impl FnOnce() -> String) -> Result<()> {
        if self.common.json { terminal::write(format!("{}\n", data()).as_bytes()) } else { terminal::print(&text()) }
    }
}

pub fn main() -> ExitCode {
    // SAFETY: no other thread runs yet. A closed pipe then ends wisel quietly, as it does cat.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
    let Cli { command, common } = Cli::from_env();
    let meter = Meter::default();
    let context = Context { common: &common, progress: &|event| meter.show(event) };
    let result = dispatch(&context, &command);
    meter.clear();
    ExitCode::from(result.map_or_else(|error| report(&context, &error), |status| status as u8))
}

fn dispatch(context: &Context, command: &Command) -> Result<Status> {
    match command {
        Command::Run(checked) => account::run(context, checked),
        Command::Setup { clean: true } => doctor::clean(context),
        Command::Setup { clean: false } => doctor::setup(context),
        Command::Doctor => doctor::doctor(context),
        Command::Emit { input, output } => inspect::emit(context, input, output),
        Command::Isel { input, phase, raw } => inspect::isel(context, input, phase, *raw),
        Command::Compile { input, emit, output } => inspect::compile(context, input, *emit, output),
        Command::Verify { checked, emit_runner } => verdicts::verify(context, checked, emit_runner.as_deref()),
        Command::Llc { arguments } => llc(context, arguments),
        Command::Check => experiment::check(context),
        Command::Watch(checked) => watch::watch(context, checked),
        Command::Test { dir, bless, filter, execution } => {
            test::test(context, dir.as_deref(), *bless, filter.as_deref(), &execution.options())
        }
        Command::Fuzz(args) => fuzz::fuzz(context, args),
        Command::StillFails { checked, symptom } => fuzz::still_fails(context, checked, symptom),
        Command::Init { dir } => experiment::init(context, dir),
        Command::Export { dir, output } => experiment::export(context, dir.as_deref().or(output.as_deref())),
    }
}

/// Becomes llc, so that its streams and its status need no passing on.
fn llc(context: &Context, arguments: &[OsString]) -> Result<Status> {
    let bench = Workbench::new(context.toolchain()?, context.folder()?, context.common.full_build, context.progress)?;
    let mut llc = bench.backend.command("llc");
    let error = llc.arg0("llc").args(arguments).exec();
    Err(cannot_start(&llc, &error))
}

fn error_data(error: &Error) -> serde_json::Value {
    let diagnostics = if let Error::Td(diagnostics) = error { json!(diagnostics) } else { json!([]) };
    json!({ "error": error.to_string(), "status": error.exit_status(), "diagnostics": diagnostics })
}

fn report(context: &Context, error: &Error) -> u8 {
    terminal::complain(&terminal::error(error));
    if context.common.json {
        _ = context.show(|| error_data(error), String::new);
    }
    error.exit_status()
}
