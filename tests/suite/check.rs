//! `wisel check`: each complaint is at the user's own line.

use crate::support::{Run, Sandbox, wisel};

/// `line` is added to `X86Wide.td`. It has to be blamed, under `code`, in words that hold `texts`.
#[track_caller]
fn check(line: &str, code: &str, texts: &[&str]) {
    let sandbox = Sandbox::with_line(line);
    let place = format!("td/X86Wide.td:{}:", sandbox.read("td/X86Wide.td").lines().count());
    let run = sandbox.run("check").exits(1).says(texts);
    let diagnostic =
        run.out.split("\n\n").find(|diagnostic| diagnostic.contains(&format!("[{code}]"))).unwrap_or_default();
    assert!(diagnostic.contains(&place), "no [{code}] at {place} in:\n{}", run.out);
}

fn binary(arguments: &str) -> String {
    format!("def VNEW : WideBinOp<\"vnew\", {arguments}>;")
}

#[test]
fn the_shipped_files_are_clean() {
    wisel("check").exits(0).says(&["ok:"]);
}

#[test]
fn the_2017_definitions_show_all_three_faults_at_once() {
    let sandbox = Sandbox::with_td();
    sandbox.copy("examples/2017", "td");
    let faults = |run: Run| {
        run.exits(1).says(&[
            "`store` on v64i32 is legal, but",
            "`load` on v64i32 is legal, but",
            "`add` on v64i32 is legal, but",
            "from 2048 bits to 32",
        ])
    };
    insta::assert_snapshot!(faults(sandbox.run("check")).out);
    // Without the cast, TableGen itself rejects the store.
    faults(sandbox.replace("td/X86Wide.td", "(v64i32 VR2048:$src)", "VR2048:$src").run("check"))
        .says(&["ambiguous-type"]);
}

#[test]
fn tablegens_errors() {
    check(
        "def : Pat<(add VR2048:$a, VR2048:$b), (VADD_256B $a, $b)>;",
        "ambiguous-type",
        &["Could not infer all types", "(v64i32 VR2048:$src)"],
    );
    check(&binary("v64f32, add, \"VPADDDZrr\""), "contradictory-types", &["`fadd` for floats"]);
    check(
        "def : Pat<(i32 (extract_vector_elt (v64i32 VR2048:$v), 0)), (MOV32r0)>;",
        "unknown-name",
        &["in a pattern it is `extractelt`"],
    );
    check("def X : WideBinop<\"x\", v64i32, add, \"VPADDDZrr\">;", "unknown-name", &["did you mean `WideBinOp`"]);
    check("def X : WideBinOp<\"x\", v64i32, add, \"VPADDDZrr\"", "tablegen", &["Expected"]);
    check("defm X : WideBinOps<\"x\", v64f32, sub, \"VPSUBDZ\">;", "contradictory-types", &[]);
    check("include \"Missing.td\"", "tablegen", &["Could not find include file"]);
    check("include \"../Outside.td\"", "folder", &["outside the .td folder"]);
    check("def VADD_256B;", "tablegen", &["previous definition"]);
    check("def vselect_mask;", "tablegen", &["already exists"]);
}

#[test]
fn an_error_that_tablegen_places_in_a_stock_file() {
    check("def : Pat<(v64i32 (loadi32 addr:$p)), (VMOV_256B_RM addr:$p)>;", "contradictory-types", &[]);
    check("def BAD : X86Reg<\"bad\", 0, [add]>;", "tablegen", &[]);
}

#[test]
fn a_crash_of_tablegen() {
    let itself =
        "def again : PatFrag<(ops node:$a), (again node:$a)>;\ndef : Pat<(v64i32 (again VR2048:$a)), (VABS_256B $a)>;";
    Sandbox::with_line(itself).run("check").exits(1).says(&["[tablegen-crash]", "uses itself"]);
}

