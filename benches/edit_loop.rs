//! From a saved file to `wisel isel`'s output, in units of one `-gen-dag-isel` run on stock `X86.td`.

#[path = "../tests/support/mod.rs"]
mod support;

use std::time::Instant;

use support::{Run, Sandbox, places, unique};

const MAIN: &str = "td/X86Wide.td";

/// The median of `runs`, in seconds. `prepare` is not timed.
fn median<T>(runs: usize, prepare: impl Fn() -> T, timed: impl Fn(&T) -> Run) -> f64 {
    let time = |_| {
        let prepared = prepare();
        let started = Instant::now();
        timed(&prepared).exits(0);
        started.elapsed().as_secs_f64()
    };
    let mut times: Vec<_> = (0..runs).map(time).collect();
    times.sort_by(f64::total_cmp);
    times[runs / 2]
}

fn main() {
    let places = places();
    let unit = median(3, Sandbox::new, |sandbox| {
        let mut tablegen = sandbox.program(places.prefix.join("bin/llvm-tblgen"));
        let x86 = places.source.join("lib/Target/X86");
        Run::of(
            tablegen
                .args(["-gen-dag-isel", "-o", "out.inc", "-I"])
                .arg(&x86)
                .arg("-I")
                .arg(places.prefix.join("include"))
                .arg(x86.join("X86.td")),
        )
    });
    println!("| edit | seconds | units |\n|---|---|---|\n| the unit | {unit:.2} | 1 |");

    // Each edit puts a new number into the generated code, so that no cache has seen it.
    let row = |name: &str, runs: usize, command: &str, edit: &dyn Fn(&Sandbox, u128)| {
        let prepare = || {
            let sandbox = Sandbox::with_td();
            edit(&sandbox, unique());
            sandbox
        };
        let seconds = median(runs, prepare, |sandbox| sandbox.run(command));
        println!("| {name} | {seconds:.2} | {:.3} |", seconds / unit);
    };
    let predicate = |n| format!("def P : Predicate<\"{n} != 0\">; let Predicates = [P] in");
    let rotate = |name: &str| format!("def {name} : WideBinOp<\"vrol\", v64i32, rotl, \"VPROLVDZrr\">;");
    row("nothing changed", 9, "isel", &|_, _| ());
    row("a pattern and a predicate", 9, "isel", &|td, n| {
        _ = td.append(MAIN, &format!("{} def : Pat<(v64i32 (abs (abs VR2048:$a))), (VABS_256B $a)>;", predicate(n)))
    });
    row("an expansion", 9, "isel", &|td, n| {
        td.replace(
            "td/X86WideInteger.td",
            "def VADD_256B ",
            &format!("let QuarterOffsets = [0, 0, 0, {}] in def VADD_256B ", n % 1_000_000_000),
        );
    });
    row("a new instruction", 9, "isel", &|td, n| _ = td.append(MAIN, &rotate(&format!("VROL_{n}"))));
    row("a change of legality", 9, "isel", &|td, n| {
        _ = td.append(MAIN, &format!("{} def : WideAction<add, v64i32, Split>;", predicate(n)))
    });
    row("the C++ file", 3, "isel", &|td, n| {
        td.copy("examples/custom-lowering", "td");
        td.append("td/X86WideCustom.cpp", &format!("long Edit = {n};"));
    });
    row("a pattern that competes with X86's own", 1, "isel", &|td, n| {
        td.append(MAIN, &format!("{} def : Pat<(v16i32 (abs (abs VR512:$a))), (VPABSDZrr $a)>;", predicate(n)));
    });
    row("`wisel check`", 9, "check", &|td, n| _ = td.append(MAIN, &rotate(&format!("VROL_{n}"))));
    row("`wisel run`, nothing changed", 9, "run", &|_, _| ());
}
