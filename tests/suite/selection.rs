//! What legalization and selection do to the vector sum, and what a trace keeps when llc fails.

use crate::support::{Sandbox, wisel};

#[test]
fn snapshots_of_the_sum() {
    for length in [63, 64, 65, 128, 10_000] {
        let ir = wisel(&format!("emit -n {length}")).exits(0).out;
        for (name, wide) in [("wide", true), ("stock", false)] {
            insta::assert_snapshot!(
                format!("sum_{length}_{name}"),
                wisel::Select::ir(&ir).wide(wide).snapshot().unwrap()
            );
        }
    }
}

#[test]
fn the_length_decides_the_adds() {
    for (length, wide, scalar) in [(65, 1, 1), (64, 1, 0), (128, 2, 0), (129, 2, 1)] {
        let assembly = wisel(&format!("compile --emit wide-asm -n {length}")).exits(0).out;
        assert_eq!(
            (assembly.matches("vadd_256B").count(), assembly.matches("addl").count()),
            (wide, scalar),
            "{assembly}"
        );
    }
    wisel("compile --emit wide-asm -n 63").exits(0).never_says("wmm");
    wisel("compile --emit wide-asm -n 100000").exits(0).says(&["vadd_256B", "Inner Loop"]);
}

#[test]
fn run_gives_the_whole_account_on_one_screen() {
    let run = wisel("run").exits(0).says(&[
        "types-legalized",
        "VMOV_256B_RM",
        "VADD_256B",
        "VMOV_256B_MR",
        "ADD32",
        "passed",
        "plain Rust",
    ]);
    assert!(run.out.lines().count() <= 24 && !run.out.contains('\x1b'), "{}", run.out);
    wisel("run --no-wide").exits(0).says(&["split v64i32", "split v32i32", "4 × VPADDDZrm"]).never_says("256B");
}

#[test]
fn each_form_of_output() {
    wisel("compile --emit wide-asm").exits(0).says(&["vmov_256B\t%wmm0, a(%rip)"]).never_says("zmm");
    wisel("compile --emit mir").exits(0).says(&[":vr2048 = VMOV_256B_RM"]);
    assert_eq!(wisel("compile").exits(0).never_says("wmm").out.matches("vpaddd").count(), 4);
    assert!(wisel("compile --emit obj").exits(0).out.starts_with("\x7fELF"));
    wisel("isel --raw").exits(0).says(&["Initial selection DAG", "ISEL: Starting selection"]);
    wisel("isel --phase types-legalized --no-wide").exits(0).says(&[": v16i32 = add t"]).never_says("v64i32 =");
}

#[test]
fn the_trace_has_the_type_legalizers_steps_and_each_selection() {
    let block = |flags| wisel(&format!("isel --json {flags}")).exits(0).json()["functions"][0]["blocks"][0].clone();
    let stock = block("--no-wide");
    let adds = stock["type_steps"].as_array().unwrap().iter().filter(|step| step["node"]["opcode"] == "add");
    let steps: Vec<_> = adds.map(|step| format!("{} {}", step["action"], step["type"]).replace('"', "")).collect();
    assert_eq!(steps, ["split v64i32", "split v32i32", "split v32i32"]);

    let wide = block("");
    let mut selections = wide["selections"].as_array().unwrap().iter();
    let add = selections
        .find(|selection| selection["node"]["opcode"] == "add" && selection["node"]["types"][0] == "v64i32")
        .unwrap();
    assert_eq!(add["instructions"][0]["opcode"], "VADD_256B_RM");
}

#[test]
fn cannot_select_keeps_the_earlier_phases() {
    let sandbox = Sandbox::with_td();
    sandbox.copy("examples/2017", "td");
    sandbox.run("isel").exits(1).says(&[
        ": legalized",
        "instruction selection failed in function vector_sum",
        "Cannot select",
        "store",
    ]);
    let trace = sandbox.run("isel --json").exits(1).json();
    assert_eq!((&trace["failure"]["kind"], &trace["failure"]["phase"]), (&"cannot-select".into(), &"selected".into()));
    sandbox.run("compile").exits(1).says(&["instruction selection failed"]);
    sandbox.run("run --no-wide").exits(0);
}

#[test]
fn a_crash_names_its_phase() {
    let ir = "define void @zero(ptr %p) {\n store <65536 x i32> zeroinitializer, ptr %p\n ret void\n}";
    Sandbox::new().on(ir, "isel").exits(1).says(&["DAG building crashed in function zero", "assertion failed"]);
}

#[test]
fn a_loop_in_the_combiner_times_out() {
    let sandbox = Sandbox::with_td();
    sandbox.copy("examples/custom-lowering/X86WideCustom.cpp", "td/Loop.cpp");
    let swap_for_ever = "if (N->getOpcode() == ISD::ADD && N->getValueType(0) == MVT::v64i32 && DCI.isAfterLegalizeDAG())
        return DCI.DAG.getNode(ISD::XOR, SDLoc(N), MVT::v64i32, N->getOperand(0), N->getOperand(1));
        if (N->getOpcode() == ISD::XOR) return DCI.DAG.getNode(ISD::ADD, SDLoc(N), MVT::v64i32, N->getOperand(0), N->getOperand(1));
        if (N->getOpcode() != ISD::MUL";
    sandbox.replace("td/Loop.cpp", "if (N->getOpcode() != ISD::MUL", swap_for_ever);
    let ir = wisel("emit").out;
    sandbox
        .on(&ir, "isel --timeout 3")
        .exits(1)
        .says(&[": legalized\n", "DAG combining timed out"])
        .never_says(": selected");
}

#[test]
fn llc_passes_through() {
    let sandbox = Sandbox::new();
    sandbox.write("sum.ll", wisel("emit").out);
    sandbox.run("llc sum.ll -mcpu=knl -x86-wide-asm -O2 -o -").exits(0).never_says("wmm");
    sandbox
        .run("llc sum.ll -mattr=+vr2048 -x86-wide-asm --x86-asm-syntax=intel -o -")
        .exits(0)
        .says(&["vadd_256B\twmm0, wmm0, [rip"]);
    sandbox.run("llc --version").exits(0).says(&["LLVM version 19"]);
    sandbox.run("llc missing.ll").exits(1).says(&["llc: error"]);
}
