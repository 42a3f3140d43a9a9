//! The instructions that shadows are computed with.
//!
//! As in `raw.rs`, every handle belongs to the one live module, which is the argument for each
//! `unsafe` block. The module is verified afterwards, which catches a mistake of types.

use std::cell::RefCell;
use std::collections::HashMap;

use inkwell::module::Module;
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::{
    LLVMAttributeFunctionIndex, LLVMFastMathAll, LLVMIntPredicate, LLVMLinkage, LLVMRealPredicate, LLVMTailCallKind,
};

use crate::verify::plan::SHADOW;
use crate::verify::raw::{Layout, Opcode, Type, Value, ValueKind, c_string};

/// One flag a lane, or `None` where no lane can be open.
pub type Shadow = Option<Value>;

const NAMELESS: *const std::ffi::c_char = c"".as_ptr();

pub struct Build {
    module: LLVMModuleRef,
    context: LLVMContextRef,
    builder: LLVMBuilderRef,
    layout: Layout,
    slots: RefCell<HashMap<(Value, usize), Value>>,
}

impl Drop for Build {
    fn drop(&mut self) {
        unsafe { LLVMDisposeBuilder(self.builder) }
    }
}

/// Places, types and constants.
impl Build {
    pub fn new(module: &Module) -> Self {
        let context = module.get_context().raw();
        let builder = unsafe { LLVMCreateBuilderInContext(context) };
        Self { module: module.as_mut_ptr(), context, builder, layout: Layout::of(module), slots: RefCell::default() }
    }

    pub fn before(&self, instruction: Value) {
        unsafe { LLVMPositionBuilderBefore(self.builder, instruction.0) }
    }

    /// After `instruction`, so that its result can be used; before it, if it ends its block.
    pub fn beside(&self, instruction: Value) {
        if instruction.call().is_some() {
            unsafe { LLVMSetTailCallKind(instruction.0, LLVMTailCallKind::LLVMTailCallKindNone) };
        }
        self.before(Value::new(unsafe { LLVMGetNextInstruction(instruction.0) }).unwrap_or(instruction));
    }

    pub fn int(&self, bits: u32) -> Type {
        Type(unsafe { LLVMIntTypeInContext(self.context, bits) })
    }

    fn with_lanes_of(&self, ty: Type, element: Type) -> Type {
        ty.lanes().map_or(element, |lanes| Type(unsafe { LLVMVectorType(element.0, lanes) }))
    }

    pub fn shadow_type(&self, ty: Type) -> Type {
        self.with_lanes_of(ty, self.int(1))
    }

    /// The integers that cover a value in memory: one a lane, if its lanes are whole bytes.
    pub fn bits_type(&self, ty: Type) -> Type {
        let bits_in = |ty| self.int(8 * self.layout.store_size(ty).max(1) as u32);
        if ty.scalar().bits().is_some_and(|bits| bits % 8 != 0) {
            bits_in(ty)
        } else {
            self.with_lanes_of(ty, bits_in(ty.scalar()))
        }
    }

    pub fn same_size(&self, a: Type, b: Type) -> bool {
        self.layout.store_size(a) == self.layout.store_size(b)
    }

    pub fn zero(&self, ty: Type) -> Value {
        Value(unsafe { LLVMConstNull(ty.0) })
    }

    pub fn ones(&self, ty: Type) -> Value {
        Value(unsafe { LLVMConstAllOnes(ty.0) })
    }

    pub fn truth(&self) -> Value {
        self.ones(self.int(1))
    }

    fn vector(lanes: impl Iterator<Item = Value>) -> Value {
        let mut lanes: Vec<_> = lanes.map(|lane| lane.0).collect();
        Value(unsafe { LLVMConstVector(lanes.as_mut_ptr(), lanes.len() as u32) })
    }

    fn splat(ty: Type, scalar: Value) -> Value {
        ty.lanes().map_or(scalar, |lanes| Self::vector((0..lanes).map(|_| scalar)))
    }

    pub fn constant(&self, ty: Type, value: u64) -> Value {
        Self::splat(ty, Value(unsafe { LLVMConstInt(ty.scalar().0, value, 0) }))
    }

    pub fn float(&self, ty: Type, value: f64) -> Value {
        Self::splat(ty, Value(unsafe { LLVMConstReal(ty.scalar().0, value) }))
    }

    /// The sign bit alone.
    pub fn lowest(&self, ty: Type) -> Value {
        self.binary(
            Opcode::LLVMShl,
            self.constant(ty, 1),
            self.constant(ty, (ty.scalar().bits().unwrap_or(1) - 1).into()),
        )
    }

    /// The shadow of a constant.
    pub fn undefined_lanes(&self, constant: Value) -> Shadow {
        if constant.is_undefined() {
            return Some(self.ones(self.shadow_type(constant.ty())));
        }
        let lanes = (constant.kind() == ValueKind::LLVMConstantVectorValueKind).then(|| constant.operands())?;
        self.unless_false(Self::vector(lanes.iter().map(|lane| self.constant(self.int(1), lane.is_undefined().into()))))
    }

