//! Runs the built `wisel` as a user would.
#![allow(dead_code, reason = "each test and benchmark crate uses a part")]

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub const WISEL: &str = env!("CARGO_BIN_EXE_wisel");

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub struct Run {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self { status: output.status.code().unwrap_or(-1), out: text(&output.stdout), err: text(&output.stderr) }
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "\n{}{}", self.out, self.err);
        self
    }

    /// Each of `texts` is on one stream or the other.
    #[track_caller]
    pub fn says(self, texts: &[&str]) -> Self {
        for text in texts {
            assert!(self.out.contains(text) || self.err.contains(text), "no {text:?} in:\n{}{}", self.out, self.err);
        }
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.out.contains(text) && !self.err.contains(text), "{text:?} in:\n{}{}", self.out, self.err);
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }
}

/// A folder to work in.
pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::with_prefix("wisel test $é:").unwrap())
    }

    /// With a copy of the project's `td/`, which wisel then finds by itself.
    pub fn with_td() -> Self {
        let sandbox = Self::new();
        sandbox.copy("td", "td");
        sandbox
    }

    /// As `with_td`, and with `line` at the end of `X86Wide.td`.
    pub fn with_line(line: &str) -> Self {
        let sandbox = Self::with_td();
        sandbox.append("td/X86Wide.td", line);
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Copies a file or a folder of the repository.
    pub fn copy(&self, from: &str, to: &str) {
        for entry in
            walkdir::WalkDir::new(repository(from)).into_iter().flatten().filter(|entry| entry.file_type().is_file())
        {
            let inner = entry.path().strip_prefix(repository(from)).unwrap().to_str().unwrap();
            self.write(format!("{to}/{inner}").trim_end_matches('/'), fs::read(entry.path()).unwrap());
        }
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn append(&self, name: &str, line: &str) -> &Self {
        self.write(name, self.read(name) + line + "\n")
    }

    #[track_caller]
    pub fn replace(&self, name: &str, old: &str, new: &str) -> &Self {
        let text = self.read(name);
        assert!(text.contains(old), "no {old:?} in {name}");
        self.write(name, text.replacen(old, new, 1))
    }

    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env_remove("WISEL_TD").stdin(Stdio::null());
        command
    }

    /// `arguments` are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(WISEL);
        command.args(arguments.split_whitespace());
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    /// Runs wisel with `ir` as its input.
    pub fn on(&self, ir: &str, arguments: &str) -> Run {
        self.write("input.ll", ir).run(&format!("{arguments} input.ll"))
    }
}

pub fn wisel(arguments: &str) -> Run {
    Sandbox::new().run(arguments)
}

/// Where things are, once the backend is built.
pub struct Places {
    /// The `llvm` folder of LLVM's source.
    pub source: PathBuf,
    pub prefix: PathBuf,
    pub llc: PathBuf,
}

pub fn places() -> Places {
    let setup = wisel("setup --json").exits(0).json();
    let path = |key: &str| PathBuf::from(setup[key].as_str().unwrap());
    Places { source: path("source").join("llvm"), prefix: path("llvm_prefix"), llc: path("llc") }
}

pub const KERNELS: [&str; 8] = [
    "vector-sum",
    "masked-tail-sum",
    "saxpy",
    "dot-product",
    "sum-reduction",
    "conditional-update",
    "gather",
    "register-pressure",
];

/// A number that no earlier run has used, for an edit that no cache has seen.
pub fn unique() -> u128 {
    std::time::SystemTime::UNIX_EPOCH.elapsed().unwrap().as_micros()
}
