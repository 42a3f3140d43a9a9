//! A thin, safe face on the parts of LLVM's C API that inkwell leaves out or makes laborious.
//!
//! Every handle here comes from a live module, and none outlives the function that owns that
//! module. That is the whole argument for each `unsafe` block in this file.

use std::ffi::CString;
use std::iter::successors;

use inkwell::module::Module;
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::target::{
    LLVMABISizeOfType, LLVMGetModuleDataLayout, LLVMOffsetOfElement, LLVMPreferredAlignmentOfGlobal,
    LLVMStoreSizeOfType, LLVMTargetDataRef,
};
pub use llvm_sys::{LLVMOpcode as Opcode, LLVMTypeKind as TypeKind, LLVMValueKind as ValueKind};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value(pub LLVMValueRef);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Type(pub LLVMTypeRef);

#[derive(Clone, Copy)]
pub struct Layout(LLVMTargetDataRef);

pub fn c_string(text: &str) -> CString {
    CString::new(text).unwrap_or_default()
}

fn chain(first: LLVMValueRef, next: unsafe extern "C" fn(LLVMValueRef) -> LLVMValueRef) -> Vec<Value> {
    successors(Value::new(first), |value| Value::new(unsafe { next(value.0) })).collect()
}

pub fn functions(module: &Module) -> Vec<Value> {
    chain(unsafe { LLVMGetFirstFunction(module.as_mut_ptr()) }, LLVMGetNextFunction)
}

pub fn globals(module: &Module) -> Vec<Value> {
    chain(unsafe { LLVMGetFirstGlobal(module.as_mut_ptr()) }, LLVMGetNextGlobal)
}

impl Value {
    pub fn new(raw: LLVMValueRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self(raw))
    }

    pub fn kind(self) -> ValueKind {
        unsafe { LLVMGetValueKind(self.0) }
    }

    pub fn ty(self) -> Type {
        Type(unsafe { LLVMTypeOf(self.0) })
    }

    pub fn name(self) -> String {
        let mut length = 0;
        let start = unsafe { LLVMGetValueName2(self.0, &mut length) };
        if length == 0 {
            return String::new();
        }
        String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(start.cast(), length) }).into_owned()
    }

    /// `None` unless it is an instruction.
    pub fn opcode(self) -> Option<Opcode> {
        (self.kind() == ValueKind::LLVMInstructionValueKind).then(|| unsafe { LLVMGetInstructionOpcode(self.0) })
    }

    /// Those of an instruction or a constant. A global's is its initializer.
    pub fn operands(self) -> Vec<Self> {
        if unsafe { LLVMIsAUser(self.0) }.is_null() || self.kind() == ValueKind::LLVMFunctionValueKind {
            return Vec::new();
        }
        let count = unsafe { LLVMGetNumOperands(self.0) }.cast_unsigned();
        (0..count).filter_map(|index| Self::new(unsafe { LLVMGetOperand(self.0, index) })).collect()
    }

    pub fn users(self) -> Vec<Self> {
        let present = |raw: LLVMUseRef| (!raw.is_null()).then_some(raw);
        let uses =
            successors(present(unsafe { LLVMGetFirstUse(self.0) }), |used| present(unsafe { LLVMGetNextUse(*used) }));
        uses.map(|used| Self(unsafe { LLVMGetUser(used) })).collect()
    }

    /// For a call: what it calls, and with what.
    pub fn call(self) -> Option<(Self, Vec<Self>)> {
        let mut arguments = (self.opcode()? == Opcode::LLVMCall).then(|| self.operands())?;
        let callee = arguments.pop()?;
        arguments.truncate(unsafe { LLVMGetNumArgOperands(self.0) } as usize);
        Some((callee, arguments))
    }

    pub fn as_integer(self) -> Option<i64> {
        let fits = self.kind() == ValueKind::LLVMConstantIntValueKind && self.ty().bits()? <= 64;
        fits.then(|| unsafe { LLVMConstIntGetSExtValue(self.0) })
    }

    pub fn is_undefined(self) -> bool {
        unsafe { LLVMIsUndef(self.0) != 0 }
    }

    /// Of a global, an alloca, a load or a store.
    pub fn alignment(self) -> u64 {
        unsafe { LLVMGetAlignment(self.0) }.into()
    }

    /// What a global holds, or a function's signature.
    pub fn value_type(self) -> Type {
        Type(unsafe { LLVMGlobalGetValueType(self.0) })
    }

    pub fn is_constant_global(self) -> bool {
        unsafe { LLVMIsGlobalConstant(self.0) != 0 }
    }

    pub fn is_thread_local(self) -> bool {
        unsafe { LLVMIsThreadLocal(self.0) != 0 }
    }

    pub fn is_declaration(self) -> bool {
        unsafe { LLVMIsDeclaration(self.0) != 0 }
    }

    pub fn parameters(self) -> Vec<Self> {
        chain(unsafe { LLVMGetFirstParam(self.0) }, LLVMGetNextParam)
    }

    /// The value of an attribute such as `align 16`, on a function's parameter.
    pub fn parameter_attribute(self, index: usize, name: &str) -> Option<u64> {
        let attribute = unsafe { LLVMGetEnumAttributeAtIndex(self.0, index as u32 + 1, attribute_kind(name)) };
        (!attribute.is_null()).then(|| unsafe { LLVMGetEnumAttributeValue(attribute) })
    }

    pub fn blocks(self) -> Vec<Self> {
        let present = |raw: LLVMBasicBlockRef| (!raw.is_null()).then_some(raw);
        let blocks = successors(present(unsafe { LLVMGetFirstBasicBlock(self.0) }), |block| {
            present(unsafe { LLVMGetNextBasicBlock(*block) })
        });
        blocks.map(|block| Self(unsafe { LLVMBasicBlockAsValue(block) })).collect()
    }

    /// Of a block.
    pub fn instructions(self) -> Vec<Self> {
        chain(unsafe { LLVMGetFirstInstruction(LLVMValueAsBasicBlock(self.0)) }, LLVMGetNextInstruction)
    }

    /// Of a block.
    pub fn successors(self) -> Vec<Self> {
        let mut targets = self.instructions().last().map(|terminator| terminator.operands()).unwrap_or_default();
        targets.retain(|operand| operand.kind() == ValueKind::LLVMBasicBlockValueKind);
        targets
    }

    /// Every instruction of a function.
    pub fn body(self) -> Vec<Self> {
        self.blocks().into_iter().flat_map(Self::instructions).collect()
    }

    /// The type that a `getelementptr` steps through.
    pub fn indexed_type(self) -> Type {
        Type(unsafe { LLVMGetGEPSourceElementType(self.0) })
    }
}