    /// The global through which the shadow of one of `function`'s parameters, or its result, passes.
    pub fn slot(&self, function: Value, position: usize, ty: Type) -> Value {
        *self.slots.borrow_mut().entry((function, position)).or_insert_with(|| unsafe {
            let ty = self.shadow_type(ty);
            let global = LLVMAddGlobal(self.module, ty.0, c"wisel.shadow".as_ptr());
            LLVMSetInitializer(global, self.zero(ty).0);
            LLVMSetLinkage(global, LLVMLinkage::LLVMInternalLinkage);
            Value(global)
        })
    }

    /// The fast-math flags that a function's attributes give each of its instructions.
    pub fn function_wide_flags(&self, function: Value) -> u32 {
        let key = "unsafe-fp-math";
        let attribute = unsafe {
            LLVMGetStringAttributeAtIndex(function.0, LLVMAttributeFunctionIndex, key.as_ptr().cast(), key.len() as u32)
        };
        let mut length = 0;
        let is_true = !attribute.is_null()
            && !unsafe { LLVMGetStringAttributeValue(attribute, &mut length) }.is_null()
            && length as usize == "true".len();
        if is_true { LLVMFastMathAll } else { 0 }
    }
}

/// Plain instructions.
impl Build {
    pub fn binary(&self, opcode: Opcode, a: Value, b: Value) -> Value {
        Value(unsafe { LLVMBuildBinOp(self.builder, opcode, a.0, b.0, NAMELESS) })
    }

    pub fn not(&self, value: Value) -> Value {
        Value(unsafe { LLVMBuildNot(self.builder, value.0, NAMELESS) })
    }

    pub fn cast(&self, opcode: Opcode, value: Value, ty: Type) -> Value {
        Value(unsafe { LLVMBuildCast(self.builder, opcode, value.0, ty.0, NAMELESS) })
    }

    pub fn bitcast(&self, value: Value, ty: Type) -> Value {
        self.cast(Opcode::LLVMBitCast, value, ty)
    }

    pub fn resize(&self, value: Value, ty: Type) -> Value {
        Value(unsafe { LLVMBuildIntCast2(self.builder, value.0, ty.0, 0, NAMELESS) })
    }

    pub fn compare(&self, predicate: LLVMIntPredicate, a: Value, b: Value) -> Value {
        Value(unsafe { LLVMBuildICmp(self.builder, predicate, a.0, b.0, NAMELESS) })
    }

    pub fn nonzero(&self, value: Value) -> Value {
        self.compare(LLVMIntPredicate::LLVMIntNE, value, self.zero(value.ty()))
    }

    pub fn compare_floats(&self, predicate: LLVMRealPredicate, a: Value, b: Value) -> Value {
        Value(unsafe { LLVMBuildFCmp(self.builder, predicate, a.0, b.0, NAMELESS) })
    }

    pub fn order(&self, predicate: LLVMRealPredicate, value: Value, bound: f64) -> Value {
        self.compare_floats(predicate, value, self.float(value.ty(), bound))
    }

    pub fn class(&self, value: Value, classes: u64) -> Value {
        self.intrinsic("llvm.is.fpclass", &[value.ty()], &[value, self.constant(self.int(32), classes)])
    }

    pub fn select(&self, condition: Value, then: Value, otherwise: Value) -> Value {
        Value(unsafe { LLVMBuildSelect(self.builder, condition.0, then.0, otherwise.0, NAMELESS) })
    }

    pub fn field(&self, aggregate: Value, index: u32) -> Value {
        Value(unsafe { LLVMBuildExtractValue(self.builder, aggregate.0, index, NAMELESS) })
    }

    /// `extractelement` of `[vector]`, or `insertelement` of `[vector, element]`.
    pub fn element(&self, values: &[Value], index: Value) -> Value {
        Value(match values.get(1) {
            Some(element) => unsafe { LLVMBuildInsertElement(self.builder, values[0].0, element.0, index.0, NAMELESS) },
            None => unsafe { LLVMBuildExtractElement(self.builder, values[0].0, index.0, NAMELESS) },
        })
    }

    pub fn load(&self, ty: Type, address: Value) -> Value {
        let load = unsafe { LLVMBuildLoad2(self.builder, ty.0, address.0, NAMELESS) };
        unsafe { LLVMSetAlignment(load, 1) };
        Value(load)
    }

    pub fn store(&self, value: Value, address: Value) {
        unsafe { LLVMSetAlignment(LLVMBuildStore(self.builder, value.0, address.0), 1) }
    }

    pub fn phi(&self, ty: Type) -> Value {
        Value(unsafe { LLVMBuildPhi(self.builder, ty.0, NAMELESS) })
    }

