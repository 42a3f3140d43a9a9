//! What the user says about an argument or a global: `--arg p=i32[65]:0..255`.

use std::str::FromStr;

use super::scalar::Scalar;

#[derive(Debug, Clone)]
pub struct Spec {
    /// `None` for every function.
    pub function: Option<String>,
    /// A name, or an argument's position.
    pub name: String,
    /// For a pointer: its buffer's element and length. The element may be left to wisel.
    pub buffer: Option<(Option<Scalar>, u64)>,
    pub range: Option<Range>,
}

/// From the first to the last, both included.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Range {
    Int(i128, i128),
    Float(f64, f64),
}

impl FromStr for Spec {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let forms = "write NAME=65, NAME=0..255, NAME=i32[65] or NAME=i32[65]:0..255, with FUNCTION: before NAME for one function only";
        let (target, value) = text.split_once('=').ok_or(forms)?;
        let (function, name) =
            target.rsplit_once(':').map_or((None, target), |(function, name)| (Some(function), name));
        let (buffer, range) = match value.split_once(']') {
            Some((buffer, "")) => (Some(buffer), None),
            Some((buffer, range)) => (Some(buffer), Some(range.strip_prefix(':').ok_or(forms)?)),
            None => (None, Some(value)),
        };
        Ok(Self {
            function: function.map(|name| name.trim_start_matches('@').to_owned()),
            name: name.trim_start_matches(['%', '@']).to_owned(),
            buffer: buffer.map(|text| parse_buffer(text).ok_or(forms)).transpose()?,
            range: range.map(|text| parse_range(text).ok_or(forms)).transpose()?,
        })
    }
}

fn parse_buffer(text: &str) -> Option<(Option<Scalar>, u64)> {
    let (element, length) = text.split_once('[')?;
    let element = if element.is_empty() { None } else { Some(Scalar::named(element)?) };
    Some((element, length.parse().ok()?))
}

fn parse_range(text: &str) -> Option<Range> {
    let (first, last) = text.split_once("..").unwrap_or((text, text));
    let integer = |text: &str| match text.strip_prefix("0x") {
        Some(hex) => i128::from_str_radix(hex, 16).ok(),
        None => text.parse().ok(),
    };
    if let Some((first, last)) = integer(first).zip(integer(last)) {
        return (first <= last).then_some(Range::Int(first, last));
    }
    let (first, last): (f64, f64) = first.parse().ok().zip(last.parse().ok())?;
    (first <= last && (last - first).is_finite()).then_some(Range::Float(first, last))
}
