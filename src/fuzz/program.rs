//! A random program, as IR text: a function that computes vectors from buffers and stores them.

use std::fmt::{self, Write};

use oorandom::Rand64;

use super::operations::OPERATIONS;

/// Each element type has one buffer to read and one to write, so that its inputs suit it.
pub const ELEMENTS: [Element; 6] =
    [Element::Int(8), Element::Int(16), Element::Int(32), Element::Int(64), Element::Float(32), Element::Float(64)];
/// Lengths that are widened or split on their way to a legal type.
const ODD_LENGTHS: [u32; 7] = [17, 24, 33, 48, 63, 65, 96];
pub const WIDE_BITS: u32 = 2048;
pub const MOST_BITS: u32 = 2 * WIDE_BITS;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Element {
    Int(u32),
    Float(u32),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Vector {
    pub lanes: u32,
    pub element: Element,
}

/// A name or a constant. It displays with its type.
#[derive(Debug, Clone)]
pub struct Value {
    pub ty: Vector,
    pub text: String,
}

impl Element {
    pub fn bits(self) -> u32 {
        let (Self::Int(bits) | Self::Float(bits)) = self;
        bits
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float(_))
    }

    /// As intrinsics' names have it.
    pub fn suffix(self) -> String {
        format!("{}{}", if self.is_float() { 'f' } else { 'i' }, self.bits())
    }
}

impl Vector {
    pub fn of(self, element: Element) -> Self {
        Self { element, ..self }
    }

    pub fn bits(self) -> u32 {
        self.lanes * self.element.bits()
    }

    pub fn suffix(self) -> String {
        format!("v{}{}", self.lanes, self.element.suffix())
    }

    pub fn splat(self, lane: impl fmt::Display) -> Value {
        Value { ty: self, text: format!("splat ({} {lane})", self.element) }
    }

    pub fn constant(self, mut lane: impl FnMut(u32) -> String) -> Value {
        let lanes: Vec<_> = (0..self.lanes).map(|index| format!("{} {}", self.element, lane(index))).collect();
        Value { ty: self, text: format!("<{}>", lanes.join(", ")) }
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Int(bits) => write!(f, "i{bits}"),
            Self::Float(bits) => f.write_str(if *bits == 32 { "float" } else { "double" }),
        }
    }
}

impl fmt::Display for Vector {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "<{} x {}>", self.lanes, self.element)
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.text)
    }
}

pub struct Builder {
    random: Rand64,
    pub name: String,
    body: String,
    /// Functions and globals that the body uses.
    pub helpers: String,
    /// The label of the block being written.
    pub block: String,
    /// What has been computed, and whether anything uses it.
    values: Vec<(Value, bool)>,
    names: u32,
    /// How many elements of each output buffer are taken.
    written: [u32; ELEMENTS.len()],
}

fn name(number: u64) -> String {
    format!("p{number}")
}

/// Whether `function` is a program's own, or one of its helpers.
pub fn owns(number: u64, function: &str) -> bool {
    function.split('.').next() == Some(&name(number))
}

/// The same `seed` and `number` always give the same program.
pub fn generate(seed: u64, number: u64) -> String {
    let mut b = Builder {
        random: Rand64::new(u128::from(seed) << 64 | u128::from(number)),
        name: name(number),
        body: String::new(),
        helpers: String::new(),
        block: "entry".into(),
        values: Vec::new(),
        names: 0,
        written: [0; ELEMENTS.len()],
    };
    let total = OPERATIONS.iter().map(|(weight, _)| weight).sum();
    let mut ty = b.any_type();
    for _ in 0..=b.below(8) {
        let mut ticket = b.below(total);
        let drawn =
            OPERATIONS.iter().find(|(weight, _)| ticket.checked_sub(*weight).map(|rest| ticket = rest).is_none());
        let Some((_, operation)) = drawn else { continue };
        let operand = b.operand(ty);
        let result = operation(&mut b, operand);
        ty = if b.one_in(8) { b.any_type() } else { result.ty };
        b.values.push((result, false));
    }
    for (value, _) in std::mem::take(&mut b.values).into_iter().filter(|(_, is_used)| !is_used) {
        let address = b.output(value.ty);
        b.line(format!("store {value}, ptr {address}, align 1"));
    }

    let buffers = ["in", "out"].iter().flat_map(|side| ELEMENTS.map(|element| format!("%{side}.{}", element.suffix())));
    let parameters: Vec<_> = buffers.filter(|name| b.body.contains(name)).map(|name| format!("ptr {name}")).collect();
    format!("{}define void @{}({}) {{\nentry:\n{}  ret void\n}}\n", b.helpers, b.name, parameters.join(", "), b.body)
}

