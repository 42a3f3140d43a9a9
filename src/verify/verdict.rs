//! Turns what happened in each trial into a verdict with its evidence.

use serde::Serialize;

use super::events::{DIVIDE_ERROR, Events, Fault, GENERAL_PROTECTION, INVALID_OPCODE, Outcome, PAGE_FAULT, TIMER};
use super::image::Image;
use super::plan::{Area, Contents, PAGE, STACK};
use super::scalar::Scalar;
use super::trial::Trial;
use crate::input::kernel::{Kernel, Memory};
use crate::text::count;

#[derive(Debug, Clone, Serialize)]
#[serde(tag = "status", rename_all = "kebab-case")]
pub enum Verdict {
    Passed {
        /// The sets of inputs that were compared.
        trials: usize,
        /// What could not be judged, if anything.
        caveats: Vec<String>,
    },
    Failed {
        message: String,
        /// The kind of inputs that showed it.
        inputs: &'static str,
        lanes: Vec<WrongLane>,
        /// Whether the reference does the same, which puts the fault in the input.
        in_reference: bool,
    },
    NotChecked {
        reason: String,
    },
}

#[derive(Debug, Clone, Serialize)]
pub struct WrongLane {
    pub array: String,
    pub lane: usize,
    pub actual: String,
    pub expected: String,
    /// What each array held at that lane before the call, and each scalar: `b[3] = 7 (0x00000007)`.
    pub inputs: Vec<String>,
}

/// `trials` are all those of one function.
pub fn judge(trials: &[&Trial], events: &Events, images: &[Image; 2]) -> Verdict {
    let (defined, undefined): (Vec<&Trial>, Vec<&Trial>) = trials.iter().partition(|trial| trial.undefined.is_none());
    let mut reasons: Vec<_> = undefined.iter().filter_map(|trial| trial.undefined).collect();
    reasons.sort_unstable();
    if defined.is_empty() {
        if let Some(verdict) = trials.iter().find(|trial| trial.is_gentlest()).and_then(|trial| own_fault(trial)) {
            return verdict;
        }
        let advice = if reasons.contains(&super::doubt::REASON) {
            "run it natively, or with --emit-runner"
        } else {
            "say what the arguments may hold with --arg"
        };
        reasons.dedup();
        return not_checked(format!("on every input tried, {}; {advice}", reasons.join(", or ")));
    }
    for trial in &defined {
        match events.trials.get(&trial.id) {
            Some(Outcome { fault: Some(fault), .. }) => {
                return failed(trial, describe_fault(fault, trial, &images[trial.placement()]), Vec::new());
            }
            Some(outcome) if !outcome.lanes.is_empty() => {
                return wrong_lanes(trial, &outcome.lanes, outcome.wrong, "the reference");
            }
            _ => {}
        }
    }
    if !defined.iter().all(|trial| events.trials.get(&trial.id).is_some_and(|outcome| outcome.cycles.is_some())) {
        return not_checked("the executor ran out of time; give it a longer --timeout".into());
    }

    let left_out = reasons
        .chunk_by(|a, b| a == b)
        .map(|same| format!("{} left out, on which {}", count(same.len(), "input set"), same[0]));
    let mut caveats: Vec<_> = left_out.collect();
    let areas = trials[0].function.areas.iter().enumerate();
    let unjudged: Vec<_> =
        areas.map(|(index, area)| (area, always_open(&defined, index, area))).filter(|(_, lanes)| *lanes > 0).collect();
    if !unjudged.is_empty() && !defined.iter().any(|trial| changes_something_defined(trial)) {
        return not_checked(
            "the IR leaves all of its results open: they are poison or undefined, or fast-math flags let them vary"
                .into(),
        );
    }
    caveats.extend(unjudged.iter().map(|(area, lanes)| {
        format!("{} of {} not judged, which the IR leaves open", count(*lanes, "lane"), area.name)
    }));
    Verdict::Passed { trials: defined.len(), caveats }
}

pub fn not_checked(reason: String) -> Verdict {
    Verdict::NotChecked { reason }
}

fn failed(trial: &Trial, message: String, lanes: Vec<WrongLane>) -> Verdict {
    Verdict::Failed { message, inputs: trial.style(), lanes, in_reference: false }
}

/// A fault of the reference that wisel's choice of inputs cannot be blamed for.
fn own_fault(trial: &Trial) -> Option<Verdict> {
    let fault = trial.reference_fault?;
    let may_follow_pointers =
        trial.function.areas.iter().any(|area| matches!(area.contents, Contents::AddressOf(_) | Contents::Initial));
    let what = match fault.vector {
        TIMER => "does not end".to_owned(),
        PAGE_FAULT
            if !trial.function.has_guessed_size
                && (!may_follow_pointers || nearest_area(fault.address, trial).is_some()) =>
        {
            describe_access(&fault, trial)
        }
        _ => return None,
    };
    let message = format!("{what}; unpatched LLVM's code does that, so the fault is in the input, or it needs --arg");
    Some(Verdict::Failed { message, inputs: trial.style(), lanes: Vec::new(), in_reference: true })
}

