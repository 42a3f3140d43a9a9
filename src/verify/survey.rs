//! Reads a function to learn whether it can be run, what it reaches, and how it uses its pointers.

use std::collections::HashSet;

use super::raw::{Layout, Opcode, Type, TypeKind, Value, ValueKind};

/// The library functions that tested code may call. They need no operating system.
const MEMORY_FUNCTIONS: &str = "memcpy memmove memset memcmp bcmp strlen abs labs";
const MATH_FUNCTIONS: &str = "acos asin atan atan2 cbrt ceil copysign cos cosh erf exp exp10 exp2 expm1 fabs floor fma fmax fmin \
    fmod hypot ldexp llrint llround log log10 log1p log2 lrint lround nearbyint pow remainder rint round sin sinh sqrt tan tanh trunc";
/// Intrinsics with no baseline equivalent, or with no one right answer.
const UNREPEATABLE: [&str; 7] = [
    "llvm.x86.",
    "llvm.readcyclecounter",
    "llvm.readsteadycounter",
    "llvm.frameaddress",
    "llvm.returnaddress",
    "llvm.read_register",
    "llvm.thread",
];

/// Everything that running one function may touch.
#[derive(Default)]
pub struct Reach {
    pub functions: Vec<Value>,
    pub globals: Vec<Value>,
    /// Whether an integer argument may decide how long it runs or where it reads.
    pub counts: bool,
}

/// The error says why the function cannot be run.
pub fn reach(entry: Value) -> Result<Reach, String> {
    if entry.value_type().is_variadic() {
        return Err("it takes a variable number of arguments".into());
    }
    let mut reach = Reach::default();
    let mut seen = HashSet::from([entry]);
    let mut pending = vec![entry];
    while let Some(value) = pending.pop() {
        let mut next = Vec::new();
        match value.kind() {
            ValueKind::LLVMFunctionValueKind if value.is_declaration() => check_external(&value.name())?,
            ValueKind::LLVMFunctionValueKind => {
                reach.functions.push(value);
                reach.counts |= value != entry || has_loop(value);
                for instruction in value.body() {
                    reach.counts |= takes_a_count(instruction);
                    next.extend(references(instruction)?);
                }
            }
            ValueKind::LLVMGlobalVariableValueKind if value.is_thread_local() => {
                return Err(format!("@{} is thread-local", value.name()));
            }
            ValueKind::LLVMGlobalVariableValueKind => {
                reach.globals.push(value);
                next = data(value.operands())?;
            }
            ValueKind::LLVMGlobalAliasValueKind | ValueKind::LLVMGlobalIFuncValueKind => {
                return Err(format!("@{} is an alias", value.name()));
            }
            ValueKind::LLVMInstructionValueKind => {}
            _ => next = data(value.operands())?,
        }
        pending.extend(next.into_iter().rev().filter(|value| seen.insert(*value)));
    }
    Ok(reach)
}

fn references(instruction: Value) -> Result<Vec<Value>, String> {
    if matches!(instruction.opcode(), Some(Opcode::LLVMInvoke | Opcode::LLVMCallBr | Opcode::LLVMIndirectBr)) {
        return Err("it uses exceptions or computed jumps".into());
    }
    let Some((callee, arguments)) = instruction.call() else { return data(instruction.operands()) };
    match callee.kind() {
        ValueKind::LLVMFunctionValueKind => Ok([data(arguments)?, vec![callee]].concat()),
        ValueKind::LLVMInlineAsmValueKind => Err("it has inline assembly".into()),
        _ => Err("it calls through a pointer".into()),
    }
}

/// A function's address differs between the tested code and the reference.
fn data(values: Vec<Value>) -> Result<Vec<Value>, String> {
    match values.iter().find(|value| value.kind() == ValueKind::LLVMFunctionValueKind) {
        Some(function) => Err(format!("it takes the address of @{}", function.name())),
        None => Ok(values),
    }
}

fn check_external(name: &str) -> Result<(), String> {
    if UNREPEATABLE.iter().any(|prefix| name.starts_with(prefix)) {
        return Err(format!("@{name} has no baseline x86-64 equivalent to compare with"));
    }
    let is_math = MATH_FUNCTIONS
        .split_whitespace()
        .any(|math| name.strip_prefix(math).is_some_and(|suffix| ["", "f"].contains(&suffix)));
    if name.starts_with("llvm.") || is_math || MEMORY_FUNCTIONS.split(' ').any(|known| known == name) {
        return Ok(());
    }
    Err(format!("it calls @{name}, which the input does not define"))
}

