//! Turns TableGen's complaints into diagnostics at the user's own lines, in plain words.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::folder::{MAIN, TdFolder, is_name_char};
use super::records::{Location, Records};
use super::run::{Rejection, Stage};
use super::stock::Stock;
use crate::diagnostic::{Diagnostic, Span};
use crate::process::End;
use crate::text;

/// Nodes that a DAG dump and a pattern name differently, beyond what their opcodes show.
const DUMP_NAMES: [(&str, &str); 3] = [("Constant", "imm"), ("TargetConstant", "timm"), ("ConstantFP", "fpimm")];

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is a valid constant")
}

static PLACED: LazyLock<Regex> = LazyLock::new(|| regex(r"^(?:(.+):(\d+):(\d+): )?(error|note): (.*)"));
static INCLUDED: LazyLock<Regex> = LazyLock::new(|| regex(r"^Included from (.+):(\d+):$"));
static UNDEFINED: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?:Variable not defined: |Couldn't find (?:multi)?class |Undefined reference to record: |Expected a class name, got )'(\w+)'",
    )
});

/// One `error:`, with every place that TableGen gave for it, the innermost first.
struct Complaint {
    message: String,
    places: Vec<(Location, usize)>,
    /// Other places that it remarks on.
    notes: Vec<(Location, String)>,
}

pub fn undefined_name(rejection: &Rejection) -> Option<&str> {
    Some(UNDEFINED.captures(&rejection.stderr)?.get(1)?.as_str())
}

pub fn explain(
    rejection: &Rejection,
    folder: &TdFolder,
    records: Option<&Records>,
    stock: &Stock,
    stage: &Stage,
) -> Vec<Diagnostic> {
    let mut complaints = parse(&rejection.stderr);
    if records.is_none() {
        // The parser gives up at its first error; the rest are echoes.
        complaints.truncate(1);
    }
    if complaints.is_empty() {
        return vec![crash(rejection, folder, records)];
    }
    let mut diagnostics: Vec<Diagnostic> = Vec::new();
    for complaint in complaints {
        let diagnostic = match UNDEFINED.captures(&complaint.message) {
            Some(found) => undefined(&found[1], folder, stock, stage),
            None => reword(&complaint.message),
        };
        let spans = locate(&complaint, folder, records);
        if diagnostics.iter().any(|earlier| earlier.labels.first().map(|label| &label.span) == spans.first()) {
            continue;
        }
        let notes = complaint.notes.iter().map(|(at, text)| (folder.span(at, ""), text.as_str()));
        let labels = spans.into_iter().map(Some).zip(["", "in this template"]).chain(notes);
        diagnostics.push(labels.fold(diagnostic, |diagnostic, (span, text)| diagnostic.label(span, text)));
    }
    diagnostics
}

fn parse(stderr: &str) -> Vec<Complaint> {
    let location = |file: &str, line: &str| {
        let file = file.strip_prefix("td/").unwrap_or(file);
        Location { file: file.into(), line: line.parse().unwrap_or(1) }
    };
    let mut complaints: Vec<Complaint> = Vec::new();
    let mut includer = None;
    for line in stderr.lines() {
        if let Some(found) = INCLUDED.captures(line) {
            includer = Some(location(&found[1], &found[2]));
        } else if let Some(found) = PLACED.captures(line) {
            if &found[4] == "error" {
                complaints.push(Complaint { message: found[5].to_owned(), places: Vec::new(), notes: Vec::new() });
            }
            let (Some(complaint), Some(file)) = (complaints.last_mut(), found.get(1)) else { continue };
            if &found[4] == "note" && !found[5].starts_with("instantiated from") {
                complaint.notes.push((location(file.as_str(), &found[2]), found[5].to_owned()));
                continue;
            }
            complaint.places.push((location(file.as_str(), &found[2]), found[3].parse().unwrap_or(1)));
            // A stock file that the user includes is the user's doing.
            complaint.places.extend(includer.take().filter(|_| !file.as_str().starts_with("td/")).map(|at| (at, 0)));
        }
    }
    complaints
}

/// The line that the user has to change, and then the template of theirs that it came through.
fn locate(complaint: &Complaint, folder: &TdFolder, records: Option<&Records>) -> Vec<Span> {
    let mut spans: Vec<_> = complaint.places.iter().filter_map(|(at, column)| word_at(folder, at, *column)).collect();
    spans.dedup();
    if !spans.is_empty() {
        spans.reverse();
        spans.drain(1..spans.len().max(2) - 1);
        return spans;
    }
    // TableGen blames a stock file, or nothing. The message still names the culprit.
    let words = || complaint.message.split(|c| !is_name_char(c));
    let by_record = || words().find_map(|word| folder.span(&records?.get(word)?.location(), word));
    let by_quote = || complaint.message.split(['\'', '`']).skip(1).step_by(2).find_map(|quoted| folder.search(quoted));
    let by_stock_line = || {
        let blamed = |at: &Location| {
            complaint.places.iter().any(|(place, _)| place.line == at.line && place.file.ends_with(&at.file))
        };
        records?.all().filter(|record| blamed(&record.location())).find_map(|record| folder.search(record.name()))
    };
    let by_text = || words().filter(|word| word.contains(['_', '2'])).find_map(|word| folder.search(word));
    // A statement that is cut short runs on into the file that includes the folder.
    let at_the_end = || {
        let ran_on = complaint
            .places
            .iter()
            .any(|(place, _)| place.file.ends_with("/Prelude.td") || place.file.ends_with("/X86.td"));
        let last = Location { file: MAIN.into(), line: folder.files.get(MAIN)?.trim_end().lines().count() };
        folder.span(&last, "").filter(|_| ran_on && records.is_none())
    };
    at_the_end().or_else(by_record).or_else(by_quote).or_else(by_stock_line).or_else(by_text).into_iter().collect()
}