impl Builder {
    pub fn below(&mut self, limit: u32) -> u32 {
        self.random.rand_range(0..limit.into()) as u32
    }

    pub fn one_in(&mut self, chances: u32) -> bool {
        self.below(chances) == 0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u32) as usize]
    }

    /// Most often a wide type.
    fn any_type(&mut self) -> Vector {
        let element = self.pick(&ELEMENTS);
        let wide = WIDE_BITS / element.bits();
        let lanes = match self.below(12) {
            0 => wide / 2,
            1 => wide * 2,
            2 => self.pick(&ODD_LENGTHS).min(MOST_BITS / element.bits() - 1),
            _ => wide,
        };
        Vector { lanes, element }
    }

    pub fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    pub fn line(&mut self, instruction: String) {
        _ = writeln!(self.body, "  {instruction}");
    }

    pub fn start_block(&mut self, label: &str) {
        _ = writeln!(self.body, "{label}:");
        self.block = label.to_owned();
    }

    /// Adds an instruction, and returns the name of its result.
    pub fn define(&mut self, instruction: String) -> String {
        let name = self.fresh("%v");
        self.line(format!("{name} = {instruction}"));
        name
    }

    pub fn vector(&mut self, ty: Vector, instruction: String) -> Value {
        Value { ty, text: self.define(instruction) }
    }

    /// An address with room for a `ty` to be read.
    pub fn input(&mut self, ty: Vector) -> String {
        let offset = self.below(3) * ty.lanes / 2;
        self.define(format!("getelementptr {}, ptr %in.{}, i64 {offset}", ty.element, ty.element.suffix()))
    }

    /// An address with room for a `ty` that nothing else writes.
    pub fn output(&mut self, ty: Vector) -> String {
        let taken = &mut self.written[ELEMENTS.iter().position(|element| *element == ty.element).unwrap_or(0)];
        let offset = std::mem::replace(taken, *taken + ty.lanes);
        self.define(format!("getelementptr {}, ptr %out.{}, i64 {offset}", ty.element, ty.element.suffix()))
    }

    pub fn load(&mut self, ty: Vector) -> Value {
        let address = self.input(ty);
        self.vector(ty, format!("load {ty}, ptr {address}, align 1"))
    }

    pub fn scalar(&mut self, element: Element) -> String {
        let address = self.input(Vector { lanes: 8, element });
        self.define(format!("load {element}, ptr {address}, align 1"))
    }

    pub fn broadcast(&mut self, ty: Vector, scalar: &str) -> Value {
        let first = self.vector(ty, format!("insertelement {ty} poison, {} {scalar}, i64 0", ty.element));
        self.vector(ty, format!("shufflevector {first}, {ty} poison, {} zeroinitializer", ty.of(Element::Int(32))))
    }

    fn literal(&mut self, element: Element) -> String {
        match (element, self.below(4)) {
            (Element::Float(_), _) => format!("{:.2}", f64::from(self.below(65)) / 4.0 - 8.0),
            (Element::Int(bits), 0) => (self.random.rand_i64() >> (64 - bits)).to_string(),
            (Element::Int(_), _) => self.pick(&[-1, -1, 0, 1, 2, 3, 7, 8, 15, 100, -16]).to_string(),
        }
    }

    /// Something computed before, or else something read.
    pub fn operand(&mut self, ty: Vector) -> Value {
        let newest = self.values.iter().rposition(|(value, is_used)| value.ty == ty && !is_used);
        let earlier: Vec<_> = (0..self.values.len()).filter(|index| self.values[*index].0.ty == ty).collect();
        let Some(index) = newest.or_else(|| (!earlier.is_empty() && self.one_in(2)).then(|| self.pick(&earlier)))
        else {
            return self.load(ty);
        };
        // Some values are stored as well as used.
        self.values[index].1 |= !self.one_in(5);
        self.values[index].0.clone()
    }

    /// As `operand`, but perhaps a constant or a splat.
    pub fn second_operand(&mut self, ty: Vector) -> Value {
        match self.below(10) {
            0 | 1 => ty.splat(self.literal(ty.element)),
            2 => ty.constant(|_| self.literal(ty.element)),
            3 => {
                let scalar = self.scalar(ty.element);
                self.broadcast(ty, &scalar)
            }
            _ => self.operand(ty),
        }
    }
}
