//! The script that the runtime follows. `runtime/tape.c` reads it.
//!
//! A tape is little-endian 64-bit words. Bytes are a length and then the bytes, padded to a word.

use super::extensions::Extension;
use super::image::Image;
use super::plan::{SHADOW, STACK};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Print each area after each call.
    Record,
    /// Compare each area, and report to wisel.
    Check,
    /// Compare each area, and report to a person.
    Runner,
    /// As `Check`, but go on to a function's other trials after one fails.
    Survey,
}

enum Command {
    End,
    Require,
    Load,
    Trial,
    Say,
}

pub struct Call<'a> {
    pub id: usize,
    /// After one of a function's trials fails, the rest are skipped.
    pub function: usize,
    pub entry: u64,
    /// How long it may take.
    pub ticks: u64,
    /// What a runner says before a complaint.
    pub title: &'a str,
}

#[derive(Default)]
pub struct Memory<'a> {
    pub address: u64,
    pub lane_size: usize,
    pub name: &'a str,
    pub input: &'a [u8],
    pub expected: &'a [u8],
    /// The bits not to compare. Empty for none.
    pub ignored: &'a [u8],
}

pub struct Tape(Vec<u8>);

impl Tape {
    pub fn new(mode: Mode) -> Self {
        let mut tape = Self(Vec::new());
        tape.words([mode as u64, STACK.start, STACK.end - STACK.start, SHADOW]);
        tape
    }

    fn words<const N: usize>(&mut self, words: [u64; N]) {
        self.0.extend(words.iter().flat_map(|word| word.to_le_bytes()));
    }

    fn bytes(&mut self, bytes: impl AsRef<[u8]>) {
        self.words([bytes.as_ref().len() as u64]);
        self.0.extend(bytes.as_ref());
        self.0.resize(self.0.len().next_multiple_of(8), 0);
    }

    /// Stops the tape, once all are checked, if the machine lacks `extension`.
    pub fn require(&mut self, extension: &Extension) {
        let &Extension { name, leaf, subleaf, register, bit, state } = extension;
        self.words([Command::Require as u32, leaf, subleaf, register, bit, state].map(u64::from));
        self.bytes(name);
    }

    pub fn load(&mut self, image: &Image) {
        self.words([Command::Load as u64, image.start, image.code.len() as u64]);
        self.bytes(&image.code);
    }

    pub fn trial(&mut self, call: &Call, areas: &[Memory]) {
        self.words([Command::Trial as u64, call.id as u64, call.function as u64, call.entry, call.ticks]);
        self.bytes(call.title);
        self.words([areas.len() as u64]);
        for area in areas {
            self.words([area.address, area.lane_size as u64]);
            [area.name.as_bytes(), area.input, area.expected, area.ignored]
                .into_iter()
                .for_each(|bytes| self.bytes(bytes));
        }
    }

    /// Prints `text` if nothing has failed so far.
    pub fn say(&mut self, text: &str) {
        self.words([Command::Say as u64]);
        self.bytes(text);
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.words([Command::End as u64]);
        self.0
    }

    /// An executable that follows this tape: `program`, the tape, its offset, and a mark.
    pub fn append_to(self, mut program: Vec<u8>) -> Vec<u8> {
        program.resize(program.len().next_multiple_of(8), 0);
        let offset = program.len() as u64;
        [&program[..], &self.finish(), &offset.to_le_bytes(), b"wiselrun"].concat()
    }
}
