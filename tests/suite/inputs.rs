//! Users' files, good and bad.

use crate::editing::function;
use crate::support::{Run, Sandbox, places, wisel};

fn add() -> String {
    function("%r = add <64 x i32> %a, %b")
}

#[test]
fn text_bitcode_and_standard_input_give_the_same() {
    let sandbox = Sandbox::new();
    let expected = sandbox.on(&add(), "isel").exits(0).says(&["VADD_256B"]).out;
    Run::of(sandbox.program(places().prefix.join("bin/llvm-as")).arg("input.ll")).exits(0);
    assert_eq!(sandbox.run("isel input.bc").out, expected);
    assert_eq!(
        Run::of(sandbox.command("isel -").stdin(std::fs::File::open(sandbox.path("input.bc")).unwrap())).out,
        expected
    );

    let utf16: Vec<u8> =
        format!("\u{feff}{}", add().replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [utf16, [b"; caf\xe9\n", add().trim_end().as_bytes()].concat()] {
        assert_eq!(sandbox.write("saved.ll", saved).run("isel saved.ll").out, expected);
    }
}

#[test]
fn several_functions_and_blocks() {
    let sandbox = Sandbox::new();
    sandbox.write("step.h", "#define STEP 3\n");
    sandbox.write("two.c", "#include \"step.h\"\nint a[300];\nvoid up(int n) { for (int i = 0; i < n; i++) a[i] += STEP; }\nint first(void) { return a[0]; }");
    sandbox.run("run two.c").exits(0).says(&[
        "up, block vector.body",
        "first, block entry",
        "up: passed",
        "first: passed",
    ]);
}

#[test]
fn attributes_never_turn_the_feature_off_in_silence() {
    let attributes = r#"noinline optnone "target-cpu"="x86-64" "target-features"="-avx512f" "min-legal-vector-width"="0" "prefer-vector-width"="256" {"#;
    let run = Sandbox::new().on(&add().replace('{', attributes), "run").exits(0);
    run.says(&[
        "VADD_256B",
        "passed",
        r#"not the IR's "target-cpu"="x86-64""#,
        r#"overrides the IR's "prefer-vector-width""#,
    ]);
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    for (ir, text) in [
        ("define void @f() {\n  oops\n}", "input.ll:2:3"),
        ("define i32 @f() {\n %a = add i32 %a, 1\n ret i32 %a\n}", "not valid IR"),
        ("target triple = \"nvptx64\"\ndefine void @f() {\n ret void\n}", "is for nvptx64"),
        ("", "defines no function"),
        ("a\0b", "input.ll:1:1"),
    ] {
        Sandbox::new().on(ir, "run").exits(2).says(&[text]);
    }
    let sandbox = Sandbox::new();
    sandbox.write("bad.c", "int f() { return x; }").run("run bad.c").exits(2).says(&["bad.c:1:18"]);
    sandbox.write("bad.bc", b"BC\xC0\xDEjunk").run("run bad.bc").exits(2).says(&["cannot read bad.bc"]);
}

#[test]
fn bad_arguments_are_refused_with_the_nearest_names() {
    for (arguments, text) in [
        ("run vector-sun", "did you mean `vector-sum`"),
        ("run missing.ll", "cannot read missing.ll"),
        ("run --cpu skylake-avx", "`skylake-avx512`"),
        ("run --mattr +avx512bww", "`avx512bw`"),
        ("isel --phase legalised", "legalized"),
        ("run -n 0", "-n"),
        ("run --td nowhere", "no such folder"),
        ("compile -o nowhere/out.s", "cannot write nowhere/out.s"),
    ] {
        wisel(arguments).exits(2).says(&[text]);
    }
}

#[test]
fn a_name_in_the_ir_stays_text() {
    let ir = add().replace("@f", r#"@"a, b> \1B[31m $(x)""#);
    let run = Sandbox::new().on(&ir, "run").exits(0).says(&["$(x): passed"]);
    assert!(!run.out.contains('\x1b'));
}
