//! The built-in kernels. Each is written twice: as the body of a loop in IR, and in plain Rust.

use std::collections::HashMap;

use inkwell::IntPredicate;
use inkwell::values::{AsValueRef, BasicValueEnum};
use llvm_sys::core::LLVMSetFastMathFlags;
use llvm_sys::{LLVMFastMathAllowContract, LLVMFastMathAllowReassoc};

use super::loops::{Built, Loop};

pub const DEFAULT_LENGTH: u32 = 65;
pub const MAX_LENGTH: u32 = 1 << 30;
/// The name under which a kernel's result stands in its `Memory`.
pub const RESULT: &str = "return value";
const TABLE: u32 = 256;
/// Two more than there are wide registers.
const CROWD: [&str; 10] = ["x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9"];

/// Every array, argument and result, by name, as the bits of each element.
pub type Memory = HashMap<String, Vec<u32>>;
type Step<'c> = Built<Option<BasicValueEnum<'c>>>;

#[derive(Clone, Copy)]
pub enum Element {
    Int,
    Float,
}

pub struct Kernel {
    pub name: &'static str,
    pub(super) element: Element,
    pub(super) parameter: Option<&'static str>,
    pub(super) returns: bool,
    pub(super) masked_tail: bool,
    /// Builds one iteration, and returns the new total if there is one.
    pub(super) body: for<'c> fn(&Loop<'_, 'c>) -> Step<'c>,
    /// Given the memory before the loop: the array that it writes, and what that holds afterwards.
    pub model: fn(&Memory, usize) -> (&'static str, Vec<u32>),
}

const VECTOR_SUM: Kernel = Kernel {
    name: "vector-sum",
    element: Element::Int,
    parameter: None,
    returns: false,
    masked_tail: false,
    body: |l| l.store("a", l.builder.build_int_add(l.load_int("b")?, l.load_int("c")?, "sum")?),
    model: |m, n| ("a", (0..n).map(|i| m["b"][i].wrapping_add(m["c"][i])).collect()),
};

pub static ALL: [Kernel; 8] = [
    VECTOR_SUM,
    Kernel { name: "masked-tail-sum", masked_tail: true, ..VECTOR_SUM },
    Kernel {
        name: "saxpy",
        element: Element::Float,
        parameter: Some("alpha"),
        body: saxpy,
        model: |m, n| {
            ("y", (0..n).map(|i| float(m, "alpha", 0).mul_add(float(m, "x", i), float(m, "y", i)).to_bits()).collect())
        },
        ..VECTOR_SUM
    },
    Kernel {
        name: "dot-product",
        element: Element::Float,
        returns: true,
        body: dot_product,
        model: |m, n| (RESULT, vec![(0..n).fold(0.0, |sum, i| sum + float(m, "x", i) * float(m, "y", i)).to_bits()]),
        ..VECTOR_SUM
    },
    Kernel {
        name: "sum-reduction",
        returns: true,
        body: |l| Ok(Some(l.builder.build_int_add(l.total.into_int_value(), l.load_int("a")?, "sum")?.into())),
        model: |m, _| (RESULT, vec![m["a"].iter().fold(0, |sum, a| a.wrapping_add(sum))]),
        ..VECTOR_SUM
    },
    Kernel {
        name: "conditional-update",
        body: conditional_update,
        model: |m, n| {
            ("a", (0..n).map(|i| m["a"][i].wrapping_add(m["b"][i].cast_signed().max(0).cast_unsigned())).collect())
        },
        ..VECTOR_SUM
    },
    Kernel {
        name: "gather",
        body: gather,
        model: |m, n| ("a", (0..n).map(|i| m["table"][(m["index"][i] % TABLE) as usize]).collect()),
        ..VECTOR_SUM
    },
    Kernel {
        name: "register-pressure",
        body: register_pressure,
        model: |m, n| {
            let element = |i: usize| {
                let sum = CROWD.iter().fold(0, |sum, x| m[*x][i].wrapping_add(sum));
                CROWD.iter().fold(0, |mix, x| mix ^ m[*x][i].wrapping_sub(sum))
            };
            ("a", (0..n).map(element).collect())
        },
        ..VECTOR_SUM
    },
];

fn float(memory: &Memory, array: &str, index: usize) -> f32 {
    f32::from_bits(memory[array][index])
}

/// `y[i] = fma(alpha, x[i], y[i])`
fn saxpy<'c>(l: &Loop<'_, 'c>) -> Step<'c> {
    let f32 = l.context.f32_type();
    let fma = l.module.add_function("llvm.fma.f32", f32.fn_type(&[f32.into(); 3], false), None);
    let operands: Vec<_> = l.function.get_param_iter().chain([l.load("x")?, l.load("y")?]).map(Into::into).collect();
    l.store("y", l.builder.build_call(fma, &operands, "fma")?.try_as_basic_value().unwrap_basic())
}

/// `total += x[i] * y[i]`, in any order
fn dot_product<'c>(l: &Loop<'_, 'c>) -> Step<'c> {
    let product =
        l.builder.build_float_mul(l.load("x")?.into_float_value(), l.load("y")?.into_float_value(), "product")?;
    let sum = l.builder.build_float_add(l.total.into_float_value(), product, "sum")?;
    for value in [product, sum] {
        // SAFETY: both are floating-point instructions, since neither has constant operands.
        unsafe { LLVMSetFastMathFlags(value.as_value_ref(), LLVMFastMathAllowReassoc | LLVMFastMathAllowContract) };
    }
    Ok(Some(sum.into()))
}

/// `if (b[i] > 0) a[i] += b[i]`
fn conditional_update<'c>(l: &Loop<'_, 'c>) -> Step<'c> {
    let [update, next] = ["update", "next"].map(|name| l.context.append_basic_block(l.function, name));
    let b = l.load_int("b")?;
    let positive = l.builder.build_int_compare(IntPredicate::SGT, b, b.get_type().const_zero(), "positive")?;
    l.builder.build_conditional_branch(positive, update, next)?;
    l.builder.position_at_end(update);
    l.store("a", l.builder.build_int_add(l.load_int("a")?, b, "sum")?)?;
    l.builder.build_unconditional_branch(next)?;
    l.builder.position_at_end(next);
    Ok(None)
}

/// `a[i] = table[index[i] % 256]`
fn gather<'c>(l: &Loop<'_, 'c>) -> Step<'c> {
    let i32 = l.context.i32_type();
    let slot = l.builder.build_int_unsigned_rem(l.load_int("index")?, i32.const_int(TABLE.into(), false), "slot")?;
    l.store("a", l.builder.build_load(i32, l.address("table", TABLE, slot)?, "entry")?)
}

/// `a[i] = (x0[i] - sum) ^ ... ^ (x9[i] - sum)`, where `sum` is that of all ten, so all stay live
fn register_pressure<'c>(l: &Loop<'_, 'c>) -> Step<'c> {
    let values = CROWD.iter().map(|array| l.load_int(array)).collect::<Built<Vec<_>>>()?;
    let zero = l.context.i32_type().const_zero();
    let sum = values.iter().try_fold(zero, |sum, x| l.builder.build_int_add(sum, *x, "sum"))?;
    l.store(
        "a",
        values
            .iter()
            .try_fold(zero, |mix, x| l.builder.build_xor(mix, l.builder.build_int_sub(*x, sum, "less")?, "mix"))?,
    )
}
