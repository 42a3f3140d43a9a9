//! What a random program is made of. Each operation takes one vector and gives another.

use std::fmt::Write;

use super::program::{Builder, ELEMENTS, Element, MOST_BITS, Value, Vector};

type Operation = fn(&mut Builder, Value) -> Value;

/// Each with its weight.
pub const OPERATIONS: [(u32, Operation); 18] = [
    (20, arithmetic),
    (12, intrinsic),
    (7, shift),
    (2, divide),
    (7, select),
    (9, convert),
    (4, reinterpret),
    (6, shuffle),
    (3, subvector),
    (4, lanes),
    (2, reduce),
    (3, masked),
    (2, indexed),
    (2, through_the_stack),
    (3, call),
    (3, branch),
    (3, repeat),
    (1, crowd),
];

const INDEX: Element = Element::Int(32);
const TABLE: u32 = 64;

fn binary(b: &mut Builder, opcode: &str, x: &Value, y: &Value) -> Value {
    b.vector(x.ty, format!("{opcode} {x}, {}", y.text))
}

fn arithmetic(b: &mut Builder, x: Value) -> Value {
    let y = b.second_operand(x.ty);
    let opcode = match x.ty.element {
        Element::Float(_) => b.pick(&["fadd", "fsub", "fmul", "fdiv", "fadd contract", "fmul contract"]),
        Element::Int(_) => b.pick(&["add", "add", "add nsw", "sub", "sub nuw", "mul", "and", "and", "or", "xor"]),
    };
    if b.one_in(4) { binary(b, opcode, &y, &x) } else { binary(b, opcode, &x, &y) }
}

fn intrinsic(b: &mut Builder, x: Value) -> Value {
    #[rustfmt::skip]
    let (name, operands) = match x.ty.element {
        Element::Float(_) => b.pick(&[
            ("fma", 3), ("fma", 3), ("fmuladd", 3), ("sqrt", 1), ("fabs", 1), ("fneg", 1), ("floor", 1), ("copysign", 2), ("minnum", 2), ("maximum", 2),
        ]),
        Element::Int(_) => b.pick(&[
            ("smin", 2), ("smax", 2), ("umin", 2), ("umax", 2), ("abs", 1), ("sadd.sat", 2), ("ssub.sat", 2), ("uadd.sat", 2), ("usub.sat", 2),
            ("ctpop", 1), ("ctlz", 1), ("bitreverse", 1), ("fshl", 3), ("freeze", 1),
        ]),
    };
    if ["fneg", "freeze"].contains(&name) {
        return b.vector(x.ty, format!("{name} {x}"));
    }
    let mut arguments = x.to_string();
    for _ in 1..operands {
        _ = write!(arguments, ", {}", b.second_operand(x.ty));
    }
    let flag = if ["abs", "ctlz"].contains(&name) { ", i1 false" } else { "" };
    b.vector(x.ty, format!("call {} @llvm.{name}.{}({arguments}{flag})", x.ty, x.ty.suffix()))
}

fn shift(b: &mut Builder, x: Value) -> Value {
    let Element::Int(bits) = x.ty.element else { return arithmetic(b, x) };
    let count = match b.below(6) {
        0..3 => x.ty.splat(b.below(bits)),
        // Mostly poison, which the check has to put up with.
        3 => b.operand(x.ty),
        _ => {
            let any = b.second_operand(x.ty);
            binary(b, "and", &any, &x.ty.splat(bits - 1))
        }
    };
    let opcode = b.pick(&["shl", "lshr", "ashr"]);
    binary(b, opcode, &x, &count)
}

/// Division by a variable, and `frem`, go lane by lane. They are slow to compile, so few have many lanes.
fn divide(b: &mut Builder, x: Value) -> Value {
    let by_variable = x.ty.lanes <= 64 && b.one_in(2);
    if x.ty.element.is_float() {
        let y = b.load(x.ty);
        return binary(b, if by_variable { "frem" } else { "fdiv" }, &x, &y);
    }
    let divisor = if by_variable {
        let any = b.load(x.ty);
        let small = binary(b, "and", &any, &x.ty.splat(63));
        binary(b, "or", &small, &x.ty.splat(1))
    } else {
        x.ty.splat(b.pick(&[3, 4, 7, 10, 16]))
    };
    let opcode = b.pick(&["sdiv", "udiv", "srem", "urem"]);
    binary(b, opcode, &x, &divisor)
}

