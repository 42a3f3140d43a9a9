//! Reads IR with the unpatched libLLVM, and makes sure that the command line decides its target.

use std::collections::BTreeSet;

use inkwell::GlobalVisibility;
use inkwell::attributes::AttributeLoc;
use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;
use inkwell::targets::{TargetData, TargetTriple};
use inkwell::values::FunctionValue;

use crate::backend::llc::Target;
use crate::error::{Error, Result};
use crate::text;

pub const TRIPLE: &str = "x86_64-unknown-linux-gnu";
pub const DATA_LAYOUT: &str = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128";
pub const EMPTY_FUNCTION: &str = "target triple = \"x86_64\"\ndefine void @f() {\n  ret void\n}\n";
pub const TARGET_ATTRIBUTES: [&str; 3] = ["target-cpu", "tune-cpu", "target-features"];
pub const WIDTH_ATTRIBUTES: [&str; 2] = ["min-legal-vector-width", "prefer-vector-width"];

pub fn parse<'c>(context: &'c Context, text: &str, name: &str) -> Result<Module<'c>> {
    let buffer = MemoryBuffer::create_from_memory_range_copy(text.as_bytes(), name);
    let module = context.create_module_from_ir(buffer).map_err(|error| {
        let error = error.to_string_lossy();
        let lines: Vec<String> = error.lines().map(|line| line.chars().take(200).collect()).collect();
        Error::Input(format!(
            "{}\nwisel reads the IR of LLVM 19 and older, bitcode, and C in a file that ends in .c",
            lines.join("\n")
        ))
    })?;
    if module.get_triple().as_str().is_empty() {
        set_linux(&module);
    }
    Ok(module)
}

pub fn set_linux(module: &Module) {
    module.set_triple(&TargetTriple::create(TRIPLE));
    module.set_data_layout(&TargetData::create(DATA_LAYOUT).get_data_layout());
}

pub fn print(module: &Module) -> String {
    module.print_to_string().to_string_lossy().into_owned()
}

pub fn definitions<'c>(module: &Module<'c>) -> impl Iterator<Item = FunctionValue<'c>> + use<'c> {
    module.get_functions().filter(|function| function.count_basic_blocks() > 0)
}

pub fn attribute(function: FunctionValue, key: &str) -> Option<String> {
    Some(function.get_string_attribute(AttributeLoc::Function, key)?.get_string_value().to_string_lossy().into_owned())
}

pub fn remove_attributes(module: &Module, keys: &[&str]) {
    for function in module.get_functions() {
        keys.iter().for_each(|key| function.remove_string_attribute(AttributeLoc::Function, key));
    }
}

pub(super) fn validate(text: &str, name: &str) -> Result<()> {
    checked(&Context::create(), text, name).map(drop)
}

fn checked<'c>(context: &'c Context, text: &str, name: &str) -> Result<Module<'c>> {
    let module = parse(context, text, name)?;
    let triple = module.get_triple().as_str().to_string_lossy().into_owned();
    if !(triple.starts_with("x86_64") || triple.starts_with("amd64")) || triple.ends_with("x32") {
        return Err(Error::Input(format!(
            "{name} is for {triple}, and wisel compiles for x86-64\nremove its `target triple` and `target datalayout` lines, or make it again with --target={TRIPLE}"
        )));
    }
    module.verify().map_err(|error| {
        Error::Input(format!("{name} is not valid IR:\n{}", text::tail(&error.to_string_lossy(), 12)))
    })?;
    if definitions(&module).next().is_none() {
        return Err(Error::Input(format!(
            "{name} defines no function, so there is nothing to compile\n`wisel emit` prints an example"
        )));
    }
    Ok(module)
}

/// Removes the attributes that would overrule `target`. Returns the IR, and notes on what was overridden.
pub(super) fn retarget(text: &str, name: &str, target: &Target) -> Result<(String, BTreeSet<String>)> {
    let context = Context::create();
    let module = checked(&context, text, name)?;
    // A function's features are those of the CPU that it was made for, and its intrinsics may need
    // them. So they stay, unless the user names a CPU.
    let overridden = if target.cpu.is_some() { &TARGET_ATTRIBUTES[..] } else { &TARGET_ATTRIBUTES[..2] };
    let mut notes = BTreeSet::new();
    for function in definitions(&module) {
        if let Some(cpu) = attribute(function, "target-cpu").filter(|cpu| cpu != target.cpu()) {
            notes.insert(format!(
                "{name}: compiling for {} (--cpu), not the IR's \"target-cpu\"=\"{cpu}\"",
                target.cpu()
            ));
        }
        if target.cpu.is_some() && attribute(function, "target-features").is_some() {
            notes.insert(format!(
                "{name}: --cpu overrides the IR's \"target-features\"; add any that it needs with --mattr"
            ));
        }
        for key in WIDTH_ATTRIBUTES.iter().filter(|_| target.wide) {
            if let Some(width) =
                attribute(function, key).filter(|width| width.parse().is_ok_and(|bits: u32| bits < 512))
            {
                notes.insert(format!("{name}: +vr2048 overrides the IR's \"{key}\"=\"{width}\""));
            }
        }
        if target.wide && attribute(function, "use-soft-float").as_deref() == Some("true") {
            notes.insert(format!("{name}: a function with \"use-soft-float\" has no vector registers, wide or not"));
        }
    }
    remove_attributes(&module, overridden);
    Ok((print(&module), notes))
}

/// Removes the CPU and features that opt and clang write into each function.
pub(super) fn tidy(text: &str, name: &str, is_kernel: bool) -> Result<String> {
    let context = Context::create();
    let module = checked(&context, text, name)?;
    remove_attributes(&module, &[&TARGET_ATTRIBUTES[..], &WIDTH_ATTRIBUTES].concat());
    // Code then reaches the arrays directly, not through the GOT. Had opt known, it would have
    // raised their alignment to 256, and no access would be unaligned.
    module.get_globals().filter(|_| is_kernel).for_each(|array| array.set_visibility(GlobalVisibility::Hidden));
    module.set_source_file_name(name.rsplit('/').next().unwrap_or(name));
    Ok(print(&module))
}