pub fn attribute_kind(name: &str) -> u32 {
    unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) }
}

impl Type {
    pub fn kind(self) -> TypeKind {
        unsafe { LLVMGetTypeKind(self.0) }
    }

    pub fn is_sized(self) -> bool {
        unsafe { LLVMTypeIsSized(self.0) != 0 }
    }

    /// `None` unless it is an integer.
    pub fn bits(self) -> Option<u32> {
        (self.kind() == TypeKind::LLVMIntegerTypeKind).then(|| unsafe { LLVMGetIntTypeWidth(self.0) })
    }

    /// `None` unless it is a vector.
    pub fn lanes(self) -> Option<u32> {
        (self.kind() == TypeKind::LLVMVectorTypeKind).then(|| unsafe { LLVMGetVectorSize(self.0) })
    }

    /// A vector's element, or else itself.
    pub fn scalar(self) -> Self {
        self.lanes().map_or(self, |_| Self(unsafe { LLVMGetElementType(self.0) }))
    }

    /// What an array, a vector or a struct is made of; a function's result, then its parameters.
    pub fn parts(self) -> Vec<Self> {
        let mut parts = vec![std::ptr::null_mut(); unsafe { LLVMGetNumContainedTypes(self.0) } as usize];
        unsafe { LLVMGetSubtypes(self.0, parts.as_mut_ptr()) };
        parts.into_iter().map(Self).collect()
    }

    pub fn holds_pointers(self) -> bool {
        self.kind() == TypeKind::LLVMPointerTypeKind || self.parts().into_iter().any(Self::holds_pointers)
    }

    pub fn is_variadic(self) -> bool {
        unsafe { LLVMIsFunctionVarArg(self.0) != 0 }
    }
}

impl Layout {
    pub fn of(module: &Module) -> Self {
        Self(unsafe { LLVMGetModuleDataLayout(module.as_mut_ptr()) })
    }

    /// The bytes that a store writes.
    pub fn store_size(self, ty: Type) -> u64 {
        unsafe { LLVMStoreSizeOfType(self.0, ty.0) }
    }

    /// The bytes from one element of an array to the next.
    pub fn stride(self, ty: Type) -> u64 {
        unsafe { LLVMABISizeOfType(self.0, ty.0) }
    }

    pub fn field_offset(self, ty: Type, field: u32) -> u64 {
        unsafe { LLVMOffsetOfElement(self.0, ty.0, field) }
    }

    /// What the code generator may assume of a global.
    pub fn alignment_of(self, global: Value) -> u64 {
        match global.alignment() {
            0 => unsafe { LLVMPreferredAlignmentOfGlobal(self.0, global.0) }.into(),
            stated => stated,
        }
    }
}
