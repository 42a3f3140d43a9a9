//! What a `.td` folder defines: types, actions, instructions and patterns.

use serde::Serialize;

use super::dag::Dag;
use super::folder::{REGISTERS, TdFolder};
use super::pattern::Node;
use super::records::{Location, Record, Records};
use super::stock::Stock;
use crate::toolchain::cache::Key;

/// Each list is in the order of the source.
#[derive(Serialize)]
pub struct Isa {
    pub types: Vec<LegalType>,
    pub actions: Vec<Action>,
    pub instructions: Vec<Instruction>,
    #[serde(skip)]
    pub patterns: Vec<Pattern>,
    /// Changes with the registers, but not with their comments or layout.
    #[serde(skip)]
    pub registers: Key,
}

#[derive(Serialize)]
pub struct LegalType {
    pub name: String,
    pub predicates: Vec<String>,
    pub location: Location,
}

#[derive(Serialize)]
pub struct Action {
    /// As TableGen names it: `add`.
    pub operator: String,
    /// As C++ does: `ISD::ADD`.
    pub opcode: String,
    #[serde(rename = "type")]
    pub ty: String,
    /// `Legal`, `Split`, `Expand`, `Promote` or `Custom`.
    pub kind: String,
    /// Whether a line of its own sets it, as against an instruction implying it.
    pub explicit: bool,
    pub predicates: Vec<String>,
    pub location: Location,
}

#[derive(Serialize)]
pub struct Instruction {
    pub name: String,
    /// In Intel syntax.
    pub assembly: String,
    /// Its results, then its inputs.
    #[serde(skip)]
    pub operands: Vec<Dag>,
    pub pattern: Option<String>,
    pub predicates: Vec<String>,
    /// The instruction that does a quarter of its work.
    pub expansion: Option<String>,
    pub location: Location,
}

pub struct Pattern {
    /// The instruction that it selects.
    pub instruction: String,
    pub location: Location,
    pub alternatives: Vec<Node>,
    /// What it selects, with the operands that it passes.
    pub result: Dag,
    pub predicates: Vec<String>,
    pub added_complexity: i64,
}

impl Isa {
    pub fn read(records: &Records, folder: &TdFolder, stock: &Stock) -> Self {
        let paths = folder.include_paths();
        let mut own: Vec<_> =
            records.all().map(|record| (record, record.location())).filter(|(_, at)| folder.holds(at)).collect();
        own.sort_by_cached_key(|(_, at)| [paths.get(&at.file).map_or(&[][..], Vec::as_slice), &[at.line]].concat());

        let mut isa = Self {
            types: Vec::new(),
            actions: Vec::new(),
            instructions: Vec::new(),
            patterns: Vec::new(),
            registers: Key::new(),
        };
        for (record, location) in own {
            let predicates: Vec<_> = record.list("Predicates").into_iter().map(str::to_owned).collect();
            if location.file == REGISTERS {
                isa.registers = record.contents().fold(isa.registers, Key::with);
            }
            if record.is("WideType") {
                let name = record.raw("LegalType").to_owned();
                isa.types.push(LegalType { name, predicates: predicates.clone(), location: location.clone() });
            }
            if record.is("WideActionRow") && record.int("IsAction") == Some(1) {
                isa.actions.push(Action {
                    operator: record.raw("ActionOperator").to_owned(),
                    opcode: record.string("ActionNode").to_owned(),
                    ty: record.raw("ActionType").to_owned(),
                    kind: record.raw("ActionKind").to_owned(),
                    explicit: record.int("IsExplicit") == Some(1),
                    predicates: predicates.clone(),
                    location: location.clone(),
                });
            }
            if let Some((source, result)) = source_and_result(record) {
                let instruction = result
                    .walk()
                    .map(|dag| &dag.head)
                    .find(|head| is_instruction(head, records, stock))
                    .unwrap_or(&result.head)
                    .clone();
                isa.patterns.push(Pattern {
                    instruction,
                    location: location.clone(),
                    alternatives: Node::expand(&source, records),
                    result,
                    predicates: predicates.clone(),
                    added_complexity: record.int("AddedComplexity").unwrap_or(0),
                });
            }
            if record.is("Instruction") {
                isa.instructions.push(Instruction {
                    name: record.name().to_owned(),
                    assembly: intel_syntax(record.string("AsmString")),
                    operands: [operands(record, "OutOperandList"), operands(record, "InOperandList")].concat(),
                    pattern: Some(record.raw("Pattern").trim_matches(['[', ']']).to_owned())
                        .filter(|text| text.starts_with('(')),
                    predicates,
                    expansion: record.is("WideExpansion").then(|| record.string("Expansion").to_owned()),
                    location,
                });
            }
        }
        isa
    }

    pub fn legal_type(&self, name: &str) -> Option<&LegalType> {
        self.types.iter().find(|ty| ty.name == name)
    }

    /// The actions that decide an operation on some CPU. One that is stated outright, for every
    /// CPU, overrides those that instructions imply.
    pub fn actions_for(&self, opcode: &str, ty: &str) -> Vec<&Action> {
        let mut actions: Vec<_> =
            self.actions.iter().filter(|action| action.opcode == opcode && action.ty == ty).collect();
        if actions.iter().any(|action| action.explicit && action.predicates.is_empty()) {
            actions.retain(|action| action.explicit);
        }
        actions
    }
}

pub fn operands(instruction: Record, list: &str) -> Vec<Dag> {
    instruction.dags(list).pop().unwrap_or_default().args
}

pub fn is_instruction(name: &str, records: &Records, stock: &Stock) -> bool {
    records.get(name).is_some_and(|record| record.is("Instruction")) || stock.instruction(name).is_some()
}

fn source_and_result(record: Record) -> Option<(Dag, Dag)> {
    if record.is("Pattern") {
        return record.dags("PatternToMatch").pop().zip(record.dags("ResultInstrs").pop());
    }
    let source = record.dags("Pattern").into_iter().next().filter(|_| record.is("Instruction"))?;
    Some((source, Dag { head: record.name().to_owned(), name: None, args: operands(record, "InOperandList") }))
}

/// `op\t{$b, $a|$a, $b}` to `op $a, $b`.
fn intel_syntax(both: &str) -> String {
    let intel = both.split('{').map(|part| part.split_once('|').map_or(part, |(_, intel)| intel));
    intel.collect::<String>().replace('}', "").replace('\t', " ")
}
