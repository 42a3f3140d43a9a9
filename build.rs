fn main() {
    // `include_dir!` does not notice a file that is added or removed.
    println!("cargo::rerun-if-changed=td");
    println!("cargo::rerun-if-changed=llvm-patches");
    // The LLVM that llvm-sys links is the first place to look for the tools.
    let config = std::env::var("DEP_LLVM_19_CONFIG_PATH").unwrap_or_default();
    println!("cargo::rustc-env=WISEL_LLVM_CONFIG={config}");
}
