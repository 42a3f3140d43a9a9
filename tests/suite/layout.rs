//! The overlay has assertions and the prebuilt libraries do not. A class that the two lay out
//! differently would link cleanly and then crash, so clang's view of every class is compared.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;

use crate::support::{Places, Run, Sandbox, places};

/// The slot that the backend adds after all others. Prebuilt code neither calls nor fills it.
const APPENDED: &str = "getVectorSplitSize";
const SOURCES: [&str; 8] = [
    "lib/Target/X86",
    "lib/CodeGen/SelectionDAG",
    "lib/CodeGen/CallingConvLower.cpp",
    "lib/CodeGen/ScheduleDAG.cpp",
    "lib/CodeGen/TargetLoweringBase.cpp",
    "lib/Support/Debug.cpp",
    "tools/llc",
    "tools/opt",
];

/// Includes each of LLVM's public headers that the overlay's folders do.
fn every_header(places: &Places) -> String {
    let files = SOURCES.iter().flat_map(|part| walkdir::WalkDir::new(places.source.join(part))).flatten();
    let texts: Vec<_> = files.filter_map(|file| std::fs::read_to_string(file.path()).ok()).collect();
    let named = texts
        .iter()
        .flat_map(|text| text.lines())
        .filter_map(|line| line.strip_prefix("#include \"")?.strip_suffix(".h\""));
    // The first only makes the linker keep things. The second has templates only, and clashes with other headers.
    let installed = |name: &&str| {
        places.prefix.join(format!("include/{name}.h")).exists()
            && !name.contains("LinkAll")
            && !name.contains("CodeGenPassBuilder")
    };
    named.filter(installed).collect::<BTreeSet<_>>().iter().map(|name| format!("#include \"{name}.h\"\n")).collect()
}

/// Each class's fields, and each polymorphic class's vtable.
fn layouts(places: &Places, headers: &str, flags: &[&Path]) -> BTreeMap<String, String> {
    let sandbox = Sandbox::new();
    let dump = |source: &str, what: &[&str]| {
        let mut clang = sandbox.write("all.cpp", source).program(places.prefix.join("bin/clang++"));
        clang
            .args(["-std=c++17", "-w", "-fno-access-control", "all.cpp"])
            .args(flags)
            .arg("-I")
            .arg(places.prefix.join("include"));
        Run::of(clang.args(what)).exits(0).out
    };

    let mut layouts = BTreeMap::new();
    let mut probes = format!("{headers}struct Final {{}};\n");
    for record in dump(headers, &["-fsyntax-only", "-Xclang", "-fdump-record-layouts-complete"])
        .split("*** Dumping AST Record Layout\n")
    {
        let name = record
            .lines()
            .next()
            .and_then(|line| line.split_once("| ")?.1.split_once(' '))
            .map_or("", |(_, name)| name);
        // An unnamed type is printed with its file and line.
        let fields: Vec<_> = record.lines().filter(|line| !line.contains(" at ") && !line.is_empty()).collect();
        if name.starts_with("llvm::") && !name.contains(" at ") {
            layouts.insert(name.to_owned(), fields.join("\n"));
        }
        // Taking a virtual member's address makes clang lay out the vtable. What a final class adds is never called virtually.
        if name.starts_with("llvm::")
            && !name.contains(['<', '('])
            && record.lines().take(12).any(|line| line.starts_with("         0 |") && line.contains("vtable pointer"))
        {
            let probe = format!("Probe_{}", name.replace("::", "_"));
            _ = writeln!(
                probes,
                "struct {probe} : std::conditional_t<std::is_final_v<{name}>, Final, {name}> {{ virtual void last(); }}; auto {probe}_slot = &{probe}::last;"
            );
        }
    }
    for table in
        dump(&probes, &["-c", "-emit-llvm", "-Xclang", "-fdump-vtable-layouts"]).split("Vtable for 'Probe_").skip(1)
    {
        let slots = table
            .lines()
            .skip(1)
            .take_while(|line| !line.is_empty())
            .filter(|line| !line.contains(APPENDED) && !line.contains("::last()"));
        layouts
            .insert(format!("vtable of {}", table.split('\'').next().unwrap()), slots.collect::<Vec<_>>().join("\n"));
    }
    layouts
}

#[test]
fn classes_and_vtables_are_laid_out_as_in_the_prebuilt_libraries() {
    let places = places();
    let headers = every_header(&places);
    let prebuilt = layouts(&places, &headers, &["-DNDEBUG".as_ref()]);
    assert!(prebuilt.len() > 3000 && prebuilt.contains_key("vtable of llvm_TargetLowering"), "{}", prebuilt.len());
    let differing = |headers: &str, flags: &[&Path]| -> Vec<String> {
        let ours = layouts(&places, headers, flags);
        ours.into_iter()
            .filter(|(name, layout)| prebuilt.get(name).is_some_and(|theirs| theirs != layout))
            .map(|(name, _)| name)
            .collect()
    };

    assert_eq!(differing(&headers, &["-I".as_ref(), &places.llc.with_file_name("include")]), [""; 0]);

    // The check can fail: without the layout patch, it finds what that patch is for.
    let unpatched = differing(
        &["ScheduleDAG", "TargetLowering", "GlobalISel/LegalizerInfo"]
            .map(|name| format!("#include \"llvm/CodeGen/{name}.h\"\n"))
            .concat(),
        &[],
    );
    for name in ["llvm::LegalizeRuleSet", "llvm::ScheduleDAG", "vtable of llvm_TargetLowering"] {
        assert!(unpatched.iter().any(|found| found == name), "no {name} in {unpatched:?}");
    }
}
