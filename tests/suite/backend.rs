//! The wide backend, beyond the sum.

use std::collections::BTreeSet;
use std::fmt::Write;

use crate::support::{KERNELS, Sandbox, repository, wisel};

const INTEGERS: [(u32, &str); 4] = [(64, "i32"), (32, "i64"), (128, "i16"), (256, "i8")];
const FLOATS: [(u32, &str, &str); 2] = [(64, "float", "i32"), (32, "double", "i64")];

/// Each operation on each type, once with `%b` in registers and once with it loaded.
/// In a body, `T` is the vector, `E` its element and `R` the result.
fn every_operation() -> String {
    let mut ir = String::new();
    let mut add = |lanes: u32, element: &str, result: &str, body: &str| {
        let suffix = format!("v{lanes}{}", element.replace("float", "f32").replace("double", "f64"));
        let loads = "%b = load T, ptr %p, align 1\n%s = load E, ptr %p, align 1\n";
        for (parameters, start) in [("E %s, T %b", ""), ("ptr %p", loads)] {
            let function = format!("define R @f{}(T %a, {parameters}) {{\n{start}{body}\nret R %r\n}}", ir.len());
            let function =
                function.replace('R', &format!("<{lanes} x {result}>")).replace('T', &format!("<{lanes} x E>"));
            _ = writeln!(
                ir,
                "{}",
                function.replace('E', element).replace('N', &lanes.to_string()).replace('X', &suffix)
            );
        }
    };
    let splat =
        "%i = insertelement T poison, E %s, i32 0\n%v = shufflevector T %i, T poison, <N x i32> zeroinitializer";
    for (lanes, element) in INTEGERS {
        let mut add = |body: &str| add(lanes, element, element, body);
        for opcode in ["add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr"] {
            add(&format!("%r = {opcode} T %a, %b"));
        }
        for name in ["smin", "smax", "umin", "umax", "sadd.sat", "ssub.sat", "uadd.sat", "usub.sat"] {
            add(&format!("%r = call T @llvm.{name}.X(T %a, T %b)"));
        }
        for opcode in ["shl", "lshr", "ashr"] {
            add(&format!("%r = {opcode} T %b, splat (E 3)"));
        }
        add("%r = call T @llvm.abs.X(T %b, i1 false)");
        add("%n = xor T %a, splat (E -1)\n%r = and T %n, %b");
        add("%n = sub T zeroinitializer, %b\n%r = xor T %a, splat (E -1)\nstore volatile T %n, ptr @sink");
        add(&format!("{splat}\n%r = sub T %a, %v"));
        let widened = |extend: &str, middle: &str| {
            format!(
                "%x = {extend} T %a to <N x i32>\n%y = {extend} T %b to <N x i32>\n{middle}\n%r = trunc <N x i32> %z to T"
            )
        };
        if lanes > 64 {
            add(&widened(
                "zext",
                "%t = add <N x i32> %x, %y\n%u = add <N x i32> %t, splat (i32 1)\n%z = lshr <N x i32> %u, splat (i32 1)",
            ));
        }
        if lanes == 128 {
            for extend in ["sext", "zext"] {
                add(&widened(extend, "%t = mul <N x i32> %x, %y\n%z = lshr <N x i32> %t, splat (i32 16)"));
            }
        }
    }
    for (lanes, float, int) in FLOATS {
        for opcode in ["fadd", "fsub", "fmul", "fdiv"] {
            add(lanes, float, float, &format!("%r = {opcode} T %a, %b"));
        }
        // The accumulator is used again, so it has to be copied.
        add(
            lanes,
            float,
            float,
            "%t = call T @llvm.fma.X(T %b, T %b, T %a)\n%u = fadd T %t, %a\n%w = call T @llvm.fma.X(T %a, T %t, T %u)\n%r = fsub T %w, %u",
        );
        add(lanes, float, float, "%r = call T @llvm.sqrt.X(T %b)");
        add(lanes, float, float, "%r = call T @llvm.fma.X(T %a, T %b, T %a)");
        add(lanes, float, float, &format!("{splat}\n%r = fsub T %a, %v"));
        for (from, to, opcode) in
            [(float, int, "fptosi"), (float, int, "fptoui"), (int, float, "sitofp"), (int, float, "uitofp")]
        {
            add(lanes, from, to, &format!("%r = {opcode} T %b to R"));
        }
    }
    ir + "@sink = global [256 x i8] zeroinitializer\n"
}

#[test]
fn every_instruction_is_executed_against_the_reference() {
    let sandbox = Sandbox::new();
    let ir = every_operation();
    let report = sandbox.on(&ir, "verify --json").exits(0).json();
    for function in report["functions"].as_array().unwrap() {
        assert!(function["status"] == "passed" && !function.to_string().contains("not judged"), "{function}");
    }

    // After register allocation, so that copies count.
    let code = sandbox
        .run("llc input.ll -mcpu=skylake-avx512 -mattr=+vr2048 -x86-wide-asm -stop-after=x86-wide-expand -o -")
        .exits(0)
        .out;
    let used: BTreeSet<_> = code.split_whitespace().collect();
    let isa = wisel("check --json").exits(0).json();
    let names =
        isa["isa"]["instructions"].as_array().unwrap().iter().map(|instruction| instruction["name"].as_str().unwrap());
    assert_eq!(names.filter(|name| !used.contains(name)).collect::<Vec<_>>(), [""; 0], "these are never executed");
}

