//! Execution finds planted faults, and blames the backend for nothing else.

use crate::support::{KERNELS, Run, Sandbox, wisel};

const MOVES: &str = "td/X86WideMoves.td";
const BASELINE: &str = "--no-wide --cpu x86-64";
const ADD: &str =
    "define <64 x i32> @f(<64 x i32> %a, <64 x i32> %b) {\n %r = add <64 x i32> %a, %b\n ret <64 x i32> %r\n}";

fn planted(file: &str, old: &str, new: &str) -> Sandbox {
    let sandbox = Sandbox::with_td();
    sandbox.replace(file, old, new);
    sandbox
}

fn store_at(offsets: &str) -> Sandbox {
    planted(MOVES, "Role = WideRoleSpill", &format!("Role = WideRoleSpill, QuarterOffsets = {offsets}"))
}

#[test]
fn every_kernel_agrees_with_the_reference_and_with_rust() {
    for kernel in KERNELS {
        for flags in ["-n 65", "-n 333 --cpu knl"] {
            let run = wisel(&format!("verify {kernel} {flags}"));
            // This one's index lands in a high register, where Bochs 2.7 refuses a gather.
            if kernel == "gather" && flags.contains("knl") && run.status != 0 {
                run.exits(2).says(&["emulated by Bochs", "not checked", "a known fault of its own"]);
            } else {
                run.exits(0).says(&["passed", "and plain Rust"]).never_says("not judged");
            }
        }
    }
}

#[test]
fn large_arrays_reach_bochs_whole() {
    wisel("verify -n 300000 --executor bochs").exits(0).says(&["emulated by Bochs", "passed"]);
}

#[test]
fn a_wrong_expansion_opcode() {
    let sandbox = planted("td/X86WideInteger.td", "\"VPADDDZrm\"", "\"VPSUBDZrm\"");
    let run = sandbox.run("verify --seed 42").exits(1);
    run.says(&[
        "vector_sum: FAILED",
        "in 64 of 65 lanes",
        "a[0] is ",
        ", expected ",
        "b[0] = ",
        "c[0] = ",
        "--seed 42",
    ]);
    sandbox.run("run").exits(1).says(&["FAILED"]);
}

#[test]
fn a_wrong_offset_for_one_quarter() {
    store_at("[0, 64, 64, 192]").run("verify").exits(1).says(&["in 32 of 65 lanes", "a[16] is "]);
}

#[test]
fn an_aligned_move_on_unaligned_data() {
    let sandbox = planted(MOVES, "VMOVDQU64Zrm", "VMOVDQA64Zrm");
    // 64 elements end at a page boundary, and so happen to be aligned in the first placement.
    for length in [64, 65] {
        sandbox.run(&format!("verify -n {length}")).exits(1).says(&["general protection fault", "vmovdqa64"]);
    }
}

#[test]
fn a_store_past_the_end() {
    store_at("[0, 64, 128, 256]").run("verify").exits(1).says(&["writes past the end of a"]);
    // This one stays on the array's last page.
    store_at("[0, 64, 128, 200]").run("verify").exits(1).says(&["writes past the end of a: a[65]"]);
}

#[test]
fn a_load_past_the_end_of_a_buffer() {
    let sandbox = planted(MOVES, "Role = WideRoleReload", "Role = WideRoleReload, QuarterOffsets = [0, 64, 128, 196]");
    let ir = "define <64 x i32> @f(ptr %p) {\n %v = load <64 x i32>, ptr %p, align 4\n %r = mul <64 x i32> %v, %v\n ret <64 x i32> %r\n}";
    sandbox.on(ir, "verify").exits(1).says(&["reads past the end of p"]);
    sandbox.on(ir, "verify --arg p=i32[65]").exits(1).says(&["return value[48] is "]);
}

#[test]
fn an_endless_loop_in_the_tested_code() {
    let ir = "define void @f(ptr %p) {
        entry:
          br label %loop
        loop:
          %v = phi <64 x i32> [zeroinitializer, %entry], [%next, %loop]
          %step = load volatile <64 x i32>, ptr %p
          %next = add <64 x i32> %v, %step
          store volatile <64 x i32> %next, ptr @out
          %first = load volatile i32, ptr @out
          %done = icmp eq i32 %first, 3
          br i1 %done, label %exit, label %loop
        exit:
          ret void
        }
        @out = global [64 x i32] zeroinitializer";
    Sandbox::new().on(ir, "verify --arg p=1").exits(0);
    let sandbox = planted("td/X86WideInteger.td", "\"VPADDDZrm\"", "\"VPANDDZrm\"");
    sandbox.replace("td/X86WideInteger.td", "\"VPADDDZrr\"", "\"VPANDDZrr\"");
    sandbox.on(ir, "verify --arg p=1").exits(1).says(&["does not end, though the reference does"]);
}