fn compare(b: &mut Builder, x: &Value) -> Value {
    let y = b.second_operand(x.ty);
    let test = match x.ty.element {
        Element::Float(_) => b.pick(&["fcmp olt", "fcmp oge", "fcmp une", "fcmp ueq", "fcmp ord"]),
        Element::Int(_) => b.pick(&["icmp eq", "icmp ne", "icmp slt", "icmp sge", "icmp ugt", "icmp ule"]),
    };
    b.vector(x.ty.of(Element::Int(1)), format!("{test} {x}, {}", y.text))
}

/// A mask that is never open, so that memory can be accessed under it.
fn mask(b: &mut Builder, ty: Vector) -> Value {
    let element = Some(b.pick(&ELEMENTS)).filter(|element| ty.of(*element).bits() <= MOST_BITS).unwrap_or(ty.element);
    let (x, y) = (b.load(ty.of(element)), b.load(ty.of(element)));
    b.vector(
        ty.of(Element::Int(1)),
        format!("{} {x}, {}", if element.is_float() { "fcmp ole" } else { "icmp sle" }, y.text),
    )
}

fn flag(b: &mut Builder) -> String {
    let byte = b.scalar(Element::Int(8));
    b.define(format!("trunc i8 {byte} to i1"))
}

fn select(b: &mut Builder, x: Value) -> Value {
    let condition = match b.below(5) {
        0 => format!("i1 {}", flag(b)),
        1 => mask(b, x.ty).to_string(),
        2 if !x.ty.element.is_float() => {
            let (condition, opcode) = (compare(b, &x), b.pick(&["sext", "zext"]));
            return b.vector(x.ty, format!("{opcode} {condition} to {}", x.ty));
        }
        _ => compare(b, &x).to_string(),
    };
    let y = b.second_operand(x.ty);
    b.vector(x.ty, format!("select {condition}, {x}, {y}"))
}

fn convert(b: &mut Builder, x: Value) -> Value {
    let mut choices = ELEMENTS.to_vec();
    choices.retain(|element| *element != x.ty.element && x.ty.of(*element).bits() <= MOST_BITS);
    if choices.is_empty() {
        return arithmetic(b, x);
    }
    let to = x.ty.of(b.pick(&choices));
    let opcode = match (x.ty.element, to.element) {
        (Element::Int(from), Element::Int(to)) if from > to => "trunc",
        (Element::Int(_), Element::Int(_)) => b.pick(&["sext", "zext"]),
        (Element::Int(_), Element::Float(_)) => b.pick(&["sitofp", "uitofp"]),
        (Element::Float(_), Element::Int(_)) => b.pick(&["fptosi", "fptoui"]),
        (Element::Float(from), Element::Float(to)) => {
            if from > to {
                "fptrunc"
            } else {
                "fpext"
            }
        }
    };
    b.vector(to, format!("{opcode} {x} to {to}"))
}

fn reinterpret(b: &mut Builder, x: Value) -> Value {
    let element =
        Some(b.pick(&ELEMENTS)).filter(|element| x.ty.bits().is_multiple_of(element.bits())).unwrap_or(Element::Int(8));
    let to = Vector { lanes: x.ty.bits() / element.bits(), element };
    b.vector(to, format!("bitcast {x} to {to}"))
}

fn shuffle_by(
    b: &mut Builder,
    x: &Value,
    y: &Value,
    lanes: u32,
    mut source: impl FnMut(&mut Builder, u32) -> Option<u32>,
) -> Value {
    let mask = Vector { lanes, element: INDEX }
        .constant(|lane| source(b, lane).map_or("poison".into(), |source| source.to_string()));
    b.vector(Vector { lanes, ..x.ty }, format!("shufflevector {x}, {y}, {mask}"))
}