    /// Gives `phi` the same predecessors as `like`.
    pub fn complete_phi(&self, phi: Value, like: Value, incoming: &[Value]) {
        for (index, value) in (0..).zip(incoming) {
            unsafe {
                LLVMAddIncoming(phi.0, [value.0].as_mut_ptr(), [LLVMGetIncomingBlock(like.0, index)].as_mut_ptr(), 1)
            };
        }
    }

    pub fn intrinsic(&self, name: &str, overloads: &[Type], arguments: &[Value]) -> Value {
        let mut overloads: Vec<_> = overloads.iter().map(|ty| ty.0).collect();
        let mut arguments: Vec<_> = arguments.iter().map(|argument| argument.0).collect();
        unsafe {
            let id = LLVMLookupIntrinsicID(c_string(name).as_ptr(), name.len());
            let callee = Value(LLVMGetIntrinsicDeclaration(self.module, id, overloads.as_mut_ptr(), overloads.len()));
            Value(LLVMBuildCall2(
                self.builder,
                callee.value_type().0,
                callee.0,
                arguments.as_mut_ptr(),
                arguments.len() as u32,
                NAMELESS,
            ))
        }
    }

    /// `memset` if `from` is a byte, else `memmove`.
    pub fn fill_or_move(&self, to: Value, from: Value, size: Value) {
        match from.ty().bits() {
            Some(_) => unsafe { LLVMBuildMemSet(self.builder, to.0, from.0, size.0, 1) },
            None => unsafe { LLVMBuildMemMove(self.builder, to.0, 1, from.0, 1, size.0) },
        };
    }
}

/// Shadows.
impl Build {
    pub fn unless_false(&self, shadow: Value) -> Shadow {
        (unsafe { LLVMIsNull(shadow.0) } == 0).then_some(shadow)
    }

    pub fn either(&self, a: Shadow, b: Shadow) -> Shadow {
        a.zip(b).map(|(a, b)| self.binary(Opcode::LLVMOr, a, b)).or(a).or(b)
    }

    pub fn any(&self, shadow: Value) -> Value {
        shadow.ty().lanes().map_or(shadow, |lanes| self.nonzero(self.bitcast(shadow, self.int(lanes))))
    }

    /// `shadow` for a value of type `ty`: as it is if the lanes correspond, else all or nothing.
    pub fn reshape(&self, shadow: Value, ty: Type) -> Value {
        let ty = self.shadow_type(ty);
        if shadow.ty() == ty { shadow } else { self.select(self.any(shadow), self.ones(ty), self.zero(ty)) }
    }

    pub fn bits_of(&self, shadow: Value, ty: Type) -> Value {
        let bits = self.bits_type(ty);
        self.cast(Opcode::LLVMSExt, self.reshape(shadow, bits), bits)
    }

    pub fn lanes_of(&self, bits: Value, ty: Type) -> Value {
        self.reshape(self.nonzero(bits), ty)
    }

    /// Shuffles two shadows as `shuffle` does its operands. A lane that the mask leaves out is open.
    pub fn shuffle_like(&self, shuffle: Value, a: Value, b: Value) -> Value {
        let mask: Vec<_> =
            (0..shuffle.ty().lanes().unwrap_or(0)).map(|lane| unsafe { LLVMGetMaskValue(shuffle.0, lane) }).collect();
        let defined = Self::vector(mask.iter().map(|from| self.constant(self.int(32), (*from).max(0) as u64)));
        let missing = Self::vector(mask.iter().map(|from| self.constant(self.int(1), (*from < 0).into())));
        self.binary(
            Opcode::LLVMOr,
            Value(unsafe { LLVMBuildShuffleVector(self.builder, a.0, b.0, defined.0, NAMELESS) }),
            missing,
        )
    }

    pub fn shadow_address(&self, pointer: Value) -> Value {
        let mut offset = self.constant(self.int(64), SHADOW).0;
        Value(unsafe { LLVMBuildGEP2(self.builder, self.int(8).0, pointer.0, &mut offset, 1, NAMELESS) })
    }

    /// New stack memory is undefined.
    pub fn open_allocation(&self, alloca: Value) {
        let each = self.layout.stride(Type(unsafe { LLVMGetAllocatedType(alloca.0) }));
        let size = self.binary(
            Opcode::LLVMMul,
            self.resize(alloca.operands()[0], self.int(64)),
            self.constant(self.int(64), each),
        );
        self.fill_or_move(self.shadow_address(alloca), self.ones(self.int(8)), size);
    }

    /// Sets the byte at `address` if any lane of `condition` holds.
    pub fn raise(&self, address: u64, condition: Value) {
        let pointer = Type(unsafe { LLVMPointerTypeInContext(self.context, 0) });
        let flag = self.cast(Opcode::LLVMIntToPtr, self.constant(self.int(64), address), pointer);
        let raised = self.resize(self.any(condition), self.int(8));
        self.store(self.binary(Opcode::LLVMOr, self.load(self.int(8), flag), raised), flag);
    }
}