#[test]
fn what_cannot_run_is_not_checked() {
    for (body, why) in [
        ("call void @elsewhere()\n ret void", "calls @elsewhere"),
        ("call void asm \"nop\", \"\"()\n ret void", "inline assembly"),
        ("call void @llvm.x86.sse2.pause()\n ret void", "no baseline"),
        ("unreachable", "reaches `unreachable`"),
    ] {
        let ir = format!("declare void @elsewhere()\ndefine void @g() {{\n {body}\n}}\n");
        Sandbox::new().on(&ir, "verify").exits(2).says(&["g: not checked", why]).never_says("passed");
        Sandbox::new().on(&(ir + ADD), "verify").exits(0).says(&["g: not checked", "f: passed"]);
    }
}

#[test]
fn a_fault_of_the_input_itself_is_a_finding() {
    for (body, what) in [
        ("store i32 0, ptr getelementptr (i32, ptr @a, i64 65)\n ret void", "writes past the end of a: a[65]"),
        ("store volatile i32 0, ptr null\n ret void", "writes outside its memory"),
        ("br label %l\nl:\n br label %l", "does not end"),
    ] {
        let ir = format!("@a = global [65 x i32] zeroinitializer, align 16\ndefine void @g() {{\n {body}\n}}\n{ADD}");
        Sandbox::new().on(&ir, "verify").exits(1).says(&["g: FAILED", what, "the fault is in the input", "f: passed"]);
    }
}

#[test]
fn the_user_describes_arguments() {
    let sandbox = Sandbox::new();
    sandbox.write("look.c", "void look(int *to, const int *table, const int *at, int n) { for (int i = 0; i < n; i++) to[i] = table[at[i]]; }");
    sandbox
        .run("verify look.c --arg n=70 --arg to=i32[70] --arg look:table=[10] --arg 2=i32[70]:0..9")
        .exits(0)
        .says(&["on 8 input sets"]);
    sandbox
        .run("verify look.c --arg n=71 --arg to=i32[70] --arg at=0..9")
        .exits(2)
        .says(&["not checked", "outside its memory"]);
    sandbox.run("verify look.c --arg tabel=1").exits(2).says(&["did you mean `table`?"]);
    sandbox.run("verify look.c --arg n=9..1").exits(2).says(&["NAME=0..255"]);
}

#[test]
fn what_the_ir_leaves_open_is_not_blamed() {
    // In each, AVX-512 and the reference give different bits on some input.
    for (ty, body) in [
        ("i32", "%r = shl <64 x i32> %a, %b"),
        ("i32", "%r = sdiv <64 x i32> %a, %b"),
        ("i32", "%f = sitofp <64 x i32> %a to <64 x float>\n %r = fptoui <64 x float> %f to <64 x i32>"),
        ("float", "%p = fmul contract <64 x float> %a, %b\n %r = fadd contract <64 x float> %p, %a"),
        ("float", "%r = call <64 x float> @llvm.fmuladd.v64f32(<64 x float> %a, <64 x float> %b, <64 x float> %a)"),
        ("float", "%n = fneg <64 x float> %a\n %r = fadd <64 x float> %b, %n"),
    ] {
        let ir = format!("define <64 x {ty}> @f(<64 x {ty}> %a, <64 x {ty}> %b) {{\n {body}\n ret <64 x {ty}> %r\n}}");
        Sandbox::new().on(&ir, "verify").exits(0).says(&["passed"]).never_says("not judged");
    }
    let estimate = "define <64 x float> @f(<64 x float> %a, <64 x float> %b) {\n %r = fdiv fast <64 x float> %a, %b\n ret <64 x float> %r\n}";
    Sandbox::new().on(estimate, "verify").exits(2).says(&["not checked", "leaves all of its results open"]);
    let one_lane =
        ADD.replace("ret <64 x i32> %r", "%s = insertelement <64 x i32> %r, i32 poison, i32 5\n ret <64 x i32> %s");
    Sandbox::new().on(&one_lane, "verify").exits(0).says(&["1 lane of return value not judged"]);
}