fn shuffle(b: &mut Builder, x: Value) -> Value {
    let (y, n) = (b.second_operand(x.ty), x.ty.lanes);
    let (kind, k) = (b.below(8), b.below(n));
    shuffle_by(b, &x, &y, n, |b, lane| match kind {
        0 => Some(n - 1 - lane),
        1 => Some(k),
        2 => Some(lane + k),
        3 => Some(lane / 2 + lane % 2 * n),
        4 => Some(2 * lane + k % 2),
        5 => Some(lane + b.below(2) * n),
        6 => Some((lane ^ (k % 8)) % n),
        _ => (!b.one_in(16)).then(|| b.below(2 * n)),
    })
}

/// Takes a part of a vector, puts one back, or joins two.
fn subvector(b: &mut Builder, x: Value) -> Value {
    let (y, n) = (b.operand(x.ty), x.ty.lanes);
    let part = (n >> (1 + b.below(4))).max(2).min(n);
    let start = b.below(n / part) * part;
    match b.below(3) {
        0 if 2 * x.ty.bits() <= MOST_BITS => shuffle_by(b, &x, &y, 2 * n, |_, lane| Some(lane)),
        1 => shuffle_by(b, &x, &x, part, |_, lane| Some(start + lane)),
        _ => {
            let small = b.load(Vector { lanes: part, ..x.ty });
            let padded = shuffle_by(b, &small, &small, n, |_, lane| (lane < part).then_some(lane));
            shuffle_by(b, &x, &padded, n, |_, lane| {
                Some(if (start..start + part).contains(&lane) { n + lane - start } else { lane })
            })
        }
    }
}

fn lanes(b: &mut Builder, x: Value) -> Value {
    let [from, to] = [(); 2].map(|()| {
        if b.one_in(3) {
            let any = b.scalar(INDEX);
            b.define(format!("urem i32 {any}, {}", x.ty.lanes))
        } else {
            b.below(x.ty.lanes).to_string()
        }
    });
    let (lane, into) = (b.define(format!("extractelement {x}, i32 {from}")), b.second_operand(x.ty));
    b.vector(x.ty, format!("insertelement {into}, {} {lane}, i32 {to}", x.ty.element))
}

fn reduce(b: &mut Builder, x: Value) -> Value {
    let element = x.ty.element;
    let (name, start) = match element {
        Element::Float(_) if b.one_in(2) => ("fadd", format!("{element} 0.0, ")),
        Element::Float(_) => ("fmax", String::new()),
        Element::Int(_) => (b.pick(&["add", "mul", "and", "or", "xor", "smax", "umin"]), String::new()),
    };
    let flags = if name == "fadd" && b.one_in(2) { "reassoc " } else { "" };
    let total = b.define(format!("call {flags}{element} @llvm.vector.reduce.{name}.{}({start}{x})", x.ty.suffix()));
    b.broadcast(x.ty, &total)
}

fn masked(b: &mut Builder, x: Value) -> Value {
    let (mask, ty, suffix) = (mask(b, x.ty), x.ty, x.ty.suffix());
    if b.one_in(2) {
        let address = b.input(ty);
        return b.vector(ty, format!("call {ty} @llvm.masked.load.{suffix}.p0(ptr {address}, i32 1, {mask}, {x})"));
    }
    let address = b.output(ty);
    b.line(format!("call void @llvm.masked.store.{suffix}.p0({x}, ptr {address}, i32 1, {mask})"));
    x
}

/// A gather or a scatter. AVX-512 has none for narrow lanes.
fn indexed(b: &mut Builder, x: Value) -> Value {
    let (ty, n) = (x.ty, x.ty.lanes);
    if ty.element.bits() < 32 || n > 64 {
        return masked(b, x);
    }
    let table = b.fresh(&format!("@{}.table", b.name.clone()));
    _ = writeln!(b.helpers, "{table} = global [{TABLE} x {}] zeroinitializer", ty.element);
    let (mask, any) = (mask(b, ty), b.load(ty.of(INDEX)));
    let slots = binary(b, "and", &any, &any.ty.splat(TABLE - 1));
    let addresses = format!("<{n} x ptr> {}", b.define(format!("getelementptr {}, ptr {table}, {slots}", ty.element)));
    if b.one_in(2) {
        return b.vector(
            ty,
            format!("call {ty} @llvm.masked.gather.{}.v{n}p0({addresses}, i32 4, {mask}, {x})", ty.suffix()),
        );
    }
    b.line(format!("call void @llvm.masked.scatter.{}.v{n}p0({x}, {addresses}, i32 4, {mask})", ty.suffix()));
    x
}

