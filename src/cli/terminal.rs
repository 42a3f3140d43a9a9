//! Results go to standard output and progress to standard error, in colour only on a terminal.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};

use crate::error::{Error, Result};
use crate::progress::Event;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default();

/// How often progress is printed where there is no terminal to draw a bar on.
const LOG_INTERVAL: Duration = Duration::from_secs(15);

/// A name from the user's IR cannot carry its own escape codes through this.
pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{}{style:#}", plain(text))
}

pub fn plain(text: impl Display) -> String {
    text.to_string().replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{fffd}")
}

fn cannot_write(error: io::Error) -> Error {
    Error::Machine(format!("cannot write to standard output: {error}"))
}

/// For text, which may be painted.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = anstream::stdout().lock();
    stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()).map_err(cannot_write)
}

/// For IR, assembly, objects and JSON, which pass byte for byte.
pub fn write(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes).and_then(|()| stdout.flush()).map_err(cannot_write)
}

pub fn complain(text: &str) {
    _ = writeln!(anstream::stderr(), "{text}");
}

pub fn error(error: &Error) -> String {
    match error {
        Error::Td(diagnostics) => diagnostics.styled(),
        _ => format!("{} {}", paint(BAD.bold(), "error:"), plain(error)),
    }
}

pub fn diff(unified: &str) -> String {
    let line = |line: &str| match line.chars().next() {
        Some('+') => paint(GOOD, line),
        Some('-') => paint(BAD, line),
        Some('@') => paint(DIM, line),
        _ => plain(line),
    };
    unified.lines().map(|text| line(text) + "\n").collect()
}

/// Shows progress: a bar on a terminal, and elsewhere a line now and then.
#[derive(Default)]
pub struct Meter(Mutex<Option<(ProgressBar, Instant)>>);

impl Meter {
    pub fn show(&self, event: Event) {
        let Ok(mut state) = self.0.lock() else { return };
        match event {
            Event::Note(note) => {
                let say = || complain(&paint(DIM, format!("wisel: {note}")));
                state.as_ref().map_or_else(say, |(bar, _)| bar.suspend(say));
            }
            Event::Step { done, total, .. } if done >= total => {
                state.take().into_iter().for_each(|(bar, _)| bar.finish_and_clear());
            }
            Event::Step { done, total, step } => {
                let (bar, logged) = state.get_or_insert_with(|| {
                    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {wide_msg}");
                    (
                        ProgressBar::new(total).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar())),
                        Instant::now(),
                    )
                });
                bar.set_length(total);
                bar.set_position(done);
                bar.set_message(plain(step));
                if !io::stderr().is_terminal() && logged.elapsed() >= LOG_INTERVAL {
                    complain(&plain(format!("wisel: [{done}/{total}] {step}")));
                    *logged = Instant::now();
                }
            }
        }
    }

    pub fn clear(&self) {
        self.show(Event::Step { done: 0, total: 0, step: "" });
    }
}