#[test]
fn widths() {
    check(
        "def : Pat<(store (i64 (bitconvert (v32i64 VR2048:$v))), addr:$p), (VMOV_256B_MR addr:$p, $v)>;",
        "bitconvert-size",
        &["from 2048 bits to 64"],
    );
    check(
        "def : Pat<(v64i32 (X86VBroadcast (i32 (load addr:$p)))), (VMOV_256B_RM addr:$p)>;",
        "memory-width",
        &["loads 32 bits", "i2048mem"],
    );
    check(
        &format!(
            "let QuarterOffsets = [0, 64, 64, 192] in {}",
            "def X : WideUnOpLoad<\"x\", v64i32, abs, \"VPABSDZrm\", \"PHI\">;"
        ),
        "memory-width",
        &["[0, 64, 128, 192]"],
    );
}

#[test]
fn legality() {
    check("def : WideAction<rotl, v64i32, Legal>;", "no-pattern", &["`rotl` on v64i32 is legal, but no pattern"]);
    check("def : WideAction<mul, v256i8, Legal>;", "no-pattern", &["`mul` on v256i8"]);
    check("def : WideAction<mul, v32i64, Legal>;", "no-pattern", &["only with avx512dq"]);
    check(
        "def : Pat<(v64i32 (rotl VR2048:$a, (v64i32 VR2048:$b))), (VADD_256B $a, $b)>;",
        "never-fires",
        &["its action is Split"],
    );
    check(
        "def : Pat<(v64i32 (sext (v64i8 VR512:$a))), (INSERT_SUBREG (v64i32 (IMPLICIT_DEF)), $a, sub_zmm0)>;",
        "never-fires",
        &["always split"],
    );
    check("def : WideAction<add, v64i32, Expand>;", "never-fires", &["VADD_256B can never fire"]);
    check("def : WideAction<or, v32i64, Split>;", "conflicting-actions", &["two actions"]);
    check("def : WideAction<ctpop, v64i32, Custom>;", "no-lowering", &["no C++ file"]);
}

#[test]
fn shadowing() {
    check(
        &binary("v64i32, add, \"VPADDDZrr\""),
        "shadowed",
        &["VADD_256B matches the same nodes, and comes first", "AddedComplexity = 1"],
    );
    check(
        &format!("let AddedComplexity = 50 in {}", binary("v64i32, sub, \"VPSUBDZrr\"")),
        "shadowed",
        &["for VSUB_256B_RM can never fire"],
    );
}

#[test]
fn expansions() {
    check(&binary("v64i32, rotl, \"VPROLVDZr\""), "unknown-expansion", &["did you mean", "`VPROLVDZrr`"]);
    check(&binary("v64i32, rotl, \"VPROLVDZrm\""), "expansion-operands", &["i512mem"]);
    check(&binary("v64i32, rotl, \"VPROLVDZ256rr\""), "expansion-operands", &["VR256X"]);
    check(&binary("v64i32, rotl, \"VPADDWZrr\""), "expansion-features", &["needs avx512bw", "[HasBWI]"]);
    check("def X : I<0x6F, MRMSrcMem, (outs VR2048:$d), (ins i2048mem:$s), \"x\", []>, EVEX;", "real-encoding", &[]);
    check("def X : PseudoI<(outs VR2048:$d), (ins), []>;", "no-expansion", &[]);
}

#[test]
fn a_folder_that_cannot_be_built_says_why() {
    Sandbox::with_line(&binary("v64i32, rotl, \"NOTHING\"")).run("isel").exits(1).says(&["unknown-expansion"]);
    let error = Sandbox::with_line("def").run("run --json").exits(1).json();
    assert_eq!(error["diagnostics"][0]["labels"][0]["file"], "td/X86Wide.td");
    let sandbox = Sandbox::with_td();
    sandbox.write("td/X86Wide.td", "").run("check").exits(1).says(&["needs `VR2048`"]);
}
