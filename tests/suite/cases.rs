//! `wisel test`, on the project's own cases and on a user's.

use crate::editing::function;
use crate::support::{Sandbox, repository};

fn blessed(case: &str) -> Sandbox {
    let sandbox = Sandbox::with_td();
    sandbox.write("cases/case.ll", case).run("test --bless").exits(0);
    sandbox
}

#[test]
fn the_projects_cases() {
    let mut test = Sandbox::new().command("test");
    crate::support::Run::of(test.arg(repository("tests/cases")).current_dir(repository("")))
        .exits(0)
        .never_says("not checked")
        .never_says("orphan");
}

#[test]
fn a_snapshot_is_missing_then_blessed_then_differs() {
    let sandbox = Sandbox::with_td();
    sandbox.write("cases/add.ll", function("%r = add <64 x i32> %a, %b"));
    sandbox.run("test").exits(1).says(&["missing"]);
    sandbox.run("test --bless").exits(0);
    let accepted = sandbox.read("cases/add.ll.snap");
    assert!(
        insta::Snapshot::from_file(&sandbox.path("cases/add.ll.snap")).is_ok()
            && !sandbox.path("cases/add.ll.snap.new").exists()
    );

    sandbox.append("td/X86Wide.td", "def : WideAction<add, v64i32, Split>;");
    sandbox
        .run("test")
        .exits(1)
        .says(&["first changed in types-legalized", "it selects 4 VPADDDZrr; it used to select"]);
    assert!(sandbox.read("cases/add.ll.snap") == accepted && sandbox.read("cases/add.ll.snap.new") != accepted);
}

#[test]
fn wrong_code_is_not_blessed_and_stops_no_other_case() {
    let sandbox = Sandbox::with_td();
    sandbox.replace("td/X86WideInteger.td", "\"VPADDDZrr\"", "\"VPORDZrr\"");
    sandbox
        .write("cases/add.ll", function("%r = add <64 x i32> %a, %b"))
        .write("cases/sub.ll", function("%r = sub <64 x i32> %a, %b"));
    sandbox
        .write("cases/broken.ll", "; wisel: cpus=knl\ndefine void @f() {\nret void\n}")
        .write("cases/gone.ll.snap", "");
    sandbox.run("test --bless").exits(1).says(&[
        "wrong   cases/add.ll",
        "did you mean `cpu`?",
        "orphan",
        "1 passed, 2 failed",
    ]);
    assert!(!sandbox.path("cases/add.ll.snap").exists() && sandbox.path("cases/sub.ll.snap").exists());
    sandbox.run("test td").exits(2).says(&["has no cases"]);
}

#[test]
fn only_a_real_change_shows() {
    let case =
        std::fs::read_to_string(repository("tests/cases/call.ll")).unwrap().replace("phases=selected", "execute=no");
    let sandbox = blessed(&case);
    let snapshot = sandbox.read("cases/case.ll.snap");
    assert!(!snapshot.contains("0x") && !snapshot.contains('/') && !snapshot.contains(" t1"), "{snapshot}");

    sandbox.append("td/X86Wide.td", "def AAA_256B : WideBinOp<\"a\", v64i32, rotl, \"VPROLVDZrr\">;");
    for name in ["cases/case.ll", "cases/case.ll.snap", "td/X86Wide.td"] {
        sandbox.write(name, format!("\u{feff}{}", sandbox.read(name).replace('\n', "\r\n")));
    }
    sandbox.run("test").exits(0);
}

#[test]
fn a_new_node_renames_only_its_neighbours() {
    let chain = |first: &str| {
        let steps = ["mul", "sub", "xor", "add", "shl", "or", "lshr", "and"].iter().enumerate();
        let steps: String = steps.map(|(n, opcode)| format!("%v{} = {opcode} <64 x i32> %v{n}, %b\n", n + 1)).collect();
        format!(
            "; wisel: phases=initial execute=no\n{}",
            function(&format!("{first}\n{steps}%r = freeze <64 x i32> %v8"))
        )
    };
    let sandbox = blessed(&chain("%v0 = udiv <64 x i32> %a, %b"));
    let run = sandbox
        .write("cases/case.ll", chain("%new = srem <64 x i32> %a, %b\n%v0 = udiv <64 x i32> %new, %b"))
        .run("test")
        .exits(1);
    let count = |mark| run.out.lines().filter(|line| line.starts_with(mark)).count();
    assert_eq!((count('-'), count('+')), (2, 3), "{}", run.out);
}

#[test]
fn init_makes_a_folder_that_works_and_overwrites_nothing() {
    let sandbox = Sandbox::new();
    sandbox.run("init .").exits(0);
    sandbox.run("test").exits(0).says(&["1 passed, 0 failed"]);
    sandbox.append("td/X86Wide.td", "// Mine.").run("init .").exits(2).says(&["overwrites nothing"]);
    assert!(sandbox.read("td/X86Wide.td").ends_with("// Mine.\n"));
}
