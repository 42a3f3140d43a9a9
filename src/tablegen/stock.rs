//! An index of stock `X86.td`, made once, so that reading a `.td` folder need not parse it.

use std::collections::HashSet;
use std::fmt::Write;
use std::path::Path;

use super::dag::Dag;
use super::records::{Records, split_list};
use crate::error::Result;
use crate::process::{lossy, run_tool};
use crate::progress::{Event, Progress};
use crate::toolchain::cache::{self, Key, Shelf};
use crate::toolchain::tree::Tree;
use crate::toolchain::{Toolchain, llvm};

/// The fields kept of each instruction, after its name.
const FIELDS: [&str; 9] = [
    "OutOperandList",
    "InOperandList",
    "Predicates",
    "Constraints",
    "Uses",
    "Defs",
    "mayLoad",
    "mayStore",
    "hasSideEffects",
];

pub struct Stock {
    /// One instruction a line, sorted by name.
    instructions: Vec<String>,
    /// Every other def, class and multiclass.
    names: HashSet<String>,
    /// The patterns by which scheduling models pick instructions.
    pub scheduling_patterns: String,
}

#[derive(Clone, Copy)]
pub struct StockInstruction<'a>(&'a str);

impl Stock {
    pub fn load(toolchain: &Toolchain, progress: Progress) -> Result<Self> {
        let key = Key::new().with(toolchain.llvm.key).with(toolchain.source.key).with(FIELDS.concat());
        let index = toolchain.cache.entry(Shelf::Prelude, key, progress, |into| {
            progress(Event::Note("indexing X86's instructions (once)"));
            write_index(toolchain, into)
        })?;
        let read = |name| cache::read(&index.join(name));
        Ok(Self {
            instructions: read("instructions")?.lines().map(str::to_owned).collect(),
            names: read("names")?.lines().map(str::to_owned).collect(),
            scheduling_patterns: read("scheduling")?,
        })
    }

    pub fn instructions(&self) -> impl Iterator<Item = StockInstruction<'_>> {
        self.instructions.iter().map(|line| StockInstruction(line))
    }

    pub fn instruction(&self, name: &str) -> Option<StockInstruction<'_>> {
        let index = self.instructions.binary_search_by(|line| StockInstruction(line).name().cmp(name)).ok()?;
        Some(StockInstruction(&self.instructions[index]))
    }

    pub fn defines(&self, name: &str) -> bool {
        self.names.contains(name) || self.instruction(name).is_some()
    }
}

impl<'a> StockInstruction<'a> {
    pub fn name(self) -> &'a str {
        self.0.split('\t').next().unwrap_or_default()
    }

    fn raw(self, field: &str) -> &'a str {
        let index = FIELDS.iter().position(|known| *known == field);
        index.and_then(|index| self.0.split('\t').nth(index + 1)).unwrap_or("?")
    }

    /// Its results, then its inputs.
    pub fn operands(self) -> Vec<Dag> {
        ["OutOperandList", "InOperandList"]
            .iter()
            .flat_map(|field| Dag::parse_all(self.raw(field)))
            .flat_map(|list| list.args)
            .collect()
    }

    pub fn predicates(self) -> Vec<&'a str> {
        split_list(self.raw("Predicates"))
    }

    pub fn constraints(self) -> &'a str {
        self.raw("Constraints").trim_matches('"')
    }

    /// Target-independent instructions are in every scope already.
    pub fn is_generic(self) -> bool {
        self.0.ends_with("\tgeneric")
    }

    /// Whether it only computes registers from registers. For any other instruction, TableGen
    /// infers properties from patterns that a stand-in lacks.
    pub fn is_pure(self) -> bool {
        self.raw("Uses") == "[]"
            && self.raw("Defs") == "[]"
            && ["mayLoad", "mayStore", "hasSideEffects"].iter().all(|flag| self.raw(flag) != "1")
            && self.raw("OutOperandList") != "(outs)"
            && !self.raw("InOperandList").contains("mem")
    }

    /// A record that stands in for it in the result of a pattern.
    pub fn stand_in(self) -> String {
        let mut record =
            format!("def {} : PseudoI<{}, {}, []> {{", self.name(), self.raw(FIELDS[0]), self.raw(FIELDS[1]));
        for field in &FIELDS[3..] {
            let value = self.raw(field);
            _ = write!(record, " let {field} = {};", if value == "?" && self.is_pure() { "0" } else { value });
        }
        record + " }\n"
    }
}

fn write_index(toolchain: &Toolchain, into: &Path) -> Result<()> {
    let x86 = toolchain.source.x86();
    let mut tablegen = toolchain.llvm.command(llvm::TABLEGEN)?;
    tablegen.args(["-print-detailed-records", "X86.td", "-I"]).arg(toolchain.llvm.include()).current_dir(&x86);
    let records = Records::parse(lossy(run_tool(&mut tablegen)?));

    let (mut instructions, mut names, mut patterns) = (Vec::new(), Vec::new(), Vec::new());
    for record in records.all() {
        if record.is("Instruction") {
            let kind = if record.string("Namespace") == "X86" { "x86" } else { "generic" };
            instructions.push(format!(
                "{}\t{}\t{kind}",
                record.name(),
                FIELDS.map(|field| record.raw(field)).join("\t")
            ));
        } else if record.is("InstRW") {
            let dags = record.dags("Instrs");
            let regexes = dags.iter().flat_map(Dag::walk).filter(|dag| dag.head == "instregex");
            patterns.extend(regexes.flat_map(|regex| &regex.args).map(|text| text.head.trim_matches('"').to_owned()));
        } else if !record.is_anonymous() {
            names.push(record.name().to_owned());
        }
    }
    names.extend(records.classes().map(|class| class.name().to_owned()));
    // Multiclasses leave no record.
    for (_, text) in Tree::read(&x86, "", |name| name.ends_with(".td"))?.iter() {
        let declared = text.lines().filter_map(|line| line.trim_start().strip_prefix("multiclass "));
        names.extend(declared.filter_map(|rest| rest.split(['<', ' ', '{']).next()).map(str::to_owned));
    }

    for (name, mut lines) in [("instructions", instructions), ("names", names), ("scheduling", patterns)] {
        lines.sort();
        lines.dedup();
        cache::write(&into.join(name), lines.join("\n"))?;
    }
    Ok(())
}
