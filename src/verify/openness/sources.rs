//! Where openness starts: the rules of the LLVM language reference, by operation.

use llvm_sys::LLVMIntPredicate::{LLVMIntEQ, LLVMIntNE, LLVMIntSLT, LLVMIntUGE};
use llvm_sys::LLVMRealPredicate::{LLVMRealOEQ, LLVMRealOGE, LLVMRealOGT, LLVMRealOLE, LLVMRealOLT, LLVMRealUNO};
use llvm_sys::core::{
    LLVMCanValueUseFastMathFlags, LLVMGetExact, LLVMGetFastMathFlags, LLVMGetIsDisjoint, LLVMGetNNeg, LLVMGetNSW,
    LLVMGetNUW,
};
use llvm_sys::{
    LLVMFastMathAllowContract, LLVMFastMathAllowReassoc, LLVMFastMathAllowReciprocal, LLVMFastMathApproxFunc,
    LLVMFastMathNoInfs, LLVMFastMathNoNaNs, LLVMFastMathNoSignedZeros,
};

use super::Tracker;
use super::build::Shadow;
use crate::verify::raw::{Opcode, Value};
use crate::verify::scalar::Scalar;

/// Masks for `llvm.is.fpclass`.
pub const SIGNALLING_NAN: u64 = 0x1;
pub const NAN: u64 = 0x3;
pub const ZERO: u64 = 0x60;
const INFINITE: u64 = 0x204;

/// An integer instruction's flags.
#[derive(Default, PartialEq)]
struct Promises {
    signed: bool,
    unsigned: bool,
    /// `exact`, `disjoint` or `nneg`, whichever the opcode has.
    other: bool,
}

fn promises(instruction: Value) -> Promises {
    use Opcode::*;
    // SAFETY: each flag is read only from the opcodes that have it.
    unsafe {
        let other = |flag: i32| Promises { other: flag != 0, ..Promises::default() };
        match instruction.opcode() {
            Some(LLVMAdd | LLVMSub | LLVMMul | LLVMShl | LLVMTrunc) => Promises {
                signed: LLVMGetNSW(instruction.0) != 0,
                unsigned: LLVMGetNUW(instruction.0) != 0,
                other: false,
            },
            Some(LLVMLShr | LLVMAShr | LLVMUDiv | LLVMSDiv) => other(LLVMGetExact(instruction.0)),
            Some(LLVMOr) => other(LLVMGetIsDisjoint(instruction.0)),
            Some(LLVMZExt | LLVMUIToFP) => other(LLVMGetNNeg(instruction.0)),
            _ => Promises::default(),
        }
    }
}

/// False only for a function that is certain to leave nothing open, and so needs no tracking.
pub fn may_leave_open(function: Value) -> bool {
    use Opcode::*;
    function.body().into_iter().any(|instruction| {
        let is_total = matches!(
            instruction.opcode(),
            Some(
                LLVMAdd
                    | LLVMSub
                    | LLVMMul
                    | LLVMAnd
                    | LLVMOr
                    | LLVMXor
                    | LLVMICmp
                    | LLVMSelect
                    | LLVMTrunc
                    | LLVMZExt
                    | LLVMSExt
            ) | Some(LLVMBitCast | LLVMLoad | LLVMStore | LLVMGetElementPtr | LLVMPHI | LLVMBr | LLVMRet)
        ) || instruction.call().is_some_and(|(callee, _)| !callee.is_declaration());
        let has_undefined = |operand: &Value| {
            operand.is_undefined()
                || operand.opcode().is_none() && operand.operands().iter().any(|lane| lane.is_undefined())
        };
        !is_total
            || promises(instruction) != Promises::default()
            || fast_math(instruction) != 0
            || instruction.operands().iter().any(has_undefined)
    })
}

fn fast_math(instruction: Value) -> u32 {
    // SAFETY: the flags are read only where LLVM says that there are some.
    unsafe { if LLVMCanValueUseFastMathFlags(instruction.0) != 0 { LLVMGetFastMathFlags(instruction.0) } else { 0 } }
}

