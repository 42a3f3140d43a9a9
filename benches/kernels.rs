//! Each kernel with wide registers, beside stock LLVM at 512 bits: `llvm-mca`'s cycles for the main
//! loop, and the time that llc takes.

#[path = "../tests/support/mod.rs"]
mod support;

use std::time::Instant;

use support::{KERNELS, Places, Run, Sandbox, places};

const CPU: &str = "-mcpu=skylake-avx512";
const ITERATIONS: f64 = 200.0;

/// Each kernel as C, for the stock vectorizer to start from.
const SOURCES: &str = include_str!("kernels.c");

/// The longest loop that is one block: the vector body.
fn main_loop(assembly: &str) -> String {
    let loops = assembly.split("\n.LBB").skip(1).filter_map(|block| {
        let label = format!(".LBB{}", block.split(':').next()?);
        let lines: Vec<_> =
            block.lines().skip(1).filter(|line| line.starts_with('\t') && !line.starts_with("\t.")).collect();
        let back = lines.iter().position(|line| line.starts_with("\tj") && line.ends_with(&label))?;
        Some(lines[..=back].join("\n"))
    });
    loops.max_by_key(|body| body.matches("zmm").count()).expect("the kernel has a loop")
}

/// How many elements one trip handles, from the step of the vector loop's counter.
fn elements_per_trip(ir: &str) -> f64 {
    let step = ir
        .lines()
        .filter(|line| line.contains("%index.next") && line.contains(" = add "))
        .filter_map(|line| line.rsplit(' ').next()?.parse().ok());
    step.fold(0.0, f64::max)
}

fn cycles_per_element(places: &Places, sandbox: &Sandbox, ir: &str, flags: &str) -> f64 {
    sandbox.write("loop.s", main_loop(&sandbox.on(ir, &format!("compile {flags}")).exits(0).out));
    let report = Run::of(sandbox.program(places.prefix.join("bin/llvm-mca")).args([
        CPU,
        &format!("-iterations={ITERATIONS}"),
        "loop.s",
    ]))
    .exits(0)
    .out;
    let cycles: f64 = report.lines().find_map(|line| line.strip_prefix("Total Cycles:")?.trim().parse().ok()).unwrap();
    cycles / ITERATIONS / elements_per_trip(ir)
}

/// The best of several runs of each, taken in turn, in milliseconds.
fn compile_times(sandbox: &Sandbox, ir: &str) -> [f64; 2] {
    sandbox.write("input.ll", ir);
    (0..9).fold([f64::MAX; 2], |best, _| {
        let times = ["+vr2048", "-prefer-256-bit"].map(|feature| {
            let started = Instant::now();
            sandbox.run(&format!("llc input.ll {CPU} -mattr={feature} -o /dev/null")).exits(0);
            started.elapsed().as_secs_f64() * 1e3
        });
        [best[0].min(times[0]), best[1].min(times[1])]
    })
}

fn main() {
    let (places, sandbox) = (places(), Sandbox::new());
    println!(
        "| kernel | cycles an element | stock | ratio | compile, ms | feature off | ratio |\n|---|---|---|---|---|---|---|"
    );
    for kernel in KERNELS {
        // Not a multiple of 64, so that the masked tail stays.
        let wide = sandbox.run(&format!("emit {kernel} -n 100001")).exits(0).out;
        let mut clang = sandbox.write("kernels.c", SOURCES).program(places.prefix.join("bin/clang"));
        clang.args([
            "-O2",
            "-march=skylake-avx512",
            "-mprefer-vector-width=512",
            "-fno-discard-value-names",
            "-S",
            "-emit-llvm",
            "-o",
            "-",
        ]);
        let stock =
            Run::of(clang.arg(format!("-D{}", kernel.replace('-', "_").to_uppercase())).arg("kernels.c")).exits(0).out;

        let (ours, theirs) = (
            cycles_per_element(&places, &sandbox, &wide, ""),
            cycles_per_element(&places, &sandbox, &stock, "--no-wide"),
        );
        let [on, off] = compile_times(&sandbox, &wide);
        println!(
            "| {kernel} | {ours:.3} | {theirs:.3} | {:.2} | {on:.0} | {off:.0} | {:.2} |",
            ours / theirs,
            on / off
        );
    }
}
