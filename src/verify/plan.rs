//! Decides what each function is run on: its areas of memory, and where they lie.
//!
//! Every global, buffer, argument and result is an area, alone on its pages, between pages that
//! are not mapped. Globals and buffers have two placements. In the first they end at the guard,
//! to catch an access past the end. In the second they are aligned as much as the IR promises and
//! no more, to catch an aligned move.

use std::collections::HashMap;

use inkwell::module::Module;

use super::raw::{self, Layout, Type, TypeKind, Value};
use super::scalar::{BYTE, Scalar};
use super::spec::Spec;
use super::survey::{self, Reach};
use super::values::Domain;
use crate::error::{Error, Result};
use crate::input::kernel::RESULT;
use crate::text;

pub const PAGE: u64 = 4096;
pub const STACK: std::ops::Range<u64> = 0x0800_0000..0x0880_0000;
/// Where the reference records that the IR did something undefined.
pub const FLAG: u64 = 0x1fff_0000;
/// From a byte to its shadow, whose set bits are those that the IR leaves open.
pub const SHADOW: u64 = 0x4000_0000;
const AREAS: std::ops::Range<u64> = 0x2000_0000..0x4000_0000;
const GUARD: u64 = 16 * PAGE;
const MEMORY_LIMIT: u64 = 32 << 20;
const AREA_LIMIT: usize = 2000;
/// For a pointer whose reach the IR does not show.
const DEFAULT_BUFFER: u64 = 4096;

#[derive(Debug, Clone, PartialEq)]
pub enum Contents {
    Generated(Domain),
    /// What the global is initialized with: it is constant, or holds pointers.
    Initial,
    /// The address of another of the function's areas.
    AddressOf(usize),
    /// Written by the function.
    Result,
}

#[derive(Debug, Clone)]
pub struct Area {
    pub name: String,
    pub lane: Scalar,
    pub size: u64,
    pub contents: Contents,
    pub addresses: [u64; 2],
}

pub struct Function {
    pub name: String,
    /// Its place among the module's functions.
    pub index: usize,
    /// Those of the functions that it may call, itself included.
    pub callees: Vec<usize>,
    pub areas: Vec<Area>,
    /// The address of each argument's value, and of the result's.
    pub arguments: Vec<u64>,
    pub result: Option<u64>,
    /// Whether the size of some buffer is wisel's guess.
    pub has_guessed_size: bool,
}

#[derive(Default)]
pub struct Plan {
    pub functions: Vec<Function>,
    /// Each function that cannot be run, by its place, with its name and the reason.
    pub skipped: Vec<(usize, String, String)>,
    /// The addresses of the globals in use, by their places in the module.
    pub globals: HashMap<usize, [u64; 2]>,
}

impl Area {
    pub fn lanes(&self) -> usize {
        self.size as usize / self.lane.size()
    }
}

pub fn make(module: &Module, specs: &[Spec]) -> Result<Plan> {
    let index = |values: Vec<Value>| {
        values.into_iter().enumerate().map(|(index, value)| (value, index)).collect::<HashMap<_, _>>()
    };
    let mut planner = Planner {
        layout: Layout::of(module),
        specs,
        used: vec![false; specs.len()],
        names: Vec::new(),
        function_index: index(raw::functions(module)),
        global_index: index(raw::globals(module)),
        next_global: AREAS.start,
        plan: Plan::default(),
    };
    for (index, function) in
        raw::functions(module).into_iter().enumerate().filter(|(_, function)| !function.is_declaration())
    {
        let name = Some(function.name()).filter(|name| !name.is_empty()).unwrap_or_else(|| format!("#{index}"));
        match survey::reach(function).and_then(|reach| planner.function(function, &name, &reach)) {
            Ok(planned) => planner.plan.functions.push(planned),
            Err(reason) => planner.plan.skipped.push((index, name, reason)),
        }
    }
    planner.finish()
}

struct Planner<'a> {
    layout: Layout,
    specs: &'a [Spec],
    used: Vec<bool>,
    /// Every name that a spec could have had.
    names: Vec<String>,
    function_index: HashMap<Value, usize>,
    global_index: HashMap<Value, usize>,
    next_global: u64,
    plan: Plan,
}