impl Tracker<'_> {
    /// The lanes that `instruction` itself leaves open, whatever its operands' shadows are.
    pub(super) fn source(&self, instruction: Value) -> Shadow {
        let open = self.build.either(self.out_of_range(instruction), self.broken_promise(instruction));
        self.build.either(open, self.relaxed(instruction, &instruction.operands(), 0))
    }

    fn out_of_range(&self, instruction: Value) -> Shadow {
        use Opcode::*;
        let (b, operands, ty) = (self.build, instruction.operands(), instruction.ty());
        let bits = ty.scalar().bits()?;
        match instruction.opcode()? {
            LLVMShl | LLVMLShr | LLVMAShr => {
                b.unless_false(b.compare(LLVMIntUGE, operands[1], b.constant(ty, bits.into())))
            }
            opcode @ (LLVMUDiv | LLVMURem | LLVMSDiv | LLVMSRem) => {
                let mut traps =
                    b.either(self.shadow(operands[1]), b.unless_false(b.compare(LLVMIntEQ, operands[1], b.zero(ty))));
                if matches!(opcode, LLVMSDiv | LLVMSRem)
                    && let Some(by_minus_one) = b.unless_false(b.compare(LLVMIntEQ, operands[1], b.ones(ty)))
                {
                    let lowest =
                        b.either(self.shadow(operands[0]), Some(b.compare(LLVMIntEQ, operands[0], b.lowest(ty))))?;
                    traps = b.either(traps, Some(b.binary(LLVMAnd, by_minus_one, lowest)));
                }
                self.undefined_if(traps);
                None
            }
            opcode @ (LLVMFPToSI | LLVMFPToUI) => {
                let (value, signed) = (operands[0], opcode == LLVMFPToSI);
                let limit = 2f64.powi(bits.cast_signed() - i32::from(signed));
                let above =
                    if signed { b.order(LLVMRealOGE, value, -limit) } else { b.order(LLVMRealOGT, value, -1.0) };
                // In a narrow format the limit may round to an infinity, which is never in range.
                let inside = b.binary(LLVMAnd, above, b.order(LLVMRealOLT, value, limit));
                b.either(Some(b.not(inside)), Some(b.class(value, INFINITE)))
            }
            _ => None,
        }
    }

    fn broken_promise(&self, instruction: Value) -> Shadow {
        use Opcode::*;
        let (b, operands, opcode) = (self.build, instruction.operands(), instruction.opcode()?);
        let Promises { signed, unsigned, other } = promises(instruction);
        let differs = |restored| b.compare(LLVMIntNE, restored, operands[0]);
        let wraps = |is_signed: bool| match opcode {
            LLVMShl => differs(b.binary(if is_signed { LLVMAShr } else { LLVMLShr }, instruction, operands[1])),
            LLVMTrunc => differs(b.cast(if is_signed { LLVMSExt } else { LLVMZExt }, instruction, operands[0].ty())),
            _ => {
                let operation = if opcode == LLVMAdd {
                    "add"
                } else if opcode == LLVMSub {
                    "sub"
                } else {
                    "mul"
                };
                let name = format!("llvm.{}{operation}.with.overflow", if is_signed { 's' } else { 'u' });
                b.field(b.intrinsic(&name, &[instruction.ty()], &operands), 1)
            }
        };
        let other = other.then(|| match opcode {
            LLVMLShr | LLVMAShr => differs(b.binary(LLVMShl, instruction, operands[1])),
            LLVMUDiv | LLVMSDiv => differs(b.binary(LLVMMul, instruction, operands[1])),
            LLVMOr => b.nonzero(b.binary(LLVMAnd, operands[0], operands[1])),
            _ => b.compare(LLVMIntSLT, operands[0], b.zero(operands[0].ty())),
        });
        b.either(b.either(signed.then(|| wraps(true)), unsigned.then(|| wraps(false))), other)
    }

    /// What fast-math flags leave open. `implied` are flags that the operation has by its nature.
    pub(super) fn relaxed(&self, instruction: Value, operands: &[Value], implied: u32) -> Shadow {
        use Opcode::*;
        let b = self.build;
        let is_arithmetic =
            matches!(instruction.opcode()?, LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv | LLVMFRem | LLVMCall);
        let floats: Vec<_> =
            operands.iter().copied().chain([instruction]).filter(|value| mantissa(*value).is_some()).collect();
        let flags =
            fast_math(instruction) | implied | if floats.is_empty() { 0 } else { b.function_wide_flags(self.function) };
        let has = |flag: u32| flags & flag != 0;
        let in_any = |test: &dyn Fn(Value) -> Value| {
            floats.iter().fold(None, |all, value| b.either(all, Some(b.reshape(test(*value), instruction.ty()))))
        };

        // An estimate need not be exact even where the true result is.
        let is_estimated = match instruction.opcode()? {
            LLVMFDiv => has(LLVMFastMathAllowReciprocal | LLVMFastMathApproxFunc),
            LLVMCall => {
                has(LLVMFastMathApproxFunc)
                    && instruction.call().is_some_and(|(callee, _)| super::calls::is_approximable(&callee.name()))
            }
            _ => false,
        };
        if is_estimated {
            return Some(b.ones(b.shadow_type(instruction.ty())));
        }
        let classes = [(LLVMFastMathNoNaNs, NAN), (LLVMFastMathNoInfs, INFINITE)]
            .iter()
            .filter(|(flag, _)| has(*flag))
            .map(|(_, class)| class)
            .sum();
        let mut open = if classes == 0 { None } else { in_any(&|value| b.class(value, classes)) };
        if has(LLVMFastMathNoSignedZeros) && mantissa(instruction).is_some() {
            open = b.either(open, Some(b.class(instruction, ZERO)));
        }
        if is_arithmetic && has(LLVMFastMathAllowReassoc | LLVMFastMathAllowContract) {
            open = b.either(open, in_any(&|value| self.may_round(value, instruction)));
        }
        open
    }

    /// Small integers add and multiply exactly, in any order and fused or not. Nothing else is sure to.
    fn may_round(&self, value: Value, result: Value) -> Value {
        let b = self.build;
        let summed = if result.ty().lanes().is_none() { value.ty().lanes().unwrap_or(1) } else { 1 };
        let limit = 2f64.powi(mantissa(value).unwrap_or(0).cast_signed() - 2) / f64::from(summed);
        let magnitude = b.intrinsic("llvm.fabs", &[value.ty()], &[value]);
        // Adding 2^mantissa rounds the fraction away.
        let shift = b.float(value.ty(), 2f64.powi(mantissa(value).unwrap_or(0).cast_signed()));
        let rounded = b.binary(Opcode::LLVMFSub, b.binary(Opcode::LLVMFAdd, magnitude, shift), shift);
        b.not(b.binary(
            Opcode::LLVMAnd,
            b.order(LLVMRealOLE, magnitude, limit),
            b.compare_floats(LLVMRealOEQ, rounded, magnitude),
        ))
    }

    /// The sign and mantissa bits of each lane that is a NaN, unless `value` is only being moved.
    pub(super) fn nan_payload(&self, value: Value) -> Option<Value> {
        let (b, mantissa) = (self.build, mantissa(value)?);
        let is_moved = match value.call() {
            Some((callee, _)) => callee.name().starts_with("llvm.masked."),
            None => value.opcode()? == Opcode::LLVMLoad,
        };
        if is_moved {
            return None;
        }
        let ty = b.bits_type(value.ty());
        let payload = b.binary(Opcode::LLVMOr, b.lowest(ty), b.constant(ty, (1 << mantissa) - 1));
        Some(b.select(b.compare_floats(LLVMRealUNO, value, value), payload, b.zero(ty)))
    }
}

fn mantissa(value: Value) -> Option<u32> {
    match Scalar::of(value.ty().scalar())? {
        Scalar::Float { mantissa, .. } => Some(mantissa),
        Scalar::Int(_) => None,
    }
}
