fn main() -> std::process::ExitCode {
    wisel::main()
}
