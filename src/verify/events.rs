//! What the runtime reports: lines that begin `@wisel`, amid whatever Bochs prints.

use std::collections::HashMap;

pub const DIVIDE_ERROR: u64 = 0;
pub const INVALID_OPCODE: u64 = 6;
pub const GENERAL_PROTECTION: u64 = 13;
pub const PAGE_FAULT: u64 = 14;
pub const TIMER: u64 = 32;

#[derive(Debug, Default)]
pub struct Events {
    /// The extensions that the machine lacks. If there are any, nothing was run.
    pub lacks: Vec<String>,
    pub trials: HashMap<usize, Outcome>,
    /// Whether the tape was followed to its end.
    pub finished: bool,
}

#[derive(Debug, Default)]
pub struct Outcome {
    /// How long it took, if it ended well.
    pub cycles: Option<u64>,
    pub fault: Option<Fault>,
    /// What was recorded.
    pub areas: Vec<Vec<u8>>,
    /// The first few wrong lanes of one area: the area, the lane and its value.
    pub lanes: Vec<(usize, usize, u128)>,
    pub wrong: usize,
}

#[derive(Debug, Clone, Copy)]
pub struct Fault {
    pub vector: u64,
    pub is_write: bool,
    pub address: u64,
    /// Zero for a write that was found afterwards.
    pub instruction: u64,
}

impl Outcome {
    pub fn failed(&self) -> bool {
        self.fault.is_some() || self.wrong > 0
    }
}

impl Events {
    /// As if each of `trials` had passed.
    pub fn flawless(trials: usize) -> Self {
        let trials = (0..trials).map(|id| (id, Outcome { cycles: Some(0), ..Outcome::default() })).collect();
        Self { lacks: Vec::new(), trials, finished: true }
    }

    pub fn parse(output: &str) -> Self {
        let mut events = Self::default();
        for line in output.lines().filter_map(|line| Some(line.split_once("@wisel ")?.1)) {
            events.add(&line.split_whitespace().collect::<Vec<_>>());
        }
        events
    }

    fn add(&mut self, words: &[&str]) -> Option<()> {
        let number = |index: usize| words.get(index)?.parse::<u64>().ok();
        match words {
            ["end"] => self.finished = true,
            ["lacks", name] => self.lacks.push((*name).to_owned()),
            _ => {
                let trial = self.trials.entry(number(1)? as usize).or_default();
                match *words.first()? {
                    "ok" => trial.cycles = number(2),
                    "wrong" => trial.wrong = number(2)? as usize,
                    "area" => trial.areas.push(from_hex(words.get(2).unwrap_or(&""))?),
                    "lane" => trial.lanes.push((
                        number(2)? as usize,
                        number(3)? as usize,
                        u128::from_str_radix(words.get(4)?.get(2..)?, 16).ok()?,
                    )),
                    "fault" => {
                        trial.fault = Some(Fault {
                            vector: number(2)?,
                            is_write: number(3)? & 2 != 0,
                            address: number(4)?,
                            instruction: number(5)?,
                        })
                    }
                    _ => {}
                }
            }
        }
        Some(())
    }
}

fn from_hex(text: &str) -> Option<Vec<u8>> {
    let digit = |byte: &u8| Some(char::from(*byte).to_digit(16)? as u8);
    text.as_bytes().chunks(2).map(|pair| Some(digit(&pair[0])? << 4 | digit(pair.get(1)?)?)).collect()
}