/// Globals take the lower half of the space. Each function's own areas start again at the middle.
const LOCALS: u64 = AREAS.start.midpoint(AREAS.end);

fn allocate(next: &mut u64, size: u64, alignment: u64) -> [u64; 2] {
    let start = next.next_multiple_of(alignment.max(PAGE));
    let end = (start + size + alignment).next_multiple_of(PAGE);
    *next = end + GUARD;
    [(end - size) / alignment * alignment, start + alignment]
}

impl Planner<'_> {
    /// What the user said about one name. A later spec overrides an earlier one.
    fn spec(
        &mut self,
        function: &str,
        names: &[String],
        is_buffer: bool,
    ) -> (Option<(Option<Scalar>, u64)>, Option<Domain>) {
        self.names.extend_from_slice(names);
        let (mut buffer, mut domain) = (None, None);
        for (spec, used) in self.specs.iter().zip(&mut self.used) {
            if names.contains(&spec.name)
                && spec.function.as_ref().is_none_or(|only| only == function)
                && (is_buffer || spec.buffer.is_none())
            {
                *used = true;
                buffer = spec.buffer.or(buffer);
                domain = spec.range.map(Domain::Within).or(domain);
            }
        }
        (buffer, domain)
    }

    fn function(&mut self, function: Value, name: &str, reach: &Reach) -> Result<Function, String> {
        let mut planned = Function {
            name: name.to_owned(),
            index: self.function_index[&function],
            callees: reach.functions.iter().map(|callee| self.function_index[callee]).collect(),
            areas: Vec::new(),
            arguments: Vec::new(),
            result: None,
            has_guessed_size: false,
        };
        let mut next = LOCALS;
        for (position, parameter) in function.parameters().into_iter().enumerate() {
            let names = [position.to_string(), parameter.name()];
            let shown = if names[1].is_empty() { format!("%{position}") } else { names[1].clone() };
            let ty = parameter.ty();
            let contents = if ty.kind() == TypeKind::LLVMPointerTypeKind {
                let (buffer, is_guess) = self.buffer(function, position, name, &names, &shown, &mut next)?;
                planned.areas.push(buffer);
                planned.has_guessed_size |= is_guess;
                Contents::AddressOf(planned.areas.len() - 1)
            } else if ty.holds_pointers() {
                return Err(format!(
                    "its argument {shown} holds pointers, and wisel cannot tell what they should point to"
                ));
            } else {
                let is_count = reach.counts && ty.bits().is_some_and(|bits| bits > 1);
                Contents::Generated(self.spec(name, &names, false).1.unwrap_or(if is_count {
                    Domain::Count
                } else {
                    Domain::Any
                }))
            };
            let area = self.value(shown, ty, contents, &mut next)?;
            planned.arguments.push(area.addresses[0]);
            planned.areas.push(area);
        }

        let result = function.value_type().parts()[0];
        if result.kind() != TypeKind::LLVMVoidTypeKind {
            let area = self.value(RESULT.into(), result, Contents::Result, &mut next)?;
            planned.result = Some(area.addresses[0]);
            planned.areas.push(area);
        }
        for global in &reach.globals {
            planned.areas.push(self.global(*global, name)?);
        }

        within_limit(planned.areas.iter().map(|area| area.size).sum())?;
        if planned.areas.len() > AREA_LIMIT || next > AREAS.end || self.next_global > LOCALS {
            return Err("it has more globals and arguments than verify has room for".into());
        }
        Ok(planned)
    }

    fn size_of(&self, name: &str, ty: Type) -> Result<u64, String> {
        fn is_plain(ty: Type) -> bool {
            use TypeKind::{
                LLVMScalableVectorTypeKind, LLVMTargetExtTypeKind, LLVMX86_AMXTypeKind, LLVMX86_FP80TypeKind,
                LLVMX86_MMXTypeKind,
            };
            !matches!(
                ty.kind(),
                LLVMScalableVectorTypeKind
                    | LLVMTargetExtTypeKind
                    | LLVMX86_AMXTypeKind
                    | LLVMX86_FP80TypeKind
                    | LLVMX86_MMXTypeKind
            ) && ty.parts().into_iter().all(is_plain)
        }
        if !ty.is_sized() || !is_plain(ty) {
            return Err(format!("wisel cannot make values of the type of {name}"));
        }
        within_limit(self.layout.store_size(ty))
    }

    /// An argument or a result. The caller has its address built in, so it has one placement.
    fn value(&self, name: String, ty: Type, contents: Contents, next: &mut u64) -> Result<Area, String> {
        let size = self.size_of(&name, ty)?;
        Ok(Area {
            name,
            lane: Scalar::tiling(ty, self.layout),
            size,
            contents,
            addresses: [allocate(next, size, 1)[0]; 2],
        })
    }

    /// Also returns whether its size is a guess.
    fn buffer(
        &mut self,
        function: Value,
        position: usize,
        owner: &str,
        names: &[String],
        shown: &str,
        next: &mut u64,
    ) -> Result<(Area, bool), String> {
        let usage = survey::usage(function.parameters()[position], self.layout);
        let (stated, domain) = self.spec(owner, names, true);
        let accessed = usage.accessed.map_or(BYTE, |ty| Scalar::tiling(ty, self.layout));
        let lane = stated.and_then(|(lane, _)| lane).unwrap_or(accessed);
        let lane_size = lane.size() as u64;
        let promised = function.parameter_attribute(position, "dereferenceable").unwrap_or(0);
        let size = match stated {
            Some((_, length)) => length.saturating_mul(lane_size),
            None => usage
                .extent
                .unwrap_or(DEFAULT_BUFFER * lane_size)
                .max(promised)
                .min(u64::MAX / 2)
                .next_multiple_of(lane_size),
        };
        let alignment = usage.alignment.max(function.parameter_attribute(position, "align").unwrap_or(1));
        let addresses = allocate(next, within_limit(size)?, alignment);
        let contents = Contents::Generated(domain.unwrap_or(Domain::Any));
        Ok((
            Area { name: shown.to_owned(), lane, size, contents, addresses },
            stated.is_none() && usage.extent.is_none(),
        ))
    }

    fn global(&mut self, global: Value, owner: &str) -> Result<Area, String> {
        let (index, ty) = (self.global_index[&global], global.value_type());
        let name = Some(global.name()).filter(|name| !name.is_empty()).unwrap_or_else(|| format!("@{index}"));
        let size = self.size_of(&name, ty)?;
        let keeps_its_value = global.is_constant_global() || ty.holds_pointers();
        let contents = if keeps_its_value && !global.is_declaration() {
            Contents::Initial
        } else {
            Contents::Generated(self.spec(owner, std::slice::from_ref(&name), false).1.unwrap_or(Domain::Any))
        };
        let alignment = self.layout.alignment_of(global);
        let addresses =
            *self.plan.globals.entry(index).or_insert_with(|| allocate(&mut self.next_global, size, alignment));
        Ok(Area { name, lane: Scalar::tiling(ty, self.layout), size, contents, addresses })
    }

    fn finish(self) -> Result<Plan> {
        // A function that is skipped was not looked at far enough to tell.
        let Some(unused) = self.used.iter().position(|used| !used).filter(|_| self.plan.skipped.is_empty()) else {
            return Ok(self.plan);
        };
        let Spec { name, buffer, function, .. } = &self.specs[unused];
        let what = if buffer.is_some() { "pointer argument" } else { "argument or mutable global" };
        let place = function.as_ref().map_or("the input".to_owned(), |function| format!("function {function}"));
        let mut known: Vec<_> = self.names.iter().map(String::as_str).filter(|name| !name.is_empty()).collect();
        known.sort_unstable();
        known.dedup();
        let advice = text::suggest(name, known.iter().copied().filter(|known| known != name));
        let advice = advice
            .unwrap_or_else(|| format!("the names and positions are: {}", known[..known.len().min(30)].join(", ")));
        Err(Error::Input(format!("--arg names `{name}`, but {place} has no such {what}\n{advice}")))
    }
}

fn within_limit(size: u64) -> Result<u64, String> {
    if size > MEMORY_LIMIT {
        return Err(format!(
            "it uses {} MB of memory, and verify stops at {} MB; use shorter arrays",
            size.div_ceil(1 << 20),
            MEMORY_LIMIT >> 20
        ));
    }
    Ok(size)
}
