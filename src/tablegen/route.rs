//! Chooses the quickest way to build a folder that gives the same llc as the ordinary build.

use serde::{Deserialize, Serialize};

use super::dag::Dag;
use super::folder::{REGISTERS, TdFolder, is_name_char};
use super::isa::{Isa, Pattern};
use super::records::{Location, Record, Records};
use super::stock::Stock;

/// A slower route carries the reason for it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", tag = "name", content = "reason")]
pub enum Route {
    /// llc loads a matcher table of the wide patterns alone.
    Fast,
    /// llc loads one matcher table of all patterns.
    OneTable(String),
    /// The ordinary form: everything is compiled into llc.
    FullBuild(String),
}

/// The classes of records that a module holds, and the register file therefore may not.
const MODULE_CLASSES: [&str; 4] = ["Instruction", "Pattern", "WideConditional", "WideExpansion"];
/// The classes of records that matter only through those.
const PASSIVE_CLASSES: [&str; 10] = [
    "SDPatternOperator",
    "ComplexPattern",
    "SDNodeXForm",
    "SDTypeProfile",
    "SDTypeConstraint",
    "Operand",
    "RegisterOperand",
    "AsmOperandClass",
    "Predicate",
    "Requires",
];

/// `outside` is a name that the folder needs and the prelude lacks.
pub fn choose(isa: &Isa, records: &Records, folder: &TdFolder, stock: &Stock, outside: Option<&str>) -> Route {
    let at = |location: &Location| format!("{}:{}", folder.show(&location.file), location.line);
    if let Some(reason) = needs_full_build(isa, records, folder, stock, at) {
        return Route::FullBuild(reason);
    }
    let reason = outside.map(|name| format!("`{name}` is defined among X86's own instructions")).or_else(|| {
        isa.patterns.iter().find_map(|pattern| {
            needs_stock_patterns(pattern, records, stock)
                .map(|why| format!("the pattern at {} {why}", at(&pattern.location)))
        })
    });
    reason.map_or(Route::Fast, Route::OneTable)
}

fn needs_full_build(
    isa: &Isa,
    records: &Records,
    folder: &TdFolder,
    stock: &Stock,
    at: impl Fn(&Location) -> String,
) -> Option<String> {
    if records.get("VR2048").is_none_or(|class| class.location().file != REGISTERS) {
        return Some(format!("VR2048 is not defined in {REGISTERS}"));
    }
    let is_any = |record: Record, classes: &[&str]| classes.iter().any(|class| record.is(class));
    for (record, location) in records.all().map(|record| (record, record.location())).filter(|(_, at)| folder.holds(at))
    {
        if location.file == REGISTERS {
            if is_any(record, &MODULE_CLASSES) {
                return Some(format!("{} is not about registers, but stands in {REGISTERS}", at(&location)));
            }
        } else if !is_any(record, &MODULE_CLASSES) && !is_any(record, &PASSIVE_CLASSES) {
            let is_stock = |class: &&str| records.class(class).is_some_and(|class| !folder.holds(&class.location()));
            if let Some(class) = record.superclasses().filter(is_stock).last() {
                return Some(format!("all of X86 depends on the {class} at {}", at(&location)));
            }
        }
    }
    let name = claimed_by_a_scheduling_model(isa, stock)?;
    Some(format!("one of X86's scheduling models matches the name {name}, and changes how it is scheduled"))
}

/// A model picks instructions by regular expressions on their names, which a wide one may match.
fn claimed_by_a_scheduling_model<'a>(isa: &'a Isa, stock: &Stock) -> Option<&'a str> {
    stock.scheduling_patterns.lines().find_map(|pattern| {
        let could_match = quick_test(pattern);
        let mut names =
            isa.instructions.iter().map(|instruction| instruction.name.as_str()).filter(could_match).peekable();
        names.peek()?;
        let regex = regex_lite::Regex::new(&format!("^({pattern})")).ok()?;
        names.find(|name| regex.is_match(name))
    })
}

/// Rules out most names without compiling `pattern`, of which there are thousands.
fn quick_test(pattern: &str) -> impl Fn(&&str) -> bool {
    // The letters outside groups, which any match has to hold unless they are optional.
    let mut required = Vec::new();
    let (mut depth, mut start) = (0, 0);
    for (index, c) in pattern.char_indices().chain([(pattern.len(), '$')]).filter(|(_, c)| !is_name_char(*c)) {
        if depth == 0 && c == '|' {
            required.clear();
            break;
        }
        let end = if "?*{".contains(c) { index.saturating_sub(1) } else { index };
        required.extend(pattern.get(start..end).filter(|run| depth == 0 && !run.is_empty()));
        depth += i32::from("([{".contains(c)) - i32::from(")]}".contains(c));
        start = index + 1 + usize::from(c == '\\');
    }
    move |name| required.iter().all(|run| name.contains(run))
}

fn needs_stock_patterns(pattern: &Pattern, records: &Records, stock: &Stock) -> Option<String> {
    if !pattern.alternatives.iter().all(|root| root.is_wide()) {
        return Some("may compete with X86's own patterns".into());
    }
    let mut nodes = pattern.alternatives.iter().flat_map(|root| root.walk());
    if let Some(intrinsic) = nodes.find(|node| records.get(&node.head).is_some_and(|record| record.is("Intrinsic"))) {
        return Some(format!("matches the intrinsic {}", intrinsic.head));
    }
    let mut selected = pattern.result.walk().filter_map(|dag: &Dag| stock.instruction(&dag.head));
    let impure = selected.find(|instruction| !instruction.is_generic() && !instruction.is_pure())?;
    Some(format!("selects {}, whose effects TableGen infers from X86's own patterns", impure.name()))
}

/// A name that the folder defines and X86 does too, in a part that the prelude leaves out.
pub fn redefinition(records: &Records, folder: &TdFolder, stock: &Stock) -> Option<String> {
    let mut own = records.all().chain(records.classes()).filter(|record| stock.defines(record.name()));
    own.find(|record| folder.holds(&record.location())).map(|record| record.name().to_owned())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_quick_test_rules_out_no_match() {
        for (pattern, name) in [("(V?)ADD(PD|PS)Z?rr$", "ADDPSrr"), ("AB|CD", "CD"), ("^VP[AB]{2}X*Y", "VPABY")] {
            assert!(super::quick_test(pattern)(&name), "{pattern}");
        }
        assert!(!super::quick_test("(V?)ADD(PD|PS)Z?rr$")(&"VADD_256B"));
    }
}
