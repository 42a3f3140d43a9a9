//! Turns the input into three modules: the tested code, its callers, and the reference.
//!
//! A caller loads the arguments from their areas, calls one function, and stores the result.
//! Unpatched LLVM compiles the callers, so every run also checks the calling convention.

use inkwell::AddressSpace;
use inkwell::attributes::AttributeLoc;
use inkwell::builder::BuilderError;
use inkwell::context::Context;
use inkwell::module::{Linkage, Module};
use inkwell::types::BasicTypeEnum;
use inkwell::values::{AsValueRef, BasicValue, FunctionValue};
use llvm_sys::comdat::LLVMSetComdat;

use super::openness;
use super::plan::{Function, Plan};
use super::raw::{self, Layout, Value, attribute_kind};
use crate::error::{Error, Result};
use crate::input::ir;

pub struct Modules {
    pub tested: String,
    pub callers: String,
    /// With its own callers, and tracking what the IR leaves open.
    pub reference: String,
}

pub fn caller_name(function: &Function) -> String {
    format!("wisel.call.{}", function.index)
}

pub fn global_section(index: usize) -> String {
    format!(".wisel.global.{index}")
}

/// `module` is what `plan` was made from. It becomes the reference.
pub fn build<'c>(context: &'c Context, module: &Module<'c>, plan: &Plan, wide: bool) -> Result<Modules> {
    let functions: Vec<_> = module.get_functions().collect();
    let broken = |why: String| Error::Finding(format!("wisel made a bad test harness, which is a bug in wisel: {why}"));
    expose(module, plan);
    for (index, ..) in &plan.skipped {
        gut(context, functions[*index]).map_err(|error| broken(error.to_string()))?;
    }
    let tested = ir::print(module);

    let callers = context.create_module("callers");
    ir::set_linux(&callers);
    for function in &plan.functions {
        let callee = functions[function.index];
        let declaration = callers.add_function(&callee.get_name().to_string_lossy(), callee.get_type(), None);
        declaration.set_call_conventions(callee.get_call_conventions());
        let caller =
            add_caller(context, &callers, declaration, callee, function).map_err(|error| broken(error.to_string()))?;
        // These decide how vectors are passed. +vr2048 overrules the widths.
        let widths = if wide { &[][..] } else { &ir::WIDTH_ATTRIBUTES };
        for key in ir::TARGET_ATTRIBUTES.iter().chain(widths) {
            let Some(value) = ir::attribute(callee, key) else { continue };
            let stock: Vec<_> = value.split(',').filter(|feature| !feature.ends_with("vr2048")).collect();
            caller.add_attribute(AttributeLoc::Function, context.create_string_attribute(key, &stock.join(",")));
        }
    }

    module.strip_debug_info();
    ir::remove_attributes(module, &[&ir::TARGET_ATTRIBUTES[..], &ir::WIDTH_ATTRIBUTES].concat());
    let mut tracked = Vec::new();
    for function in &plan.functions {
        let callee = functions[function.index];
        let caller =
            add_caller(context, module, callee, callee, function).map_err(|error| broken(error.to_string()))?;
        let group: Vec<_> = function
            .callees
            .iter()
            .map(|index| functions[*index])
            .chain([caller])
            .map(|function| Value(function.as_value_ref()))
            .collect();
        if group.iter().any(|function| openness::may_leave_open(*function)) {
            tracked.extend(group);
        }
    }
    openness::track(module, &tracked);
    module.verify().map_err(|error| broken(error.to_string()))?;
    Ok(Modules { tested, callers: ir::print(&callers), reference: ir::print(module) })
}

/// Lets the callers reach each function, and the linker place each global.
fn expose(module: &Module, plan: &Plan) {
    module.set_inline_assembly("");
    for (index, function) in
        module.get_functions().enumerate().filter(|(_, function)| function.count_basic_blocks() > 0)
    {
        let global = function.as_global_value();
        if global.get_name().to_str().map_or(true, str::is_empty) {
            global.set_name(&format!("wisel.unnamed.{index}"));
        }
        global.set_linkage(Linkage::External);
        global.set_section(None);
        // SAFETY: a null comdat removes it.
        unsafe { LLVMSetComdat(global.as_value_ref(), std::ptr::null_mut()) };
        // A stack protector reads its canary through %fs, which the runtime does not set up.
        for protector in ["ssp", "sspstrong", "sspreq"] {
            function.remove_enum_attribute(AttributeLoc::Function, attribute_kind(protector));
        }
    }
    for (index, (global, value)) in module.get_globals().zip(raw::globals(module)).enumerate() {
        let is_used = plan.globals.contains_key(&index);
        if value.name().starts_with("llvm.") || !is_used && (value.is_declaration() || value.is_thread_local()) {
            continue;
        }
        if let Some(ty) = BasicTypeEnum::try_from(global.get_value_type()).ok().filter(|_| value.is_declaration()) {
            global.set_initializer(&ty.const_zero());
            global.set_constant(false);
        }
        global.set_alignment(Layout::of(module).alignment_of(value) as u32);
        if !matches!(global.get_linkage(), Linkage::Private | Linkage::Internal) {
            global.set_linkage(Linkage::External);
        }
        global.set_section(Some(&if is_used { global_section(index) } else { format!(".wisel.unused.{index}") }));
        // SAFETY: as above.
        unsafe { LLVMSetComdat(global.as_value_ref(), std::ptr::null_mut()) };
    }
}

/// Makes the body of a function that cannot be run unreachable, so that llc drops it.
fn gut(context: &Context, function: FunctionValue) -> Result<(), BuilderError> {
    let Some(entry) = function.get_first_basic_block() else { return Ok(()) };
    let builder = context.create_builder();
    builder.position_at_end(context.prepend_basic_block(entry, "not.run"));
    builder.build_unreachable().map(drop)
}

/// `callee` is `original`, or a declaration of it in another module.
fn add_caller<'c>(
    context: &'c Context,
    module: &Module<'c>,
    callee: FunctionValue<'c>,
    original: FunctionValue<'c>,
    plan: &Function,
) -> Result<FunctionValue<'c>, BuilderError> {
    let caller = module.add_function(&caller_name(plan), context.void_type().fn_type(&[], false), None);
    caller.as_global_value().set_section(Some(".text.wisel.call"));
    let builder = context.create_builder();
    builder.position_at_end(context.append_basic_block(caller, "entry"));
    let at = |address: u64| {
        context.i64_type().const_int(address, false).const_to_pointer(context.ptr_type(AddressSpace::default()))
    };

    let mut arguments = Vec::new();
    for (parameter, address) in original.get_param_iter().zip(&plan.arguments) {
        let argument = builder.build_load(parameter.get_type(), at(*address), "")?;
        argument.as_instruction_value().map(|load| load.set_alignment(1));
        arguments.push(argument.into());
    }
    let call = builder.build_call(callee, &arguments, "")?;
    call.set_call_convention(original.get_call_conventions());
    for place in (0..original.count_params()).map(AttributeLoc::Param).chain([AttributeLoc::Return]) {
        original.attributes(place).into_iter().for_each(|attribute| call.add_attribute(place, attribute));
    }
    if let Some((result, address)) = call.try_as_basic_value().basic().zip(plan.result) {
        _ = builder.build_store(at(address), result)?.set_alignment(1);
    }
    builder.build_return(None)?;
    Ok(caller)
}
