//! Seeded inputs.

use oorandom::Rand64;

use super::scalar::Scalar;
use super::spec::Range;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// A different value in every lane, so that no mix-up of lanes can hide.
    Distinct,
    Random,
    /// Zeros, ones, limits, infinities and NaNs.
    Edges,
    /// 1 to 7: defined as a divisor or a shift count, and exact in floating point.
    Small,
    /// -8 to 8, without zero.
    Signed,
}

/// Each trial's style. Trials alternate between the two placements of memory.
pub const TRIALS: [Style; 8] = [
    Style::Distinct,
    Style::Random,
    Style::Edges,
    Style::Small,
    Style::Signed,
    Style::Distinct,
    Style::Random,
    Style::Edges,
];

/// For an integer that may be a length or an index: values around one wide register and two.
const COUNTS: [u128; TRIALS.len()] = [65, 64, 0, 1, 17, 63, 128, 259];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Domain {
    Any,
    Count,
    Within(Range),
}

impl Style {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Distinct => "a different value in every lane",
            Self::Random => "random values",
            Self::Edges => "edge values",
            Self::Small | Self::Signed => "small values",
        }
    }
}

/// `salt` tells one array's values from another's.
pub fn generate(lane: Scalar, lanes: usize, domain: Domain, trial: usize, seed: u64, salt: &str) -> Vec<u8> {
    let hash = blake3::hash(format!("{seed} {trial} {salt}").as_bytes());
    let mut random = Rand64::new(Scalar::Int(128).read(hash.as_bytes(), 0).unwrap_or_default());
    let start = random.rand_u64();
    let mut bytes = Vec::with_capacity(lanes * lane.size());
    for index in 0..lanes {
        let bits = match domain {
            Domain::Any => any(lane, TRIALS[trial], start.into(), index as u128, &mut random),
            Domain::Count => COUNTS[trial],
            Domain::Within(range) => within(lane, range, TRIALS[trial], &mut random),
        };
        bytes.extend(&(bits & lane.mask()).to_le_bytes()[..lane.size()]);
    }
    bytes
}

fn wide_random(random: &mut Rand64) -> u128 {
    u128::from(random.rand_u64()) << 64 | u128::from(random.rand_u64())
}

fn any(lane: Scalar, style: Style, start: u128, index: u128, random: &mut Rand64) -> u128 {
    let sign = 1u128 << (lane.bits() - 1);
    let mut pick = |choices: &[u128]| choices[random.rand_range(0..choices.len() as u64) as usize];
    match (style, lane) {
        // Any odd step visits every value before it repeats one. A small one keeps `nsw` defined.
        (Style::Distinct, Scalar::Int(_)) => start % 1000 + 1 + index * ((start >> 32 & 0x3e) + 1),
        (Style::Distinct, Scalar::Float { mantissa, .. }) => {
            lane.encode((start % 64 + 1) as f64) + (index << mantissa.saturating_sub(16)) % (sign / 4)
        }
        (Style::Random, Scalar::Int(_)) => wide_random(random),
        (Style::Random, Scalar::Float { .. }) => {
            lane.encode((random.rand_float() - 0.5) * f64::from(1u32 << random.rand_range(0..16)))
        }
        (Style::Edges, Scalar::Int(bits)) => pick(&[
            0,
            1,
            2,
            u128::MAX,
            u128::MAX - 1,
            sign,
            sign + 1,
            sign - 1,
            (bits - 1).into(),
            bits.into(),
            (1 << (bits / 2)) - 1,
        ]),
        (Style::Edges, Scalar::Float { mantissa, .. }) => {
            let (smallest_normal, quiet) = (1 << mantissa, 1 << (mantissa - 1));
            let infinity = sign - smallest_normal;
            let limits = [0.5, 1.0, 2f64.powi(31), 2f64.powi(32), 2f64.powi(63)].map(|value| lane.encode(value));
            pick(&[&limits[..], &[0, 1, smallest_normal, infinity - 1, infinity, infinity | quiet]].concat())
                | pick(&[0, sign])
        }
        (Style::Small, Scalar::Int(1)) => pick(&[0, 1]),
        (Style::Small, _) => lane.encode(random.rand_range(1..8) as f64),
        (Style::Signed, _) => {
            lane.encode(random.rand_range(1..9) as f64 * if random.rand_u64() & 1 == 0 { 1.0 } else { -1.0 })
        }
    }
}

fn within(lane: Scalar, range: Range, style: Style, random: &mut Rand64) -> u128 {
    let at_an_end = style == Style::Edges;
    let (first, last) = match (range, lane) {
        (Range::Int(first, last), Scalar::Int(_)) => {
            let span = last.abs_diff(first);
            let step = if at_an_end {
                span * u128::from(random.rand_u64() & 1)
            } else {
                wide_random(random) % span.saturating_add(1)
            };
            return first.cast_unsigned().wrapping_add(step);
        }
        (Range::Int(first, last), Scalar::Float { .. }) => (first as f64, last as f64),
        (Range::Float(first, last), _) => (first, last),
    };
    let fraction = if at_an_end { random.rand_float().round() } else { random.rand_float() };
    let value = first + (last - first) * fraction;
    // As the compiler would read the same number.
    if lane.bits() == 32 && !matches!(lane, Scalar::Int(_)) {
        (value as f32).to_bits().into()
    } else {
        lane.encode(value)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn distinct_values_differ_in_every_lane() {
        for name in ["i8", "i32", "i64", "half", "float", "double"] {
            let lane = Scalar::named(name).unwrap();
            let bytes = generate(lane, 256, Domain::Any, 0, 7, "a");
            assert_eq!(bytes.chunks(lane.size()).collect::<HashSet<_>>().len(), 256, "{name}");
        }
    }

    #[test]
    fn the_seed_and_the_array_decide_the_values() {
        let values = |seed, salt| generate(Scalar::Int(32), 64, Domain::Any, 1, seed, salt);
        assert_eq!(values(1, "a"), values(1, "a"));
        assert_ne!(values(1, "a"), values(2, "a"));
        assert_ne!(values(1, "a"), values(1, "b"));
    }
}
