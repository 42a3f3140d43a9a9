//! Shadows across calls and intrinsics.

use llvm_sys::LLVMFastMathAllowContract;
use llvm_sys::LLVMIntPredicate::LLVMIntEQ;

use super::Tracker;
use super::build::Shadow;
use super::sources::{NAN, SIGNALLING_NAN, ZERO};
use crate::verify::raw::{Opcode, Value};

/// Operations that `afn` does not touch, because they have nothing to approximate.
const EXACT: [&str; 16] = [
    "fabs",
    "copysign",
    "fma",
    "fmuladd",
    "minnum",
    "maxnum",
    "minimum",
    "maximum",
    "floor",
    "ceil",
    "trunc",
    "rint",
    "nearbyint",
    "round",
    "vector",
    "masked",
];

pub fn is_approximable(callee: &str) -> bool {
    !callee.strip_prefix("llvm.").and_then(|name| name.split('.').next()).is_some_and(|name| EXACT.contains(&name))
}

impl Tracker<'_> {
    pub(super) fn call(&self, call: Value) -> Shadow {
        let (b, (callee, mut arguments)) = (self.build, call.call()?);
        arguments.retain(|argument| argument.ty().is_sized());
        if !callee.is_declaration() {
            return self.defined(call, callee, &arguments);
        }
        let name = callee.name();
        let words: Vec<_> = name.trim_start_matches("llvm.").split('.').collect();
        match words[..] {
            ["masked", operation, ..] => return self.masked(call, operation, &arguments),
            [operation @ ("memcpy" | "memmove" | "memset"), ..] if arguments.len() >= 3 => {
                arguments[..3].iter().for_each(|argument| {
                    self.undefined_if(self.shadow(*argument).filter(|_| argument.ty() != b.int(8)))
                });
                let from = if operation == "memset" {
                    b.cast(Opcode::LLVMSExt, self.whole(arguments[1]), b.int(8))
                } else {
                    b.shadow_address(arguments[1])
                };
                b.fill_or_move(b.shadow_address(arguments[0]), from, arguments[2]);
                return None;
            }
            ["assume"] => self.undefined_if(b.either(self.shadow(arguments[0]), Some(b.not(arguments[0])))),
            _ => {}
        }
        if !call.ty().is_sized() {
            return None;
        }

        let flowing = match words[..] {
            // These move lanes about, so one open lane may land anywhere.
            ["vector" | "experimental" | "vp", operation, ..] if !["reduce", "constrained"].contains(&operation) => {
                let any = arguments
                    .iter()
                    .fold(None, |all, argument| b.either(all, self.shadow(*argument).map(|shadow| b.any(shadow))));
                any.map(|any| b.reshape(any, call.ty()))
            }
            _ => self.lane_wise(call, &arguments),
        };
        let implied = if words[0] == "fmuladd" { LLVMFastMathAllowContract } else { 0 };
        b.either(
            b.either(flowing, self.special_case(call, &words, &arguments)),
            self.relaxed(call, &arguments, implied),
        )
    }

    /// Shadows pass through a global for each parameter, and one for the result.
    fn defined(&self, call: Value, callee: Value, arguments: &[Value]) -> Shadow {
        let b = self.build;
        b.before(call);
        for (position, argument) in arguments.iter().enumerate() {
            b.store(self.whole(*argument), b.slot(callee, position, argument.ty()));
        }
        b.beside(call);
        let result =
            call.ty().is_sized().then(|| b.load(b.shadow_type(call.ty()), b.slot(callee, usize::MAX, call.ty())));
        b.either(result, self.relaxed(call, &[], 0).filter(|_| result.is_some()))
    }

    fn special_case(&self, call: Value, words: &[&str], arguments: &[Value]) -> Shadow {
        let b = self.build;
        let is_poison_flag = || arguments[1].as_integer() != Some(0);
        let in_either = |class| b.either(Some(b.class(arguments[0], class)), Some(b.class(arguments[1], class)));
        match words {
            ["abs", _] if is_poison_flag() => Some(b.compare(LLVMIntEQ, arguments[0], b.lowest(call.ty()))),
            ["ctlz" | "cttz", _] if is_poison_flag() => Some(b.not(b.nonzero(arguments[0]))),
            // Either zero may win, and a signalling NaN may or may not be passed over.
            ["minnum" | "maxnum", _] | ["fmin" | "fminf" | "fmax" | "fmaxf"] => b.either(
                in_either(SIGNALLING_NAN),
                Some(b.binary(Opcode::LLVMAnd, b.class(arguments[0], ZERO), b.class(arguments[1], ZERO))),
            ),
            ["vector", "reduce", "fmin" | "fmax", _] => {
                b.either(Some(b.any(b.class(arguments[0], NAN))), Some(b.class(call, ZERO)))
            }
            // A computed NaN may have either sign.
            ["copysign", _] | ["copysign" | "copysignf"] => Some(b.class(arguments[1], NAN)),
            ["lrint" | "llrint" | "lround" | "llround", _, _] => Some(b.compare(LLVMIntEQ, call, b.lowest(call.ty()))),
            _ => None,
        }
    }

    /// Does to the shadow of memory what the intrinsic does to memory.
    fn masked(&self, call: Value, operation: &str, arguments: &[Value]) -> Shadow {
        let b = self.build;
        let is_load = call.ty().is_sized();
        // A load has (address, [alignment], mask, default); a store (value, address, [alignment], mask).
        let (address, data) = if is_load { (0, arguments.len() - 1) } else { (1, 0) };
        let mask = arguments[arguments.len() - 1 - usize::from(is_load)];
        self.undefined_if(self.shadow(mask));
        let open_address = self.shadow(arguments[address]);
        self.undefined_if(open_address.map(|open| b.binary(Opcode::LLVMAnd, b.reshape(open, mask.ty()), mask)));

        let mut mirrored = arguments.to_vec();
        mirrored[address] = b.shadow_address(arguments[address]);
        mirrored[data] = self.open_bits(arguments[data]);
        let overloads = [mirrored[data].ty(), mirrored[address].ty()];
        let packs = ["expandload", "compressstore"].contains(&operation);
        let loaded =
            b.intrinsic(&format!("llvm.masked.{operation}"), &overloads[..if packs { 1 } else { 2 }], &mirrored);
        is_load.then(|| b.lanes_of(loaded, call.ty()))
    }
}
