//! Child processes, under limits. Whatever may crash or hang runs here.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use crate::error::{Error, IoContext, Result};
use crate::text;

/// The most that a limited child may write to one file or stream.
pub const OUTPUT_LIMIT: u64 = 1 << 30;
/// The most address space that a limited child may take.
const MEMORY_LIMIT: u64 = 8 << 30;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum End {
    Exited(i32),
    Signal(i32),
    TimedOut,
    TooMuchOutput,
}

pub struct Output {
    pub end: End,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Output {
    pub fn succeeded(&self) -> bool {
        self.end == End::Exited(0)
    }
}

impl From<ExitStatus> for End {
    fn from(status: ExitStatus) -> Self {
        match status.signal() {
            Some(libc::SIGXFSZ) => Self::TooMuchOutput,
            Some(signal) => Self::Signal(signal),
            None => Self::Exited(status.code().unwrap_or(1)),
        }
    }
}

/// Sends the child `signal` if wisel dies first, even of SIGKILL.
pub fn bind_to_parent(command: &mut Command, signal: i32) -> &mut Command {
    // SAFETY: prctl is async-signal-safe and touches no memory.
    unsafe {
        command.pre_exec(move || {
            libc::prctl(libc::PR_SET_PDEATHSIG, signal);
            Ok(())
        })
    }
}

fn limit_resources(command: &mut Command) {
    let limits = [(libc::RLIMIT_FSIZE, OUTPUT_LIMIT), (libc::RLIMIT_AS, MEMORY_LIMIT), (libc::RLIMIT_CORE, 0)];
    // SAFETY: setrlimit is async-signal-safe. It fails only where the limit is lower already.
    unsafe {
        command.pre_exec(move || {
            for (resource, limit) in limits {
                libc::setrlimit(resource, &libc::rlimit { rlim_cur: limit, rlim_max: limit });
            }
            Ok(())
        });
    }
}

pub fn cannot_start(command: &Command, error: &io::Error) -> Error {
    Error::Machine(format!(
        "cannot run {}: {error}\nrun `wisel doctor` to see what is missing",
        command.get_program().display()
    ))
}

/// Runs `command` on `stdin` until it ends or `timeout` passes.
///
/// The streams are unnamed files, not pipes: llc writes its log a few bytes at a time, and
/// what it wrote has to outlive a crash.
pub fn run(command: &mut Command, stdin: &[u8], timeout: Duration) -> Result<Output> {
    let temporary = std::env::temp_dir();
    let stream = |contents: &[u8]| -> io::Result<(File, File)> {
        let mut file = tempfile::tempfile()?;
        file.write_all(contents)?;
        file.rewind()?;
        Ok((file.try_clone()?, file))
    };
    let (input, _) = stream(stdin).own_file(&temporary)?;
    let (their_stdout, stdout) = stream(b"").own_file(&temporary)?;
    let (their_stderr, stderr) = stream(b"").own_file(&temporary)?;
    command.stdin(input).stdout(their_stdout).stderr(their_stderr).env("LC_ALL", "C");
    limit_resources(bind_to_parent(command, libc::SIGKILL));

    let started = Instant::now();
    let mut child = command.spawn().map_err(|error| cannot_start(command, &error))?;
    let mut wait = || -> io::Result<End> {
        loop {
            if let Some(status) = child.try_wait()? {
                return Ok(status.into());
            }
            if started.elapsed() >= timeout {
                child.kill()?;
                child.wait()?;
                return Ok(End::TimedOut);
            }
            std::thread::sleep((started.elapsed() / 100).clamp(Duration::from_micros(500), Duration::from_millis(20)));
        }
    };
    let end = wait().map_err(|error| cannot_start(command, &error))?;

    let contents = |mut file: File| -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        file.rewind()?;
        file.read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    let stdout = contents(stdout).own_file(&temporary)?;
    let stderr = contents(stderr).own_file(&temporary)?;
    // LLVM handles SIGXFSZ itself, and dies of something else.
    let overflowed = stdout.len().max(stderr.len()) as u64 >= OUTPUT_LIMIT;
    Ok(Output { end: if overflowed { End::TooMuchOutput } else { end }, stdout, stderr: lossy(stderr) })
}

/// Runs a step of wisel's own that has no reason to fail, and returns its standard output.
pub fn run_tool(command: &mut Command) -> Result<Vec<u8>> {
    let output = run(command, b"", Duration::from_secs(1800))?;
    if output.succeeded() {
        return Ok(output.stdout);
    }
    Err(Error::Machine(format!(
        "{} failed:\n{}\nrun `wisel doctor` to check the installation",
        command.get_program().display(),
        text::tail(&output.stderr, 20)
    )))
}

pub fn lossy(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}