#[test]
fn open_lanes_hide_no_fault() {
    let sandbox = planted("td/X86WideInteger.td", "\"VPADDDZrr\"", "\"VPORDZrr\"");
    sandbox.on(&ADD.replace("add", "add nsw"), "verify").exits(1).says(&["FAILED"]);
    planted("td/X86WideFloat.td", "VFMADD231PSZ", "VFMSUB231PSZ")
        .run("verify dot-product -n 256")
        .exits(1)
        .says(&["FAILED"]);
}

#[test]
fn native_execution_needs_what_the_code_uses() {
    let run = wisel("verify --executor native");
    if is_x86_feature_detected!("avx512f") {
        run.exits(0).says(&["natively, on "]);
    } else {
        run.exits(3).says(&["lacks avx512f", "--executor bochs"]);
    }
    wisel(&format!("verify --executor native {BASELINE}"))
        .exits(0)
        .says(&["natively, on ", "passed"])
        .never_says("Bochs");
}

#[test]
fn the_native_executor_and_the_runner_find_faults_in_baseline_code() {
    let ir = "define void @f(ptr %p, <4 x i32> %b) {\n %a = load <4 x i32>, ptr %p, align 4\n %r = add <4 x i32> %a, %b\n store <4 x i32> %r, ptr %p, align 4\n ret void\n}";
    let pattern = |from: &str, to: &str| format!("let AddedComplexity = 99 in def : Pat<{from}, {to}>;");
    // One folder for both faults, since each such folder takes the slow path.
    let sandbox = Sandbox::with_line(&pattern("(v4i32 (add VR128:$a, VR128:$b))", "(PSUBDrr VR128:$a, VR128:$b)"));
    sandbox.append("td/X86Wide.td", &pattern("(store (v4f32 VR128:$v), addr:$p)", "(MOVAPSmr addr:$p, VR128:$v)"));
    let misaligned = ir.replace("i32", "float").replace("add", "fadd");
    for (ir, complaint) in [(ir, "p[0] is "), (&misaligned, "general protection fault")] {
        sandbox.on(ir, &format!("verify --executor native {BASELINE}")).exits(1).says(&["natively", complaint]);
        sandbox.on(ir, &format!("verify --emit-runner runner {BASELINE}")).exits(0).never_says("passed");
        Run::of(sandbox.program(sandbox.path("runner")).env_clear())
            .exits(1)
            .says(&["f: FAILED with seed 1", complaint])
            .never_says("passed");
    }
}

#[test]
fn the_runner_stands_alone() {
    use object::Object;
    let sandbox = Sandbox::new();
    let run_it = || Run::of(sandbox.program(sandbox.path("runner")).env_clear());
    sandbox.run(&format!("verify --emit-runner runner {BASELINE}")).exits(0);
    run_it().exits(0).says(&["vector_sum: passed natively"]);
    let executable = std::fs::read(sandbox.path("runner")).unwrap();
    assert!(object::File::parse(&*executable).unwrap().section_by_name(".interp").is_none());

    sandbox.run("verify --emit-runner runner").exits(0).says(&["avx512f"]);
    if is_x86_feature_detected!("avx512f") {
        run_it().exits(0).says(&["passed natively"]);
    } else {
        run_it().exits(3).says(&["not checked: this machine lacks avx512f"]);
    }
}

#[test]
fn fuzzing_a_fixed_set_finds_nothing() {
    let campaign = wisel("fuzz --count 125 --json").exits(0).json();
    assert!(campaign["result"]["passed"].as_u64().unwrap() >= 115, "{campaign}");
}

#[test]
fn fuzzing_finds_a_planted_fault_and_shrinks_it() {
    let sandbox = planted("td/X86WideInteger.td", "\"VPXORDZ\"", "\"VPORDZ\"");
    let campaign = sandbox.run("fuzz --count 25 --json").exits(1).json();
    let file = campaign["files"][0].as_str().unwrap();
    let small = sandbox.read(file);
    assert!(small.contains(" xor ") && small.lines().filter(|line| line.starts_with("  ")).count() <= 8, "{small}");
    sandbox.run(&format!("verify {file}")).exits(1);
}
