//! Makes the reference record which bits of its results the IR leaves open.
//!
//! The property: two correct compilers agree on every bit that is not marked open.
//!
//! The method is MemorySanitizer's. Each value gets a shadow, one flag a lane, which is set where
//! the lane is poison, undefined, or may differ by what fast-math flags allow (`sources.rs`).
//! Shadows flow as their values do, and each byte of memory has one at a fixed distance. A branch,
//! an address or a divisor that is open makes the whole run undefined, which sets one global flag.
//! Where there is doubt a lane is marked open, so doubt can cost a check but never blame a backend.

mod build;
mod calls;
mod sources;

use std::collections::{HashMap, HashSet};

use inkwell::module::Module;
use llvm_sys::LLVMIntPredicate::LLVMIntUGE;

use super::plan::FLAG;
use super::raw::{Opcode, Value, ValueKind};
use build::{Build, Shadow};
pub use sources::may_leave_open;

pub fn track(module: &Module, functions: &[Value]) {
    let build = Build::new(module);
    let mut done = HashSet::new();
    for function in functions.iter().filter(|function| done.insert(**function)) {
        Tracker { build: &build, function: *function, shadows: HashMap::new() }.run();
    }
}

struct Tracker<'a> {
    build: &'a Build,
    function: Value,
    shadows: HashMap<Value, Value>,
}

impl Tracker<'_> {
    fn run(&mut self) {
        let instructions: Vec<_> =
            blocks_after_their_dominators(self.function).into_iter().flat_map(Value::instructions).collect();
        self.build.before(instructions[0]);
        for (position, parameter) in self.function.parameters().into_iter().enumerate() {
            let slot = self.build.slot(self.function, position, parameter.ty());
            self.shadows.insert(parameter, self.build.load(self.build.shadow_type(parameter.ty()), slot));
        }

        let (phis, others): (Vec<_>, Vec<_>) =
            instructions.into_iter().partition(|instruction| instruction.opcode() == Some(Opcode::LLVMPHI));
        for phi in &phis {
            self.build.before(*phi);
            self.shadows.insert(*phi, self.build.phi(self.build.shadow_type(phi.ty())));
        }
        for instruction in others {
            self.build.beside(instruction);
            if let Some(shadow) = self.visit(instruction) {
                self.shadows.insert(instruction, shadow);
            }
        }
        for phi in phis {
            let incoming: Vec<_> = phi.operands().into_iter().map(|value| self.whole(value)).collect();
            self.build.complete_phi(self.shadows[&phi], phi, &incoming);
        }
    }

    fn shadow(&self, value: Value) -> Shadow {
        match value.kind() {
            ValueKind::LLVMInstructionValueKind | ValueKind::LLVMArgumentValueKind => self.shadows.get(&value).copied(),
            _ => self.build.undefined_lanes(value),
        }
    }

    /// The shadow as a value, even where no lane can be open.
    fn whole(&self, value: Value) -> Value {
        self.shadow(value).unwrap_or_else(|| self.build.zero(self.build.shadow_type(value.ty())))
    }

    /// Each lane of `result` is open if that lane of any operand is, or any lane of an operand of another length.
    fn lane_wise(&self, result: Value, operands: &[Value]) -> Shadow {
        let spread =
            operands.iter().map(|operand| self.shadow(*operand).map(|shadow| self.build.reshape(shadow, result.ty())));
        spread.fold(None, |all, shadow| self.build.either(all, shadow))
    }

    /// If `condition` holds in any lane, the run is undefined.
    fn undefined_if(&self, condition: Shadow) {
        if let Some(condition) = condition {
            self.build.raise(FLAG, condition);
        }
    }

    fn visit(&self, instruction: Value) -> Shadow {
        let (b, operands) = (self.build, instruction.operands());
        let any_open = || operands.iter().any(|operand| self.shadow(*operand).is_some());
        match instruction.opcode()? {
            Opcode::LLVMLoad => {
                self.undefined_if(self.shadow(operands[0]));
                Some(b.lanes_of(b.load(b.bits_type(instruction.ty()), b.shadow_address(operands[0])), instruction.ty()))
            }
            Opcode::LLVMStore => {
                self.undefined_if(self.shadow(operands[1]));
                b.store(self.open_bits(operands[0]), b.shadow_address(operands[1]));
                None
            }
            Opcode::LLVMAlloca => {
                b.open_allocation(instruction);
                None
            }
            Opcode::LLVMBr | Opcode::LLVMSwitch => {
                self.undefined_if(self.shadow(operands[0]));
                None
            }
            Opcode::LLVMUnreachable => {
                self.undefined_if(Some(b.truth()));
                b.intrinsic("llvm.trap", &[], &[]);
                None
            }
            Opcode::LLVMRet => {
                let result = *operands.first()?;
                b.store(self.whole(result), b.slot(self.function, usize::MAX, result.ty()));
                None
            }
            Opcode::LLVMCall => self.call(instruction),
            Opcode::LLVMSelect => {
                let chosen =
                    any_open().then(|| b.select(operands[0], self.whole(operands[1]), self.whole(operands[2])));
                b.either(b.either(chosen, self.lane_wise(instruction, &operands[..1])), self.source(instruction))
            }
            Opcode::LLVMExtractElement | Opcode::LLVMInsertElement => {
                let (&index, values) = operands.split_last()?;
                let outside = b.compare(
                    LLVMIntUGE,
                    b.resize(index, b.int(64)),
                    b.constant(b.int(64), operands[0].ty().lanes()?.into()),
                );
                let bad_index = b.either(self.shadow(index), b.unless_false(outside));
                let index = bad_index.map_or(index, |bad| b.select(bad, b.zero(index.ty()), index));
                let moved = any_open()
                    .then(|| b.element(&values.iter().map(|value| self.whole(*value)).collect::<Vec<_>>(), index));
                b.either(moved, bad_index.map(|bad| b.reshape(bad, instruction.ty())))
            }
            Opcode::LLVMShuffleVector => {
                b.unless_false(b.shuffle_like(instruction, self.whole(operands[0]), self.whole(operands[1])))
            }
            Opcode::LLVMBitCast => {
                let bits = b.unless_false(self.open_bits(operands[0]))?;
                let ty = b.bits_type(instruction.ty());
                Some(if b.same_size(bits.ty(), ty) {
                    b.lanes_of(b.bitcast(bits, ty), instruction.ty())
                } else {
                    b.reshape(b.nonzero(bits), instruction.ty())
                })
            }
            // An aggregate has one flag for all of it, which would make building one from poison open.
            Opcode::LLVMInsertValue if operands[0].is_undefined() => self.lane_wise(instruction, &operands[1..]),
            _ if !instruction.ty().is_sized() => None,
            _ => b.either(self.lane_wise(instruction, &operands), self.source(instruction)),
        }
    }

    /// The shadow of `value` as it lies in memory: all bits of an open lane, and the payload of a
    /// NaN that was computed.
    fn open_bits(&self, value: Value) -> Value {
        let bits = self.build.bits_of(self.whole(value), value.ty());
        self.nan_payload(value).map_or(bits, |payload| self.build.binary(Opcode::LLVMOr, bits, payload))
    }
}

/// The reachable blocks, in an order that has each definition before its uses, but for phis.
fn blocks_after_their_dominators(function: Value) -> Vec<Value> {
    let mut order = function.blocks()[..1].to_vec();
    let mut seen: HashSet<_> = order.iter().copied().collect();
    let mut next = 0;
    while let Some(block) = order.get(next).copied() {
        order.extend(block.successors().into_iter().filter(|successor| seen.insert(*successor)));
        next += 1;
    }
    order
}