fn always_open(trials: &[&Trial], index: usize, area: &Area) -> usize {
    let is_open = |trial: &&Trial, lane| {
        area.lane.read(&trial.open[index], lane).is_some_and(|open| open & area.lane.mask() == area.lane.mask())
    };
    (0..area.lanes()).filter(|lane| trials.iter().all(|trial| is_open(trial, *lane))).count()
}

fn changes_something_defined(trial: &Trial) -> bool {
    trial.inputs.iter().zip(&trial.expected).zip(&trial.open).any(|((before, after), open)| {
        let open = open.iter().chain(std::iter::repeat(&0));
        before.iter().zip(after).zip(open).any(|((before, after), open)| (before ^ after) & !open != 0)
    })
}

fn wrong_lanes(trial: &Trial, shown: &[(usize, usize, u128)], total: usize, against: &str) -> Verdict {
    let areas = &trial.function.areas;
    let lanes = shown.iter().filter_map(|&(index, lane, actual)| {
        let area = areas.get(index)?;
        let given = areas
            .iter()
            .zip(&trial.inputs)
            .filter(|(area, _)| matches!(area.contents, Contents::Generated(_) | Contents::Initial));
        let inputs = given.filter_map(|(input, bytes)| match input.lanes() {
            1 => Some(format!("{} = {}", input.name, input.lane.show(input.lane.read(bytes, 0)?))),
            _ => Some(format!("{}[{lane}] = {}", input.name, input.lane.show(input.lane.read(bytes, lane)?))),
        });
        Some(WrongLane {
            array: area.name.clone(),
            lane,
            actual: area.lane.show(actual),
            expected: area.lane.show(area.lane.read(&trial.expected[index], lane)?),
            inputs: inputs.take(12).collect(),
        })
    });
    let lanes: Vec<_> = lanes.collect();
    let (name, all) = areas.get(shown[0].0).map_or(("memory", 0), |area| (&area.name, area.lanes()));
    failed(trial, format!("wrong result: {name} differs from {against} in {total} of {}", count(all, "lane")), lanes)
}

fn describe_fault(fault: &Fault, trial: &Trial, image: &Image) -> String {
    let what = match fault.vector {
        TIMER => return "does not end, though the reference does".into(),
        PAGE_FAULT => describe_access(fault, trial),
        GENERAL_PROTECTION => "general protection fault, which an aligned move gives on unaligned data".into(),
        DIVIDE_ERROR => "divide error".into(),
        INVALID_OPCODE => "illegal instruction".into(),
        vector => format!("CPU exception {vector}"),
    };
    image.instruction_at(fault.instruction).map_or(what.clone(), |instruction| format!("{what}, at `{instruction}`"))
}

fn describe_access(fault: &Fault, trial: &Trial) -> String {
    format!("{} {}", if fault.is_write { "writes" } else { "reads" }, describe_address(fault.address, trial))
}

/// The area beside `address`, with how far off it is and where it starts.
fn nearest_area<'a>(address: u64, trial: &'a Trial) -> Option<(u64, u64, &'a Area)> {
    let distances = trial.function.areas.iter().map(|area| {
        let start = area.addresses[trial.placement()];
        (if address < start { start - address } else { address.saturating_sub(start + area.size) }, start, area)
    });
    distances.min_by_key(|(distance, ..)| *distance).filter(|(distance, ..)| *distance < 16 * PAGE)
}

fn describe_address(address: u64, trial: &Trial) -> String {
    match nearest_area(address, trial) {
        Some((distance, start, area)) if address < start => {
            format!("{} before the start of {}", count(distance as usize, "byte"), area.name)
        }
        Some((_, start, area)) => {
            let lane = (address - start) as usize / area.lane.size();
            format!(
                "past the end of {name}: {name}[{lane}], where there are {} x {}",
                area.lanes(),
                area.lane,
                name = area.name
            )
        }
        None if (STACK.start - 16 * PAGE..STACK.start).contains(&address) => "past the end of its stack".into(),
        None => format!("outside its memory, at {address:#x}"),
    }
}

/// Compares the reference with a kernel's plain Rust. The tested code was compared with the reference.
pub fn against_model(trials: &[&Trial], kernel: &Kernel, length: usize) -> Option<Verdict> {
    const WORD: Scalar = Scalar::Int(32);
    let words =
        |bytes: &[u8]| -> Vec<u32> { (0..).map_while(|lane| WORD.read(bytes, lane)).map(|word| word as u32).collect() };
    trials.iter().filter(|trial| trial.undefined.is_none()).find_map(|trial| {
        let areas = &trial.function.areas;
        let before: Memory =
            areas.iter().zip(&trial.inputs).map(|(area, bytes)| (area.name.clone(), words(bytes))).collect();
        let (written, values) = (kernel.model)(&before, length);
        areas.iter().enumerate().find_map(|(index, area)| {
            let model = if area.name == written { &values } else { &before[&area.name] };
            let (reference, open) = (words(&trial.expected[index]), words(&trial.open[index]));
            let differs = |lane: &usize| (model[*lane] ^ reference[*lane]) & !open.get(*lane).unwrap_or(&0) != 0;
            let wrong: Vec<_> =
                (0..reference.len()).filter(differs).map(|lane| (index, lane, model[lane].into())).collect();
            (!wrong.is_empty()).then(|| wrong_lanes(trial, &wrong[..1], wrong.len(), "plain Rust"))
        })
    })
}
