//! The docs say what wisel does.

use std::fmt::Write;
use std::path::Path;

use crate::support::{Run, Sandbox, WISEL, repository, wisel};

/// Runs the page's `sh` blocks as one script. Each line of its `text` blocks has to be printed.
#[test]
fn the_tutorial_works() {
    let page = std::fs::read_to_string(repository("docs/tutorial.md")).unwrap();
    let blocks = |language: &'static str| {
        page.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language))
    };
    let path = format!("{}:{}", Path::new(WISEL).parent().unwrap().display(), std::env::var("PATH").unwrap());
    let sandbox = Sandbox::new();
    let run =
        Run::of(sandbox.program("sh").env("PATH", path).args(["-ec", &blocks("sh\n").collect::<String>()])).exits(0);
    let shown: Vec<_> = blocks("text\n").flat_map(str::lines).collect();
    assert!(shown.len() > 3);
    run.says(&shown);
}

/// `INSTA_UPDATE=always` writes it again.
#[test]
fn the_isa_reference_is_generated_from_td() {
    let isa = &wisel("check --json").exits(0).json()["isa"];
    let text = |value: &serde_json::Value| value.as_str().unwrap_or_default().to_owned();
    let needs =
        |row: &serde_json::Value| row["predicates"].as_array().unwrap().iter().map(text).collect::<Vec<_>>().join(", ");

    let mut page = String::from(
        "# The wide ISA\n\nGenerated from `td/`: `INSTA_UPDATE=always cargo test isa_reference` writes it again.\n\
         An operation that is not here is split into four ZMM operations.\n\n## Types\n\n| type | needs |\n|---|---|\n",
    );
    for ty in isa["types"].as_array().unwrap() {
        _ = writeln!(page, "| `{}` | {} |", text(&ty["name"]), needs(ty));
    }
    let mut file = String::new();
    for instruction in isa["instructions"].as_array().unwrap() {
        if std::mem::replace(&mut file, text(&instruction["location"]["file"])) != file {
            _ = write!(
                page,
                "\n## {file}\n\n| instruction | assembly | matches | each quarter | needs |\n|---|---|---|---|---|\n"
            );
        }
        let pattern = text(&instruction["pattern"]).replace("VR2048:", "");
        let pattern = pattern.strip_prefix("(set $dst, ").and_then(|rest| rest.strip_suffix(')')).unwrap_or(&pattern);
        let pattern = if pattern.is_empty() { String::new() } else { format!("`{pattern}`") };
        let [name, assembly, quarter] = ["name", "assembly", "expansion"].map(|key| text(&instruction[key]));
        _ = writeln!(page, "| `{name}` | `{assembly}` | {pattern} | `{quarter}` | {} |", needs(instruction));
    }

    let path = repository("docs/isa.md");
    if std::env::var("INSTA_UPDATE").as_deref() == Ok("always") {
        std::fs::write(&path, &page).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == page, "docs/isa.md is out of date");
}