/// The word at `column`, or the whole line if that is only `def`.
fn word_at(folder: &TdFolder, at: &Location, column: usize) -> Option<Span> {
    let last = Location { line: folder.files.get(&at.file)?.lines().count().min(at.line), file: at.file.clone() };
    let line = folder.span(&last, "")?;
    let rest = column.checked_sub(1).and_then(|start| line.excerpt.get(start..)).unwrap_or_default();
    let length = rest.find(|c| !is_name_char(c)).unwrap_or(rest.len()).max(1);
    Some(if rest.is_empty() || rest.starts_with("def") || rest.starts_with(':') {
        line
    } else {
        Span { column, length, ..line }
    })
}

fn undefined(name: &str, folder: &TdFolder, stock: &Stock, stage: &Stage) -> Diagnostic {
    let diagnostic = Diagnostic::error("unknown-name", format!("nothing is named `{name}`"));
    let prelude = Records::parse(stage.prelude_records().unwrap_or_default());

    let opcode = format!("ISD::{}", name.to_uppercase());
    let by_opcode = prelude.of_class("SDNode").filter(|node| node.string("Opcode").trim_start_matches("X86") == opcode);
    let renamed = DUMP_NAMES.iter().filter(|(dump, _)| *dump == name).map(|(_, pattern)| *pattern);
    let mut in_patterns: Vec<_> = renamed.chain(by_opcode.map(|node| node.name())).collect();
    in_patterns.sort_by_key(|name| name.len());
    if !in_patterns.is_empty() {
        let names = in_patterns.join("` or `");
        return diagnostic.help(format!("`{name}` is what DAG dumps call this node; in a pattern it is `{names}`"));
    }

    let own = folder.files.iter().flat_map(|(_, text)| text.lines()).filter_map(|line| {
        let mut words = line.split(|c| !is_name_char(c)).filter(|word| !word.is_empty());
        matches!(words.next()?, "def" | "defm" | "class" | "multiclass").then(|| words.next())?
    });
    let own: Vec<_> = own.collect();
    if own.contains(&name) {
        return diagnostic.help(format!("TableGen reads from the top: move this below the definition of `{name}`, and check that {MAIN} includes its file"));
    }
    let known = prelude.all().chain(prelude.classes()).map(|record| record.name());
    let known = known.chain(own).chain(stock.instructions().map(|instruction| instruction.name()));
    // GlobalISel's opcodes are like the nodes by name, and of no use in a pattern.
    let known = known.filter(|name| !name.starts_with("G_"));
    diagnostic.help(text::suggest(name, known).unwrap_or_else(|| "define it above this line".into()))
}

fn reword(message: &str) -> Diagnostic {
    let original = format!("TableGen says: {message}");
    if message.contains("Could not infer all types") || message.contains("Cannot infer") {
        Diagnostic::error("ambiguous-type", "the pattern does not say which type one of its values has")
            .help("VR2048 holds several types, so name one where no other operand implies it: `(v64i32 VR2048:$src)`")
            .help(original)
    } else if message.contains("Type set is empty") || message.contains("ype inference contradiction") {
        Diagnostic::error("contradictory-types", "no type satisfies every part of the pattern")
            .help("check that the operator takes this type (`add` is for integers, `fadd` for floats), that operands which must agree do, and that each register class can hold its value")
            .help(original)
    } else if message.contains("Could not find include file") {
        Diagnostic::error("tablegen", message).help("name the file by its path from the .td folder")
    } else {
        Diagnostic::error("tablegen", message)
    }
}

/// TableGen is built without assertions, so what one would have reported is a crash.
fn crash(rejection: &Rejection, folder: &TdFolder, records: Option<&Records>) -> Diagnostic {
    let how = match rejection.end {
        End::TimedOut => "did not finish",
        End::Signal(_) => "crashed",
        End::Exited(_) | End::TooMuchOutput => "failed",
    };
    let said: Vec<_> = rejection.stderr.lines().take_while(|line| !line.starts_with("PLEASE submit")).take(8).collect();
    let mut words = said.iter().flat_map(|line| line.split(|c| !is_name_char(c)));
    let culprit = words.find_map(|word| folder.span(&records?.get(word)?.location(), word));
    let mut diagnostic = Diagnostic::error("tablegen-crash", format!("TableGen {how} on {}", folder.title()))
        .label(culprit, "while on this record");
    if !said.is_empty() {
        diagnostic = diagnostic.help(format!("its last words: {}", said.join("\n")));
    }
    diagnostic.help("a fragment or class that uses itself, or an operator with the wrong number of operands, can do this; take back the last edit piece by piece")
}
