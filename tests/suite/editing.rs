//! An edit to a `.td` folder shows in the next run.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::sync::mpsc;
use std::time::Duration;

use crate::support::{Sandbox, places};

const ROTATE: &str = "def VROL_256B : WideBinOp<\"vrol_256B\", v64i32, rotl, \"VPROLVDZrr\">;";
const ROTATION: &str = "%r = call <64 x i32> @llvm.fshl.v64i32(<64 x i32> %a, <64 x i32> %a, <64 x i32> %b)";

pub fn function(body: &str) -> String {
    format!("define <64 x i32> @f(<64 x i32> %a, <64 x i32> %b) {{\n{body}\nret <64 x i32> %r\n}}\n")
}

#[test]
fn one_line_adds_an_instruction_without_another_llc() {
    Sandbox::new().on(&function(ROTATION), "run").exits(0).says(&["4 × VPROLVDZrr"]);
    let sandbox = Sandbox::with_line(ROTATE);
    sandbox.on(&function(ROTATION), "run").exits(0).says(&["VROL_256B", "passed"]).never_says("slow path");
    sandbox.run("compile input.ll --emit wide-asm").exits(0).says(&["vrol_256B\t%wmm1, %wmm0, %wmm0"]);
    assert_eq!(sandbox.run("setup --json").json()["llc"], places().llc.to_str().unwrap());
}

#[test]
fn a_fragment_a_pattern_and_added_complexity() {
    let sandbox =
        Sandbox::with_line("def twice_not : PatFrag<(ops node:$a, node:$b), (xor (or node:$a, node:$b), node:$a)>;");
    sandbox.append("td/X86Wide.td", "def VNEW : WideBinOp<\"vnew\", v64i32, twice_not, \"VPANDNDZrr\">;");
    sandbox.append("td/X86Wide.td", "def VPLUS : WideBinOp<\"vplus\", v64i32, null_frag, \"VPADDDZrr\">;");
    sandbox.append(
        "td/X86Wide.td",
        "let AddedComplexity = 1 in def : Pat<(v64i32 (add VR2048:$a, VR2048:$b)), (VPLUS $b, $a)>;",
    );
    let body = "%s = add <64 x i32> %a, %b\n%o = or <64 x i32> %s, %b\n%r = xor <64 x i32> %o, %s";
    sandbox
        .on(&function(body), "run")
        .exits(0)
        .says(&["VPLUS", "passed"])
        .never_says("VADD_256B")
        .never_says("slow path");
}

#[test]
fn a_wide_pattern_may_select_stock_instructions() {
    let quarter = "(v16i32 (EXTRACT_SUBREG VR2048:$v, sub_zmm0))";
    let sandbox = Sandbox::with_line(&format!(
        "def : Pat<(i32 (extractelt (v64i32 VR2048:$v), (iPTR 0))), (VMOVPDI2DIZrr (v4i32 (EXTRACT_SUBREG {quarter}, sub_xmm)))>,"
    ));
    sandbox.append("td/X86Wide.td", "WideImpliesLegal<extractelt, v64i32>;");
    let ir = "define i32 @f(<64 x i32> %a) {\n%r = extractelement <64 x i32> %a, i32 0\nret i32 %r\n}";
    sandbox.on(ir, "run").exits(0).says(&["VMOVPDI2DIZrr", "passed"]).never_says("slow path");
}

#[test]
fn each_action() {
    let absolute = function("%r = call <64 x i32> @llvm.abs.v64i32(<64 x i32> %a, i1 false)");
    let with = |line| Sandbox::with_line(line).on(&absolute, "run");
    with("def : WideAction<abs, v64i32, Split>;").exits(0).says(&["4 × VPABSDZrr"]);
    with("def : WideAction<abs, v64i32, Expand>;").exits(0).says(&["VSMAX_256B", "VSUB_256B"]);
    Sandbox::with_line("def : WidePromote<xor, v64i32, v32i64>;")
        .replace("td/X86WideLegality.td", "[and, or, xor]", "[and, or]")
        .append("td/X86Wide.td", "def VXORQ : WideBinOp<\"vxorq\", v32i64, xor, \"VPXORQZrr\">;")
        .on(&function("%r = xor <64 x i32> %a, %b"), "run")
        .exits(0)
        .says(&["VXORQ"]);
    Sandbox::with_line("def : WideAction<rotl, v64i32, Legal>;")
        .on(&function(ROTATION), "run")
        .exits(1)
        .says(&["Cannot select", "[no-pattern]"]);
}

#[test]
fn registers_alone_split_everything() {
    let sandbox = Sandbox::with_td();
    sandbox.write("td/X86Wide.td", "include \"X86WideRegisters.td\"\ndef : WideType<v64i32>;\n");
    sandbox.run("run").exits(0).says(&["4 × VPADDDZrm"]);
    let no_types = Sandbox::with_td();
    no_types.write("td/X86Wide.td", "include \"X86WideRegisters.td\"\n").run("emit").exits(0).never_says("<64 x i32>");
    sandbox
        .append("td/X86Wide.td", "def : WideAction<st, v64i32, Legal>;")
        .run("isel")
        .exits(1)
        .says(&["Cannot select"]);
}

#[test]
fn a_cpp_file_lowers_and_combines() {
    let sandbox = Sandbox::with_line("def : WideAction<ctpop, v64i32, Custom>;");
    sandbox.copy("examples/custom-lowering", "td");
    sandbox.run("check").exits(0);
    sandbox.run("run td/count.ll").exits(0).says(&["5 × VADD_256B", "VSRLI_256B", "passed"]).never_says("slow path");
    sandbox
        .append("td/X86WideCustom.cpp", "int broken = nothing;")
        .run("isel")
        .exits(1)
        .says(&["td/X86WideCustom.cpp:", "undeclared identifier"]);
}

#[test]
fn watch_follows_saves_renames_and_broken_edits() {
    let sandbox = Sandbox::with_td();
    sandbox.write("input.ll", function(ROTATION));
    let mut watch = sandbox.command("watch input.ll").stdout(Stdio::piped()).spawn().unwrap();
    let (sender, lines) = mpsc::channel();
    let stdout = BufReader::new(watch.stdout.take().unwrap());
    std::thread::spawn(move || stdout.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
    let round = || {
        let lines = std::iter::from_fn(|| lines.recv_timeout(Duration::from_secs(900)).ok());
        lines.take_while(|line| !line.contains("watching for changes")).collect::<Vec<_>>().join("\n")
    };
    let save = |name: &str, text: String| {
        std::fs::rename(sandbox.write("saved~", text).path("saved~"), sandbox.path(name)).unwrap()
    };

    let original = sandbox.read("td/X86Wide.td");
    let mut rounds = vec![round()];
    for (name, text) in [
        ("td/X86Wide.td", original.clone() + "def oops"),
        ("td/X86Wide.td", original + ROTATE),
        ("input.ll", function("%r = add <64 x i32> %a, %b")),
    ] {
        save(name, text);
        rounds.push(round());
    }
    watch.kill().unwrap();
    watch.wait().unwrap();

    let expected = [
        ["VPROLVDZrr", "passed"],
        ["error", "def oops"],
        ["it selects", "VROL_256B"],
        ["VADD_256B; it used to select VROL_256B", "passed"],
    ];
    for (round, texts) in rounds.iter().zip(expected) {
        assert!(texts.iter().all(|text| round.contains(text)), "no {texts:?} in:\n{round}");
    }
}
