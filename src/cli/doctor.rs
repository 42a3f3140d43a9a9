//! `setup` and `doctor`: the state of the machine.

use std::fmt::Write;

use serde::Serialize;
use serde_json::json;

use super::terminal::{BAD, GOOD, paint, plain};
use super::{Context, Status};
use crate::backend::Backend;
use crate::error::Result;
use crate::toolchain::Toolchain;
use crate::toolchain::cache::{self, Cache};
use crate::toolchain::llvm::{self, Llvm};
use crate::toolchain::source::Source;
use crate::verify::executor::cpu_name;
use crate::verify::runtime::Runtime;

pub fn clean(context: &Context) -> Result<Status> {
    let freed = Cache::clean()?;
    context.show(|| json!({ "freed_bytes": freed }), || format!("freed {} MB\n", freed >> 20)).map(|()| Status::Well)
}

pub fn setup(context: &Context) -> Result<Status> {
    let bench = context.bench()?;
    let Toolchain { llvm, cache, source, .. } = &bench.toolchain;
    Runtime::get(&bench.toolchain, context.progress)?;
    if let Some(named) = &context.common.llvm_source {
        Source::remember(named, cache)?;
    }
    let llc = bench.backend.command("llc");
    let data = || {
        json!({
            "llvm": llvm.version, "llvm_prefix": llvm.prefix.to_string_lossy(), "source": source.root.to_string_lossy(),
            "cache": cache.root().to_string_lossy(), "llc": llc.get_program().to_string_lossy(), "build": bench.backend.route,
        })
    };
    context
        .show(data, || plain(format!("the backend is ready: LLVM {} with {}\n", llvm.version, bench.folder.title())))?;
    Ok(Status::Well)
}

#[derive(Serialize)]
struct Item {
    name: &'static str,
    ok: bool,
    detail: String,
}

impl Item {
    fn new(name: &'static str, state: Result<String>) -> Self {
        Self { name, ok: state.is_ok(), detail: state.unwrap_or_else(|error| error.to_string().replace('\n', "; ")) }
    }
}

/// Fetches and builds nothing.
pub fn doctor(context: &Context) -> Result<Status> {
    let (llvm, cache) = (Llvm::find(), Cache::open());
    let has_avx512 = std::arch::is_x86_feature_detected!("avx512f");
    let mut items = Vec::new();
    if let Ok(llvm) = &llvm {
        // Bochs is for machines without AVX-512.
        let needs = llvm::NEEDS
            .iter()
            .filter(|need| !has_avx512 || !need.package.contains("bochs") && !need.package.contains("vgabios"));
        items.extend(needs.map(|need| Item::new(need.name, llvm.locate(*need).map(|path| path.display().to_string()))));
    }
    if let (Ok(llvm), Ok(cache)) = (&llvm, &cache) {
        let source = Source::existing(context.common.llvm_source.clone(), llvm, cache);
        let built = if source.is_some() { is_built(context) } else { Ok(false) };
        items.push(Item::new("source", Ok(source.map_or("not fetched yet".into(), |path| path.display().to_string()))));
        items.push(Item::new(
            "backend",
            built.map(|built| if built { "built" } else { "not built yet; `wisel setup` does that" }.into()),
        ));
    }
    items.insert(0, Item::new("LLVM", llvm.map(|llvm| format!("{} at {}", llvm.version, llvm.prefix.display()))));
    items.push(Item::new(
        "cache",
        cache.map(|cache| format!("{} ({} MB)", cache.root().display(), cache::size_of(cache.root()) >> 20)),
    ));
    items.push(Item::new(".td folder", context.folder().map(|folder| folder.title())));
    items
        .push(Item::new("CPU", Ok(format!("{}, {} AVX-512", cpu_name(), if has_avx512 { "with" } else { "without" }))));
    items.push(Item::new("executor", Ok(if has_avx512 { "native" } else { "Bochs, an emulator" }.into())));

    let ok = items.iter().all(|item| item.ok);
    let text = || {
        items.iter().fold(String::new(), |mut text, item| {
            let mark = if item.ok { paint(GOOD, "ok     ") } else { paint(BAD, "missing") };
            _ = writeln!(text, "{mark} {:<14} {}", item.name, plain(&item.detail));
            text
        })
    };
    context.show(|| json!({ "ok": ok, "avx512": has_avx512, "executor": if has_avx512 { "native" } else { "bochs" }, "items": items }), text)?;
    Ok(if ok { Status::Well } else { Status::Lacking })
}

fn is_built(context: &Context) -> Result<bool> {
    let toolchain = context.toolchain()?;
    Ok(context.folder().is_ok_and(|folder| Backend::is_built(&toolchain, &folder, context.common.full_build)))
}
