//! One call of one function: its inputs, and what the reference made of them.

use super::compile::Program;
use super::events::{DIVIDE_ERROR, Events, Fault, INVALID_OPCODE, TIMER};
use super::harness::caller_name;
use super::image::Image;
use super::plan::{Area, Contents, FLAG, Function, Plan, SHADOW};
use super::tape::{Call, Memory, Mode, Tape};
use super::values::{self, Style, TRIALS};

/// A function with much memory gets fewer trials: no more than fit here, but at least two.
const BYTES_PER_FUNCTION: u64 = 16 << 20;
/// The tested code may take this long, plus a multiple of what the reference took.
const BASE_TICKS: u64 = 20_000_000;
const TICKS_PER_REFERENCE_CYCLE: u64 = 10;

pub struct Trial<'a> {
    pub id: usize,
    pub function: &'a Function,
    /// Its place in `TRIALS`.
    pub number: usize,
    /// One for each of the function's areas, as are the next two.
    pub inputs: Vec<Vec<u8>>,
    pub expected: Vec<Vec<u8>>,
    /// The bits that the IR leaves open. Empty where there are none.
    pub open: Vec<Vec<u8>>,
    /// Why it is left out, if it is.
    pub undefined: Option<&'static str>,
    pub reference_fault: Option<Fault>,
    ticks: u64,
}

/// Every trial, those of the first placement first.
pub fn all<'a>(plan: &'a Plan, reference: &[Image; 2], seed: u64) -> Vec<Trial<'a>> {
    let mut trials = Vec::new();
    for (placement, image) in reference.iter().enumerate() {
        for function in &plan.functions {
            let bytes: u64 = function.areas.iter().map(|area| area.size).sum();
            let count = (BYTES_PER_FUNCTION / bytes.max(1)).clamp(2, TRIALS.len() as u64) as usize;
            for number in (placement..count).step_by(2) {
                let input = |area: &Area| {
                    let mut bytes = match area.contents {
                        Contents::Generated(domain) => {
                            values::generate(area.lane, area.lanes(), domain, number, seed, &area.name)
                        }
                        Contents::Initial => image.globals.get(&area.addresses[placement]).cloned().unwrap_or_default(),
                        Contents::AddressOf(buffer) => function.areas[buffer].addresses[placement].to_le_bytes().into(),
                        Contents::Result => Vec::new(),
                    };
                    bytes.resize(area.size as usize, 0xcd);
                    bytes
                };
                let inputs = function.areas.iter().map(input).collect();
                trials.push(Trial {
                    id: trials.len(),
                    function,
                    number,
                    inputs,
                    expected: Vec::new(),
                    open: Vec::new(),
                    undefined: None,
                    reference_fault: None,
                    ticks: 1,
                });
            }
        }
    }
    trials
}

impl<'a> Trial<'a> {
    pub fn placement(&self) -> usize {
        self.number % 2
    }

    pub fn style(&self) -> &'static str {
        TRIALS[self.number].describe()
    }

    /// Small values give a function the least excuse to fault or to run long.
    pub fn is_gentlest(&self) -> bool {
        TRIALS[self.number] == Style::Small
    }

    fn write(&self, tape: &mut Tape, mode: Mode, image: &Image, seed: u64) {
        let title = format!("{}: FAILED with seed {seed}, on {}: ", self.function.name, self.style());
        let entry = image.symbols.get(&caller_name(self.function)).copied().unwrap_or(0);
        // The gentlest is recorded even after another has not ended.
        let function =
            if mode == Mode::Record && self.is_gentlest() { usize::MAX - 1 - self.id } else { self.function.index };
        let call = Call { id: self.id, function, entry, ticks: self.ticks, title: &title };
        let memory = |(index, area): (usize, &'a Area)| Memory {
            address: area.addresses[self.placement()],
            lane_size: area.lane.size(),
            // A runner lists the areas that have names as inputs.
            name: if matches!(area.contents, Contents::AddressOf(_)) { "" } else { &area.name },
            input: &self.inputs[index],
            expected: self.expected.get(index).map_or(&[], Vec::as_slice),
            ignored: self.open.get(index).map_or(&[], Vec::as_slice),
        };
        let mut areas: Vec<_> = self.function.areas.iter().enumerate().map(memory).collect();
        let zeros = vec![0; self.inputs.iter().map(Vec::len).max().unwrap_or(0).max(1)];
        if mode == Mode::Record {
            let blank = |address, size| Memory { address, lane_size: 1, input: &zeros[..size], ..Memory::default() };
            let shadows: Vec<_> = areas.iter().map(|area| blank(area.address + SHADOW, area.input.len())).collect();
            areas.extend(shadows.into_iter().chain([blank(FLAG, 1)]));
        }
        tape.trial(&call, &areas);
    }

    /// Takes in what the reference did.
    pub fn learn(&mut self, events: &mut Events) {
        let mut outcome = events.trials.remove(&self.id).unwrap_or_default();
        self.reference_fault = outcome.fault;
        self.undefined = match (outcome.cycles, outcome.fault) {
            (Some(_), _) if outcome.areas.pop().is_some_and(|flag| flag == [0]) => None,
            (Some(_), _) => Some("the reference has undefined behaviour, such as a branch on poison"),
            (None, Some(fault)) if fault.vector == DIVIDE_ERROR => {
                Some("the reference divides by zero, or overflows a division")
            }
            (None, Some(fault)) if fault.vector == INVALID_OPCODE => {
                Some("the reference traps, or reaches `unreachable`")
            }
            (None, Some(fault)) if fault.vector != TIMER => Some("the reference reads or writes outside its memory"),
            (None, _) => Some("the reference does not end"),
        };
        if self.undefined.is_some() {
            return;
        }
        self.ticks = BASE_TICKS + TICKS_PER_REFERENCE_CYCLE * outcome.cycles.unwrap_or(0);
        self.open = outcome.areas.split_off(self.inputs.len().min(outcome.areas.len()));
        self.expected = outcome.areas;
        for (area, open) in self.function.areas.iter().zip(&mut self.open) {
            // The bits that pad an i1 or an i20 to whole bytes may hold anything.
            let padding = (!area.lane.mask()).to_le_bytes();
            open.iter_mut()
                .zip(padding[..area.lane.size()].iter().cycle())
                .for_each(|(open, padding)| *open |= padding);
            if open.iter().all(|bits| *bits == 0) {
                open.clear();
            }
        }
    }
}

/// The trials that are not left out, each after the image that it needs.
pub fn tape(trials: &[Trial], mode: Mode, program: &Program, seed: u64) -> Tape {
    let mut tape = Tape::new(mode);
    program.extensions.iter().for_each(|extension| tape.require(extension));
    for (placement, image) in program.images.iter().enumerate() {
        tape.load(image);
        for trial in trials.iter().filter(|trial| trial.placement() == placement && trial.undefined.is_none()) {
            trial.write(&mut tape, mode, image, seed);
        }
    }
    tape
}
