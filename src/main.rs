//! The `stateguard` program.

fn main() -> std::process::ExitCode {
    stateguard::run()
}
