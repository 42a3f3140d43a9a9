//! The type of one lane of memory, and how its bits read.

use std::fmt;

use super::raw::{Layout, Type, TypeKind};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scalar {
    /// Of 1 to 128 bits.
    Int(u32),
    Float {
        exponent: u32,
        mantissa: u32,
    },
}

pub const BYTE: Scalar = Scalar::Int(8);
const HALF: Scalar = Scalar::Float { exponent: 5, mantissa: 10 };
const BFLOAT: Scalar = Scalar::Float { exponent: 8, mantissa: 7 };
const FLOAT: Scalar = Scalar::Float { exponent: 8, mantissa: 23 };
const DOUBLE: Scalar = Scalar::Float { exponent: 11, mantissa: 52 };
const NAMES: [(&str, Scalar); 8] = [
    ("half", HALF),
    ("bfloat", BFLOAT),
    ("float", FLOAT),
    ("double", DOUBLE),
    ("f16", HALF),
    ("bf16", BFLOAT),
    ("f32", FLOAT),
    ("f64", DOUBLE),
];

impl Scalar {
    pub fn of(ty: Type) -> Option<Self> {
        match ty.kind() {
            TypeKind::LLVMHalfTypeKind => Some(HALF),
            TypeKind::LLVMBFloatTypeKind => Some(BFLOAT),
            TypeKind::LLVMFloatTypeKind => Some(FLOAT),
            TypeKind::LLVMDoubleTypeKind => Some(DOUBLE),
            _ => ty.bits().filter(|bits| *bits <= 128).map(Self::Int),
        }
    }

    /// The lane that tiles a value of type `ty`: bytes, where nothing better does.
    pub fn tiling(ty: Type, layout: Layout) -> Self {
        let lane = match (ty.lanes(), ty.scalar().bits()) {
            // Lanes that are not whole bytes lie packed, like one integer.
            (Some(lanes), Some(bits)) if bits % 8 != 0 => {
                lanes.checked_mul(bits).filter(|bits| *bits <= 128).map(Self::Int)
            }
            _ => Self::of(ty).or_else(|| {
                let lanes: Vec<_> = ty.parts().into_iter().map(|part| Self::tiling(part, layout)).collect();
                lanes.first().copied().filter(|first| lanes.iter().all(|lane| lane == first))
            }),
        };
        lane.filter(|lane| layout.store_size(ty).is_multiple_of(lane.size() as u64)).unwrap_or(BYTE)
    }

    pub fn named(name: &str) -> Option<Self> {
        let float = NAMES.iter().find(|(known, _)| *known == name).map(|(_, scalar)| *scalar);
        float.or_else(|| name.strip_prefix('i')?.parse().ok().filter(|bits| (1..=128).contains(bits)).map(Self::Int))
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::Int(bits) => bits,
            Self::Float { exponent, mantissa } => 1 + exponent + mantissa,
        }
    }

    pub fn size(self) -> usize {
        self.bits().div_ceil(8) as usize
    }

    /// The bits of a lane's bytes that it uses.
    pub fn mask(self) -> u128 {
        u128::MAX >> (128 - self.bits())
    }

    /// The bits of one lane of `bytes`.
    pub fn read(self, bytes: &[u8], lane: usize) -> Option<u128> {
        let bytes = bytes.get(lane * self.size()..(lane + 1) * self.size())?;
        Some(bytes.iter().rfold(0, |bits, byte| bits << 8 | u128::from(*byte)))
    }

    /// The bits nearest to `value`, towards zero. It has to be finite.
    pub fn encode(self, value: f64) -> u128 {
        let Self::Float { exponent, mantissa } = self else { return (value as i128).cast_unsigned() & self.mask() };
        let bits = value.to_bits();
        let biased = (bits >> 52 & 0x7ff).cast_signed() - 1023 + (1 << (exponent - 1)) - 1;
        let magnitude = match biased {
            ..=0 => 0,
            _ if biased >= (1 << exponent) - 1 => (((1 << exponent) - 1) << mantissa) - 1,
            _ => biased.cast_unsigned() << mantissa | (bits & ((1 << 52) - 1)) >> (52 - mantissa),
        };
        u128::from(bits >> 63 << (exponent + mantissa) | magnitude)
    }

    /// `-3 (0xfffffffd)`, `1.5 (0x3fc00000)`.
    pub fn show(self, bits: u128) -> String {
        let value = match self {
            Self::Int(1) => (bits & 1).to_string(),
            Self::Int(width) => ((bits << (128 - width)).cast_signed() >> (128 - width)).to_string(),
            FLOAT => format!("{:?}", f32::from_bits(bits as u32)),
            DOUBLE => format!("{:?}", f64::from_bits(bits as u64)),
            Self::Float { .. } => return format!("{bits:#06x}"),
        };
        format!("{value} (0x{bits:0digits$x})", digits = 2 * self.size())
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match NAMES.iter().find(|(_, scalar)| scalar == self) {
            Some((name, _)) => f.write_str(name),
            None => write!(f, "i{}", self.bits()),
        }
    }
}
