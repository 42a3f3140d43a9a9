//! Builds a kernel's scalar loop with inkwell: `for (i = 0; i < n; i++) BODY`.

use inkwell::IntPredicate;
use inkwell::builder::{Builder, BuilderError};
use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::types::{BasicType, BasicTypeEnum};
use inkwell::values::{
    AsValueRef, BasicValue, BasicValueEnum, FunctionValue, InstructionValue, IntValue, PointerValue,
};
use llvm_sys::core::{LLVMMDNodeInContext2, LLVMMetadataAsValue, LLVMSetMetadata, LLVMValueAsMetadata};
use llvm_sys::debuginfo::{LLVMMetadataReplaceAllUsesWith, LLVMTemporaryMDNode};

use super::ir;
use super::kernel::{Element, Kernel};
use crate::error::{Error, Result};

pub type Built<T> = std::result::Result<T, BuilderError>;

/// What a kernel's body is built with.
pub struct Loop<'a, 'c> {
    pub context: &'c Context,
    pub module: &'a Module<'c>,
    pub builder: &'a Builder<'c>,
    pub function: FunctionValue<'c>,
    pub index: IntValue<'c>,
    /// What the last iteration returned, for a kernel with a result. It starts at zero.
    pub total: BasicValueEnum<'c>,
    element: BasicTypeEnum<'c>,
    length: u32,
}

impl<'c> Loop<'_, 'c> {
    /// `&array[index]`. The first use of a name makes a global of `length` elements.
    pub fn address(&self, array: &str, length: u32, index: IntValue<'c>) -> Built<PointerValue<'c>> {
        let global = self.module.get_global(array).unwrap_or_else(|| {
            let ty = self.element.array_type(length);
            let global = self.module.add_global(ty, None, array);
            global.set_initializer(&ty.const_zero());
            global.set_alignment(16);
            global
        });
        // SAFETY: inkwell asks that the indices suit the type; one index suits any.
        unsafe {
            self.builder.build_in_bounds_gep(self.element, global.as_pointer_value(), &[index], &format!("{array}.at"))
        }
    }

    /// `array[i]`.
    pub fn load(&self, array: &str) -> Built<BasicValueEnum<'c>> {
        self.builder.build_load(self.element, self.address(array, self.length, self.index)?, &format!("{array}.i"))
    }

    pub fn load_int(&self, array: &str) -> Built<IntValue<'c>> {
        Ok(self.load(array)?.into_int_value())
    }

    /// `array[i] = value`, as a body's last word.
    pub fn store(&self, array: &str, value: impl BasicValue<'c>) -> Built<Option<BasicValueEnum<'c>>> {
        self.builder.build_store(self.address(array, self.length, self.index)?, value).map(|_| None)
    }
}

pub fn build(kernel: &Kernel, length: u32) -> Result<String> {
    let context = Context::create();
    let module = context.create_module(kernel.name);
    ir::set_linux(&module);
    build_function(&context, &module, kernel, length)
        .map_err(|error| Error::Finding(format!("cannot build {}: {error}", kernel.name)))?;
    Ok(ir::print(&module))
}

fn build_function<'c>(context: &'c Context, module: &Module<'c>, kernel: &Kernel, length: u32) -> Built<()> {
    let element: BasicTypeEnum = match kernel.element {
        Element::Int => context.i32_type().into(),
        Element::Float => context.f32_type().into(),
    };
    let parameters: Vec<_> = kernel.parameter.iter().map(|_| element.into()).collect();
    let ty = if kernel.returns {
        element.fn_type(&parameters, false)
    } else {
        context.void_type().fn_type(&parameters, false)
    };
    let function = module.add_function(&kernel.name.replace('-', "_"), ty, None);
    function.get_param_iter().zip(kernel.parameter).for_each(|(parameter, name)| parameter.set_name(name));
    let [entry, body, exit] = ["entry", "loop", "exit"].map(|name| context.append_basic_block(function, name));
    let (builder, i64) = (context.create_builder(), context.i64_type());

    builder.position_at_end(entry);
    builder.build_unconditional_branch(body)?;

    builder.position_at_end(body);
    let (index, total) = (builder.build_phi(i64, "i")?, builder.build_phi(element, "total")?);
    let (i, so_far) = (index.as_basic_value().into_int_value(), total.as_basic_value());
    let result = (kernel.body)(&Loop {
        context,
        module,
        builder: &builder,
        function,
        index: i,
        total: so_far,
        element,
        length,
    })?;
    let latch = builder.get_insert_block().unwrap_or(body);
    let next = builder.build_int_nuw_add(i, i64.const_int(1, false), "i.next")?;
    let more = builder.build_int_compare(IntPredicate::ULT, next, i64.const_int(length.into(), false), "more")?;
    let branch = builder.build_conditional_branch(more, body, exit)?;
    index.add_incoming(&[(&i64.const_zero(), entry), (&next, latch)]);
    total.add_incoming(&[(&element.const_zero(), entry), (&result.unwrap_or(so_far), latch)]);
    if kernel.masked_tail {
        ask_for_a_masked_tail(context, branch);
    }

    builder.position_at_end(exit);
    builder.build_return(result.as_ref().map(|value| value as &dyn BasicValue)).map(drop)
}

/// `#pragma clang loop vectorize_predicate(enable)`. The width is still the cost model's choice.
fn ask_for_a_masked_tail(context: &Context, branch: InstructionValue) {
    let name = context.metadata_string("llvm.loop.vectorize.predicate.enable");
    let hint = context.metadata_node(&[name.into(), context.bool_type().const_all_ones().into()]);
    // SAFETY: every reference is live and of this context. A loop's node starts with itself,
    // which inkwell cannot say.
    unsafe {
        let itself = LLVMTemporaryMDNode(context.raw(), std::ptr::null_mut(), 0);
        let mut operands = [itself, LLVMValueAsMetadata(hint.as_value_ref())];
        let node = LLVMMDNodeInContext2(context.raw(), operands.as_mut_ptr(), operands.len());
        LLVMMetadataReplaceAllUsesWith(itself, node);
        LLVMSetMetadata(
            branch.as_value_ref(),
            context.get_kind_id("llvm.loop"),
            LLVMMetadataAsValue(context.raw(), node),
        );
    }
}