#[test]
fn code_for_knl_uses_only_what_knl_has() {
    let avx512 = |sandbox: &Sandbox, ir: &str| {
        let report = sandbox.on(ir, "verify --json --cpu knl").exits(0).json();
        let extensions = report["extensions"].as_array().unwrap().iter().map(|name| name.as_str().unwrap().to_owned());
        extensions.filter(|name| name.starts_with("avx512")).collect::<Vec<_>>()
    };
    assert_eq!(avx512(&Sandbox::new(), &every_operation()), ["avx512f"]);

    let planted = Sandbox::with_td();
    planted.replace("td/X86WideInteger.td", "let Predicates = [HasDQI] in", "");
    let product = std::fs::read_to_string(repository("tests/cases/needs-bw-dq.ll")).unwrap();
    assert_eq!(avx512(&planted, &product), ["avx512f", "avx512dq"]);
}

#[test]
fn shorter_and_odd_vectors_get_no_more_instructions_than_stock() {
    for ty in ["32 x i32", "48 x i32", "65 x i32", "24 x float", "17 x i64", "96 x i16"] {
        let [add, multiply] = if ty.ends_with("float") { ["fadd", "fmul"] } else { ["add", "mul"] };
        let ir = format!(
            "define void @f(ptr %p, ptr %q) {{\n %a = load <{ty}>, ptr %p, align 4\n %b = load <{ty}>, ptr %q, align 4\n\
             %s = {add} <{ty}> %a, %b\n %r = {multiply} <{ty}> %s, %b\n store <{ty}> %r, ptr %p, align 4\n ret void\n}}"
        );
        let [wide, stock] =
            ["compile", "compile --no-wide"].map(|command| Sandbox::new().on(&ir, command).exits(0).out);
        let instructions =
            |assembly: &str| assembly.lines().filter(|line| line.starts_with('\t') && !line.starts_with("\t.")).count();
        assert!(instructions(&wide) <= instructions(&stock), "{ty}:\n{wide}\n{stock}");
    }
}

#[test]
fn split_operations_go_through_neither_the_stack_nor_scalars() {
    let reversed: Vec<_> = (0..64).rev().map(|lane| format!("i32 {}", 2 * lane)).collect();
    for body in [
        "%m = icmp ugt T %x, %y\n%s = select <64 x i1> %m, T %x, T %y".to_owned(),
        "%m = icmp eq T %x, %y\n%s = call T @llvm.masked.load.v64i32.p0(ptr %q, i32 4, <64 x i1> %m, T %x)".into(),
        format!("%s = shufflevector T %x, T %y, T <{}>", reversed.join(", ")),
        "%e = extractelement T %x, i32 50\n%s = insertelement T %y, i32 %e, i32 21".into(),
        "%t = trunc T %x to <64 x i8>\n%s = sext <64 x i8> %t to T".into(),
        "%w = zext T %x to <64 x i64>\n%v = mul <64 x i64> %w, %w\n%h = lshr <64 x i64> %v, splat (i64 7)\n%s = trunc <64 x i64> %h to T".into(),
        "%e = call i32 @llvm.vector.reduce.add.v64i32(T %x)\n%s = insertelement T %y, i32 %e, i32 0".into(),
        "%s = udiv T %x, splat (i32 7)".into(),
    ] {
        let ir = format!(
            "define void @f(ptr %p, ptr %q) {{\n%a = load T, ptr %p\n%y = load T, ptr %q\n%x = sub T %a, %y\n{body}\n\
             %r = sub T %s, %a\nstore T %r, ptr %p\nret void\n}}"
        );
        for cpu in ["skylake-avx512", "knl"] {
            let code = Sandbox::new().on(&ir.replace('T', "<64 x i32>"), &format!("compile --cpu {cpu}")).exits(0).never_says("%rsp").out;
            assert!(code.matches("vpextr").count() + code.matches("vpinsr").count() <= 2, "{code}");
        }
    }
}

#[test]
fn the_cost_model_picks_2048_bits_by_itself() {
    for kernel in KERNELS {
        wisel(&format!("emit {kernel} -n 1000")).exits(0).says(&["<64 x "]).never_says("vectorize.width");
    }
    let sandbox = Sandbox::new();
    sandbox.write(
        "bytes.c",
        "void f(char *restrict a, const char *b, long n) { for (long i = 0; i < n; i++) a[i] += b[i]; }",
    );
    sandbox.run("emit bytes.c").exits(0).says(&["add <256 x i8>"]);
}

#[test]
fn more_live_values_than_registers_are_spilled() {
    wisel("compile register-pressure -n 64 --emit wide-asm")
        .exits(0)
        .says(&["256-byte Spill", "256-byte Folded Reload"]);
}

#[test]
fn debug_information_and_o0_compile_and_run() {
    let sandbox = Sandbox::new();
    sandbox.write("debug.c", "typedef int wide __attribute__((vector_size(256), aligned(4)));\nvoid f(wide *p, wide *q) { wide a = *p, b = a * *q; *p = a + b; }");
    for level in ["-O0", "-O2"] {
        let clang = crate::support::places().prefix.join("bin/clang");
        crate::support::Run::of(sandbox.program(clang).args(["-g", level, "-c", "-emit-llvm", "debug.c"])).exits(0);
        sandbox.run(&format!("run debug.bc {level}")).exits(0).says(&["VMUL_256B", "passed"]);
        sandbox.run(&format!("compile debug.bc --emit obj -o debug.o {level}")).exits(0);
    }
}
