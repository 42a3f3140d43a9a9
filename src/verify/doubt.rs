//! Tells Bochs's mistakes from the backend's.
//!
//! Bochs 2.7 gets a few AVX-512 instructions wrong on some inputs, unsigned conversions among them.
//! So after a failure there, the same inputs are given to unpatched LLVM's code for the same CPU.
//! Where that fails too, the input says nothing about the patch, and is left out.

use iced_x86::Register;

use super::events::{Events, Fault, INVALID_OPCODE, Outcome, PAGE_FAULT};
use super::image::Image;
use super::trial::Trial;

pub const REASON: &str = "Bochs fails on unpatched LLVM's code too, or on a known fault of its own";

/// `control` is what unpatched LLVM's code did. Returns whether any trial was left out.
pub fn leave_out(trials: &mut [Trial], tested: &Events, images: &[Image; 2], control: &Events) -> bool {
    let fault_of = |trial: &Trial| tested.trials.get(&trial.id)?.fault;
    // Such a fault is in the code, not the input, so it would come again in the trials not yet run.
    let is_known =
        |trial: &&Trial| fault_of(trial).is_some_and(|fault| is_known_fault(&fault, &images[trial.placement()]));
    let unrunnable: Vec<_> = trials.iter().filter(is_known).map(|trial| trial.function.index).collect();

    let is_doubtful = |trial: &&mut Trial| {
        unrunnable.contains(&trial.function.index) || control.trials.get(&trial.id).is_some_and(Outcome::failed)
    };
    trials.iter_mut().filter(is_doubtful).map(|trial| trial.undefined = Some(REASON)).count() > 0
}

/// Two faults depend on which registers were chosen or which load was folded, so the control may
/// not show them: a gather or scatter indexed by ymm16 and above is refused, and some masked
/// instructions other than moves read the lanes that their mask leaves out.
fn is_known_fault(fault: &Fault, image: &Image) -> bool {
    image.instruction_at(fault.instruction).is_some_and(|instruction| match fault.vector {
        INVALID_OPCODE => instruction.is_vsib() && instruction.memory_index().number() >= 16,
        PAGE_FAULT => {
            let is_move = instruction.is_vsib() || instruction.to_string().starts_with("vmov");
            !fault.is_write && instruction.op_mask() != Register::None && !is_move
        }
        _ => false,
    })
}