/// Every loop has a branch to a block that is not later in the function.
fn has_loop(function: Value) -> bool {
    let mut earlier = HashSet::new();
    function
        .blocks()
        .into_iter()
        .any(|block| earlier.insert(block) && block.successors().iter().any(|target| earlier.contains(target)))
}

fn takes_a_count(instruction: Value) -> bool {
    let operands = instruction.operands();
    let varies = |value: &Value| value.ty().bits().is_some() && value.as_integer().is_none();
    match instruction.opcode() {
        Some(Opcode::LLVMGetElementPtr | Opcode::LLVMAlloca) => operands.iter().any(varies),
        Some(Opcode::LLVMExtractElement | Opcode::LLVMInsertElement) => operands.last().is_some_and(varies),
        Some(Opcode::LLVMCall) => {
            operands.iter().rev().skip(1).any(|operand| operand.ty().holds_pointers()) && operands.iter().any(varies)
        }
        _ => false,
    }
}

/// How a pointer argument is used.
pub struct Usage {
    /// The bytes that it reaches, if every access is at a constant offset.
    pub extent: Option<u64>,
    pub alignment: u64,
    /// The type of some access through it.
    pub accessed: Option<Type>,
}

pub fn usage(pointer: Value, layout: Layout) -> Usage {
    let mut usage = Usage { extent: Some(0), alignment: 1, accessed: None };
    let mut seen = HashSet::new();
    let mut pending = vec![(pointer, Some(0))];
    while let Some((pointer, offset)) = pending.pop() {
        for user in pointer.users() {
            if let Some((ty, alignment)) = access(user, pointer) {
                usage.accessed = usage.accessed.or(Some(ty));
                usage.alignment = usage.alignment.max(alignment);
                let end =
                    offset.and_then(|offset| u64::try_from(offset).ok()).map(|offset| offset + layout.store_size(ty));
                usage.extent = usage.extent.zip(end).map(|(extent, end)| extent.max(end));
                continue;
            }
            let step =
                (user.opcode() == Some(Opcode::LLVMGetElementPtr)).then(|| constant_offset(user, layout)).flatten();
            if step.is_none() && user.opcode() != Some(Opcode::LLVMICmp) {
                usage.extent = None;
            }
            let derived = match user.call() {
                Some((callee, arguments)) if !callee.is_declaration() => arguments
                    .iter()
                    .zip(callee.parameters())
                    .filter(|(argument, _)| **argument == pointer)
                    .map(|(_, parameter)| parameter)
                    .collect(),
                _ if user.ty().holds_pointers() => vec![user],
                _ => Vec::new(),
            };
            let offset = offset.zip(step).and_then(|(offset, step): (i64, _)| offset.checked_add(step));
            pending.extend(derived.into_iter().filter(|value| seen.insert(*value)).map(|value| (value, offset)));
        }
    }
    usage
}

/// The type and alignment with which `user` reads or writes through `pointer`.
fn access(user: Value, pointer: Value) -> Option<(Type, u64)> {
    let operands = user.operands();
    let masked = |address: usize| {
        Some(operands[address + 1].as_integer()?.cast_unsigned()).filter(|_| operands[address] == pointer)
    };
    match user.opcode()? {
        Opcode::LLVMLoad => Some((user.ty(), user.alignment())),
        Opcode::LLVMStore if operands[1] == pointer => Some((operands[0].ty(), user.alignment())),
        Opcode::LLVMCall => match user.call()?.0.name().strip_prefix("llvm.masked.")?.split('.').next()? {
            "load" | "gather" => Some((user.ty(), masked(0)?)),
            "store" | "scatter" => Some((operands[0].ty(), masked(1)?)),
            _ => None,
        },
        _ => None,
    }
}

fn constant_offset(gep: Value, layout: Layout) -> Option<i64> {
    let indices: Vec<_> = gep.operands()[1..].iter().map(|index| index.as_integer()).collect::<Option<_>>()?;
    let mut ty = gep.indexed_type();
    let mut offset = indices.first()?.checked_mul(layout.stride(ty).cast_signed())?;
    for index in &indices[1..] {
        let step = if ty.kind() == TypeKind::LLVMStructTypeKind {
            let field = layout.field_offset(ty, *index as u32).cast_signed();
            ty = *ty.parts().get(*index as usize)?;
            field
        } else {
            ty = *ty.parts().first()?;
            index.checked_mul(layout.stride(ty).cast_signed())?
        };
        offset = offset.checked_add(step)?;
    }
    Some(offset).filter(|_| gep.ty().lanes().is_none())
}
