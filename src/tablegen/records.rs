//! The output of `llvm-tblgen -print-detailed-records`, read lazily.
//!
//! `-dump-json` has the same facts, but on all of `X86.td` it takes four times as long and
//! eight times the memory.

use std::collections::HashMap;
use std::ops::Range;

use memchr::memmem;
use serde::{Deserialize, Serialize};

use super::dag::Dag;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    pub line: usize,
}

pub struct Records {
    text: String,
    classes: HashMap<String, Range<usize>>,
    /// By name, as TableGen prints them.
    defs: Vec<Range<usize>>,
    by_name: HashMap<String, usize>,
}

/// A class or a def:
///
/// ```text
/// NAME  |FILE:LINE|
///   Defm sequence: |FILE:LINE| ...
///   Superclasses: (INDIRECT) DIRECT
///   Fields:
///     TYPE NAME = VALUE  |FILE:LINE|
/// ```
#[derive(Clone, Copy)]
pub struct Record<'a>(&'a str);

impl Records {
    pub fn parse(text: String) -> Self {
        let defs_start = text.find("\n-------------------- Records (").unwrap_or(0);
        let starts: Vec<usize> = memmem::find_iter(text.as_bytes(), "\n  Superclasses:")
            .filter_map(|at| Some(text[..at].rfind("\n\n")? + 2))
            .collect();
        let mut records =
            Self { text: String::new(), classes: HashMap::new(), defs: Vec::new(), by_name: HashMap::new() };
        for (index, &start) in starts.iter().enumerate() {
            let range = start..starts.get(index + 1).copied().unwrap_or(text.len());
            let name = Record(&text[range.clone()]).name().to_owned();
            if start < defs_start {
                records.classes.insert(name, range);
            } else {
                records.by_name.insert(name, records.defs.len());
                records.defs.push(range);
            }
        }
        Self { text, ..records }
    }

    pub fn get(&self, name: &str) -> Option<Record<'_>> {
        Some(Record(&self.text[self.defs[*self.by_name.get(name)?].clone()]))
    }

    pub fn class(&self, name: &str) -> Option<Record<'_>> {
        Some(Record(&self.text[self.classes.get(name)?.clone()]))
    }

    pub fn classes(&self) -> impl Iterator<Item = Record<'_>> {
        self.classes.values().map(|range| Record(&self.text[range.clone()]))
    }

    pub fn all(&self) -> impl Iterator<Item = Record<'_>> {
        self.defs.iter().map(|range| Record(&self.text[range.clone()]))
    }

    pub fn of_class<'a>(&'a self, class: &'a str) -> impl Iterator<Item = Record<'a>> {
        self.all().filter(move |record| record.is(class))
    }
}

impl<'a> Record<'a> {
    pub fn name(self) -> &'a str {
        self.0.split("  |").next().unwrap_or_default()
    }

    pub fn is_anonymous(self) -> bool {
        self.name().contains("anonymous_")
    }

    /// Where the user wrote it: for a record from a multiclass, the outermost `defm`.
    pub fn location(self) -> Location {
        let mut lines = self.0.lines();
        let first = lines.next().unwrap_or_default();
        let line = lines.next().filter(|line| line.starts_with("  Defm")).unwrap_or(first);
        let place = line.split('|').nth(1).and_then(|place| place.rsplit_once(':'));
        place.map_or_else(Location::default, |(file, line)| Location {
            file: file.into(),
            line: line.parse().unwrap_or(0),
        })
    }

    pub fn superclasses(self) -> impl Iterator<Item = &'a str> {
        let line = self.0.lines().find_map(|line| line.strip_prefix("  Superclasses:")).unwrap_or_default();
        line.split_whitespace().map(|class| class.trim_matches(['(', ')']))
    }

    pub fn is(self, class: &str) -> bool {
        self.superclasses().any(|superclass| superclass == class)
    }

    /// A field's value as TableGen prints it: `?` if it is unset or absent.
    pub fn raw(self, field: &str) -> &'a str {
        let needle = format!(" {field} = ");
        let Some(at) = memmem::find(self.0.as_bytes(), needle.as_bytes()) else { return "?" };
        let rest = &self.0[at + needle.len()..];
        match rest.strip_prefix("[{") {
            Some(code) => code.split("}]  |").next().unwrap_or_default(),
            None => rest.lines().next().and_then(|line| line.rsplit_once("  |")).map_or("?", |(value, _)| value),
        }
    }

    pub fn string(self, field: &str) -> &'a str {
        let raw = self.raw(field);
        raw.strip_prefix('"').and_then(|text| text.strip_suffix('"')).unwrap_or(raw)
    }

    pub fn int(self, field: &str) -> Option<i64> {
        self.raw(field).parse().ok()
    }

    /// A list of names or numbers.
    pub fn list(self, field: &str) -> Vec<&'a str> {
        split_list(self.raw(field))
    }

    /// A dag, or each dag of a list.
    pub fn dags(self, field: &str) -> Vec<Dag> {
        Dag::parse_all(self.raw(field))
    }

    /// The fields, without the places that set them.
    pub fn contents(self) -> impl Iterator<Item = &'a str> {
        self.0.lines().map(|line| line.split("  |").next().unwrap_or(line)).filter(|line| !line.starts_with("  Defm"))
    }
}

pub fn split_list(text: &str) -> Vec<&str> {
    text.trim_matches(['[', ']']).split(", ").filter(|item| !matches!(*item, "" | "?")).collect()
}
