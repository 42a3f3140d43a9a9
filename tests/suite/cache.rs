//! The cache never serves what is stale or half made.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::{Run, Sandbox, places, unique, wisel};

#[test]
fn a_changed_patch_is_built_and_an_interrupted_build_resumes() {
    let sandbox = Sandbox::new();
    sandbox.copy("llvm-patches", "patches");
    let mark = format!("Mark {}", unique());
    sandbox.replace("patches/backend/X86/X86WideExpand.cpp", "Leave wide instructions unexpanded", &mark);
    let patched = |arguments| {
        let mut command = sandbox.command(arguments);
        command.env("WISEL_PATCHES", "patches");
        command
    };

    let mut doomed = patched("setup").stderr(Stdio::piped()).spawn().unwrap();
    let mut notes = BufReader::new(doomed.stderr.take().unwrap()).lines().map_while(Result::ok);
    assert!(notes.any(|note| note.contains("building the patched llc")));
    std::thread::sleep(std::time::Duration::from_secs(2));
    doomed.kill().unwrap();
    doomed.wait().unwrap();

    Run::of(&mut patched("llc --help")).exits(0).says(&[&mark]);
    wisel("llc --help").exits(0).never_says(&mark);

    // Nothing will ask for these programs again, and they are large.
    let llc = Run::of(&mut patched("setup --json")).json()["llc"].as_str().map(std::path::PathBuf::from).unwrap();
    std::fs::remove_dir_all(llc.parent().unwrap()).unwrap();
}

#[test]
fn processes_at_once_do_no_harm() {
    let sandbox = Sandbox::with_line(&format!(
        "def : Pat<(v64i32 (abs (abs VR2048:$a))), (VABS_256B $a)> {{ int Tag = {}; }}",
        unique()
    ));
    let children: Vec<_> = (0..4).map(|_| sandbox.command("isel").stdout(Stdio::piped()).spawn().unwrap()).collect();
    let expected = wisel("isel").out;
    for child in children {
        assert_eq!(String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap(), expected);
    }
}

#[test]
fn an_edit_that_keeps_size_and_time_is_noticed() {
    let sandbox = Sandbox::with_td();
    let path = sandbox.path("td/X86WideInteger.td");
    let time = path.metadata().unwrap().modified().unwrap();
    sandbox.run("compile").exits(0).says(&["vpaddd"]);
    sandbox.replace("td/X86WideInteger.td", "\"VPADDDZrm\"", "\"VPSUBDZrm\"");
    std::fs::File::open(&path).unwrap().set_modified(time).unwrap();
    sandbox.run("compile").exits(0).says(&["vpsubd"]);
}

#[test]
fn a_comment_among_the_registers_rebuilds_no_llc() {
    let sandbox = Sandbox::with_td();
    sandbox.replace("td/X86WideRegisters.td", "let Namespace", "// A remark.\n\nlet Namespace");
    assert_eq!(sandbox.run("setup --json").exits(0).json()["llc"], places().llc.to_str().unwrap());
}

#[test]
fn a_named_source_is_checked_and_left_alone() {
    let sandbox = Sandbox::new();
    let in_own_cache = |arguments| Run::of(sandbox.command(arguments).env("WISEL_CACHE", "cache"));
    sandbox.write("old/llvm/lib/Target/X86/X86.td", "");
    sandbox.write(
        "old/llvm/CMakeLists.txt",
        "set(LLVM_VERSION_MAJOR 18)\nset(LLVM_VERSION_MINOR 1)\nset(LLVM_VERSION_PATCH 8)\n",
    );
    in_own_cache("setup --llvm-source old").exits(2).says(&["is LLVM 18.1.8", "libraries are 19."]);
    in_own_cache("setup --llvm-source old/llvm/CMakeLists.txt").exits(2).says(&["not a tarball"]);
    in_own_cache("setup --llvm-source cache").exits(2).says(&["is not LLVM's source"]);

    let mut tar = sandbox.program("tar");
    tar.args(["-cf", "llvm.tar", "--exclude=*.ll", "--exclude=*.mir", "--transform=s,^,llvm-project/,", "-C"]);
    Run::of(tar.arg(places().source.join("..")).args(["cmake", "llvm"])).exits(0);
    in_own_cache("check --llvm-source llvm.tar").exits(0).says(&["ok:"]).never_says("building");

    sandbox.write("cache/notes.txt", "mine");
    in_own_cache("setup --clean").exits(0).says(&["freed"]).never_says("freed 0 MB");
    assert_eq!(
        walkdir::WalkDir::new(sandbox.path("cache"))
            .into_iter()
            .flatten()
            .filter(|entry| entry.file_type().is_file())
            .count(),
        1
    );
}

#[test]
fn doctor_says_what_is_missing() {
    places();
    wisel("doctor").exits(0).says(&["LLVM", "19.", "built", "executor"]);
    let sandbox = Sandbox::new();
    Run::of(sandbox.command("doctor").env("PATH", "")).exits(3).says(&["apt-get install ninja-build"]);
    Run::of(sandbox.command("run").env("WISEL_LLVM", "/nowhere")).exits(3).says(&["llvm-19-dev"]);
    Run::of(sandbox.command("run").env("WISEL_CACHE", "/dev/null/cache")).exits(3).says(&["WISEL_CACHE"]);
}