fn through_the_stack(b: &mut Builder, x: Value) -> Value {
    let alignment = b.pick(&[4, 16, 64, 256]);
    let slot = b.define(format!("alloca {}, align {alignment}", x.ty));
    b.line(format!("store volatile {x}, ptr {slot}, align {alignment}"));
    b.vector(x.ty, format!("load volatile {}, ptr {slot}, align {alignment}", x.ty))
}

/// Passes vectors to a function, and keeps one alive across the call.
fn call(b: &mut Builder, x: Value) -> Value {
    let (ty, y) = (x.ty, b.second_operand(x.ty));
    let (callee, subtract) =
        (b.fresh(&format!("@{}.callee", b.name.clone())), if ty.element.is_float() { "fsub" } else { "sub" });
    _ = writeln!(
        b.helpers,
        "define {ty} {callee}({ty} %x, {ty} %y) {{\n  %r = {subtract} {ty} %y, %x\n  ret {ty} %r\n}}"
    );
    let result = b.vector(ty, format!("call {ty} {callee}({x}, {y})"));
    binary(b, subtract, &result, &x)
}

/// One operation in a block of its own, which takes its operands from before the block.
fn step(b: &mut Builder, x: &Value, y: &Value) -> Value {
    let opcode = if x.ty.element.is_float() { b.pick(&["fadd", "fmul"]) } else { b.pick(&["add", "mul", "xor"]) };
    binary(b, opcode, x, y)
}

fn branch(b: &mut Builder, x: Value) -> Value {
    let (y, otherwise, flag) = (b.second_operand(x.ty), b.second_operand(x.ty), flag(b));
    let (before, then, after) = (b.block.clone(), b.fresh("then"), b.fresh("after"));
    b.line(format!("br i1 {flag}, label %{then}, label %{after}"));
    b.start_block(&then);
    let changed = step(b, &x, &y);
    b.line(format!("br label %{after}"));
    b.start_block(&after);
    let otherwise = if b.one_in(8) { "undef" } else { &otherwise.text };
    b.vector(x.ty, format!("phi {} [{}, %{then}], [{otherwise}, %{before}]", x.ty, changed.text))
}

/// A loop whose two vectors swap places each time round, which takes copies.
fn repeat(b: &mut Builder, x: Value) -> Value {
    let (ty, y) = (x.ty, b.second_operand(x.ty));
    let [before, body, after] = [b.block.clone(), b.fresh("loop"), b.fresh("after")];
    b.line(format!("br label %{body}"));
    b.start_block(&body);
    let count = b.define(format!("phi i32 [0, %{before}], [%{body}.count, %{body}]"));
    let newer = b.vector(ty, format!("phi {ty} [{}, %{before}], [%{body}.next, %{body}]", x.text));
    let older = b.vector(ty, format!("phi {ty} [{}, %{before}], [{}, %{body}]", y.text, newer.text));
    let next = step(b, &older, &newer);
    b.line(format!("%{body}.next = freeze {next}"));
    b.line(format!("%{body}.count = add i32 {count}, 1"));
    let more = b.define(format!("icmp ult i32 {count}, 3"));
    b.line(format!("br i1 {more}, label %{body}, label %{after}"));
    b.start_block(&after);
    next
}

/// More live values than there are wide registers, some of them used in quarters.
fn crowd(b: &mut Builder, x: Value) -> Value {
    let ty = x.ty;
    let mut read = || {
        let address = b.input(ty);
        b.vector(ty, format!("load volatile {ty}, ptr {address}, align 1"))
    };
    let live: Vec<_> = (0..10).map(|_| read()).collect();
    let all = live.iter().fold(x, |all, value| step(b, &all, value));
    live.iter().rev().fold(all, |all, value| {
        if b.one_in(4) {
            let condition = mask(b, ty);
            b.vector(ty, format!("select {condition}, {all}, {value}"))
        } else {
            step(b, value, &all)
        }
    })
}
