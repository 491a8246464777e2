fn main() -> std::process::ExitCode {
    toolscope::run()
}
