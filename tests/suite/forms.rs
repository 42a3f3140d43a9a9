//! The fast path gives what the exported backend does.

use crate::support::{KERNELS, Run, Sandbox, places, repository};

/// Beats stock X86's pattern for the register form, and loses to its pattern that folds a load.
const COMPETITOR: &str = "let Predicates = [HasVR2048], AddedComplexity = 1 in
    def : Pat<(v16i32 (add VR512:$a, VR512:$b)), (VPSUBDZrr VR512:$a, (VPSUBDZrr (AVX512_512_SET0), VR512:$b))>;";

fn assert_same_in_both_forms(sandbox: &Sandbox, inputs: &[String]) {
    for input in inputs {
        for command in ["isel --phase selected", "compile", "compile --emit wide-asm --cpu knl", "compile -O0"] {
            let [fast, full] = ["", "--full-build"].map(|form| sandbox.run(&format!("{command} {input} {form}")));
            assert!(fast.status == 0 || input.contains("needs-vl"), "{command} {input}: {}", fast.err);
            assert_eq!((fast.status, &fast.out), (full.status, &full.out), "{command} {input}: {}", full.err);
        }
    }
}

#[test]
fn both_forms_select_and_emit_the_same() {
    let sandbox = Sandbox::with_td();
    sandbox.copy("tests/cases", "cases");
    let files = std::fs::read_dir(repository("tests/cases"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut inputs: Vec<_> = files.filter(|name| !name.contains(".snap")).map(|name| format!("cases/{name}")).collect();
    inputs.extend(KERNELS.map(|kernel| format!("{kernel} -n 333")));
    assert_eq!(sandbox.run("setup --json").json()["build"]["name"], "fast");
    assert_ne!(sandbox.run("setup --json --full-build").exits(0).json()["llc"], places().llc.to_str().unwrap());
    assert_same_in_both_forms(&sandbox, &inputs);

    sandbox.append("td/X86Wide.td", COMPETITOR);
    sandbox.run("run cases/narrow-add.ll").exits(0).says(&[
        "2 × VPSUBDZrr",
        "slow path",
        "may compete with X86's own patterns",
    ]);
    sandbox.run("run cases/other-lengths.ll").exits(0).says(&["VPADDDZrm"]);
    assert_same_in_both_forms(
        &sandbox,
        &["cases/narrow-add.ll", "cases/other-lengths.ll", "cases/compare-select.ll"].map(String::from),
    );
}

#[test]
fn what_a_module_cannot_hold_takes_a_slower_route() {
    for (line, route, reason) in [
        ("def LOW : RegisterClass<\"X86\", [v64i32], 512, (add WMM0)>;", "full-build", "RegisterClass"),
        ("def KMOVWkk_wide : WideUnOp<\"x\", v64i32, null_frag, \"VPABSDZrr\">;", "full-build", "scheduling model"),
        ("defvar pause = int_x86_sse2_pause;", "one-table", "int_x86_sse2_pause"),
    ] {
        let build = &Sandbox::with_line(line).run("check --json").exits(0).json()["build"];
        assert!(build["name"] == route && build["reason"].as_str().unwrap().contains(reason), "{build}");
    }
}

#[test]
fn the_exported_series_applies_with_git_am_and_has_no_wisel_in_it() {
    let sandbox = Sandbox::with_line("// The user's own line.");
    sandbox.copy("examples/custom-lowering/X86WideCustom.cpp", "td/Mine.cpp");
    let series = sandbox.run("export -o series").exits(0).out;

    let source = places().source;
    for patch in series.lines().map(|path| sandbox.read(path)) {
        assert!(!patch.lines().skip(2).any(|line| line.to_lowercase().contains("wisel")), "{patch}");
        for path in patch.lines().filter_map(|line| line.strip_prefix("--- a/llvm/")) {
            sandbox.write(&format!("project/llvm/{path}"), std::fs::read(source.join(path)).unwrap());
        }
    }
    let git = |arguments: &[&str]| {
        Run::of(
            sandbox
                .program("git")
                .args(["-C", "project", "-c", "user.name=t", "-c", "user.email=t@example.invalid"])
                .args(arguments),
        )
        .exits(0)
    };
    git(&["init", "-q"]);
    git(&["add", "."]);
    git(&["commit", "-qm", "LLVM"]);
    for patch in series.lines() {
        git(&["am", &format!("../{patch}")]);
    }
    for (ours, theirs) in [("X86Wide.td", "X86Wide.td"), ("Mine.cpp", "X86WideCustom.cpp")] {
        assert_eq!(sandbox.read(&format!("td/{ours}")), sandbox.read(&format!("project/llvm/lib/Target/X86/{theirs}")));
    }
}
