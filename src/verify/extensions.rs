//! Which CPU extensions compiled code uses, read from its instructions.
//!
//! Running the code cannot tell: Bochs runs some instructions whose extension is off.

use std::collections::HashSet;

use iced_x86::{CpuidFeature as F, Decoder, DecoderOptions};
use object::{Object, ObjectSection, SectionKind};

/// Where CPUID reports an extension, and the XCR0 bits that the OS has to have set for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Extension {
    pub name: &'static str,
    pub leaf: u32,
    pub subleaf: u32,
    /// 0 to 3, for EAX to EDX.
    pub register: u32,
    pub bit: u32,
    pub state: u32,
}

const YMM: u32 = 0x06;
const ZMM: u32 = 0xe6;
const EXTENDED: u32 = 0x8000_0001;

const fn at(name: &'static str, leaf: u32, subleaf: u32, register: u32, bit: u32, state: u32) -> Extension {
    Extension { name, leaf, subleaf, register, bit, state }
}

#[rustfmt::skip]
const KNOWN: [(F, Extension); 34] = [
    (F::SSE3,             at("sse3",            1, 0, 2, 0,  0)),
    (F::SSSE3,            at("ssse3",           1, 0, 2, 9,  0)),
    (F::SSE4_1,           at("sse4.1",          1, 0, 2, 19, 0)),
    (F::SSE4_2,           at("sse4.2",          1, 0, 2, 20, 0)),
    (F::MOVBE,            at("movbe",           1, 0, 2, 22, 0)),
    (F::POPCNT,           at("popcnt",          1, 0, 2, 23, 0)),
    (F::AVX,              at("avx",             1, 0, 2, 28, YMM)),
    (F::F16C,             at("f16c",            1, 0, 2, 29, YMM)),
    (F::FMA,              at("fma",             1, 0, 2, 12, YMM)),
    (F::BMI1,             at("bmi",             7, 0, 1, 3,  0)),
    (F::AVX2,             at("avx2",            7, 0, 1, 5,  YMM)),
    (F::BMI2,             at("bmi2",            7, 0, 1, 8,  0)),
    (F::AVX512F,          at("avx512f",         7, 0, 1, 16, ZMM)),
    (F::AVX512DQ,         at("avx512dq",        7, 0, 1, 17, ZMM)),
    (F::AVX512_IFMA,      at("avx512ifma",      7, 0, 1, 21, ZMM)),
    (F::AVX512CD,         at("avx512cd",        7, 0, 1, 28, ZMM)),
    (F::AVX512BW,         at("avx512bw",        7, 0, 1, 30, ZMM)),
    (F::AVX512VL,         at("avx512vl",        7, 0, 1, 31, ZMM)),
    (F::AVX512_VBMI,      at("avx512vbmi",      7, 0, 2, 1,  ZMM)),
    (F::AVX512_VBMI2,     at("avx512vbmi2",     7, 0, 2, 6,  ZMM)),
    (F::GFNI,             at("gfni",            7, 0, 2, 8,  0)),
    (F::AVX512_VNNI,      at("avx512vnni",      7, 0, 2, 11, ZMM)),
    (F::AVX512_BITALG,    at("avx512bitalg",    7, 0, 2, 12, ZMM)),
    (F::AVX512_VPOPCNTDQ, at("avx512vpopcntdq", 7, 0, 2, 14, ZMM)),
    (F::AVX512_FP16,      at("avx512fp16",      7, 0, 3, 23, ZMM)),
    (F::AVX_VNNI,         at("avxvnni",         7, 1, 0, 4,  YMM)),
    (F::AVX512_BF16,      at("avx512bf16",      7, 1, 0, 5,  ZMM)),
    (F::AVX_IFMA,         at("avxifma",         7, 1, 0, 23, YMM)),
    (F::AVX_NE_CONVERT,   at("avxneconvert",    7, 1, 3, 5,  YMM)),
    (F::LZCNT,            at("lzcnt",    EXTENDED, 0, 2, 5,  0)),
    (F::SSE4A,            at("sse4a",    EXTENDED, 0, 2, 6,  0)),
    (F::XOP,              at("xop",      EXTENDED, 0, 2, 11, YMM)),
    (F::FMA4,             at("fma4",     EXTENDED, 0, 2, 16, YMM)),
    (F::TBM,              at("tbm",      EXTENDED, 0, 2, 21, 0)),
];

/// Those beyond baseline x86-64 that any of `objects` uses.
pub fn used_by(objects: &[Vec<u8>]) -> Vec<Extension> {
    let mut used = HashSet::new();
    for file in objects.iter().filter_map(|bytes| object::File::parse(bytes.as_slice()).ok()) {
        for code in file
            .sections()
            .filter(|section| section.kind() == SectionKind::Text)
            .filter_map(|section| section.data().ok())
        {
            used.extend(
                Decoder::new(64, code, DecoderOptions::NONE)
                    .into_iter()
                    .flat_map(|instruction| instruction.cpuid_features().iter().copied()),
            );
        }
    }
    KNOWN.iter().filter(|(feature, _)| used.contains(feature)).map(|(_, extension)| *extension).collect()
}
