//! The quoting for Windows, as the real shells read it.

use super::shell::*;

/// Each word, and the one spelling that PowerShell and bash both read as that word.
const FOR_BOTH: [(&str, &str); 11] = [
    ("specs/001-ação/tasks.md", "specs/001-ação/tasks.md"),
    ("0x10", "0x10"),
    ("-a.b", "'-a.b'"),
    ("a,b", "'a,b'"),
    ("@plan.md", "'@plan.md'"),
    ("stash@{0}:plan.md", "'stash@{0}:plan.md'"),
    (r"C:\shop\plan.md", r"'C:\shop\plan.md'"),
    (r"\\server\c$\R&D (x86)", r"'\\server\c$\R&D (x86)'"),
    (r"C:\a `b` $c; #d!", r"'C:\a `b` $c; #d!'"),
    (r"C:\Ana's shop", r#""C:\Ana's shop""#),
    (r"C:\Ana’s shop", r#""C:\Ana’s shop""#),
];
const FOR_POWERSHELL: [(&str, &str); 2] = [
    (r"C:\Ana's $5", r"'C:\Ana''s $5'"),
    (r"\\server\Ana’s", r"'\\server\Ana’’s'"),
];

#[test]
fn a_word_is_quoted_for_windows_only_as_it_needs() {
    for (word, spelt) in FOR_BOTH.into_iter().chain(FOR_POWERSHELL) {
        assert_eq!(windows_word(word), spelt);
    }
    assert_eq!(windows_word(r"C:\my shop\"), r"'C:\my shop/'");
}

/// Has a program in `folder` print each word on a line.
#[cfg(unix)]
fn assert_passes_on(shell: &[&str], start: &str, folder: &str, words: &[(&str, &str)]) {
    let scratch = tempfile::tempdir().unwrap();
    let program = scratch.path().join(folder).join("printf");
    std::fs::create_dir(program.parent().unwrap()).unwrap();
    std::os::unix::fs::symlink("/usr/bin/printf", &program).unwrap();
    let mut line = format!(
        r"{start}{} '%s\n'",
        windows_program(program.to_str().unwrap())
    );
    line.extend(
        words
            .iter()
            .map(|(word, _)| format!(" {}", windows_word(word))),
    );
    let output = std::process::Command::new(shell[0])
        .args(&shell[1..])
        .arg(&line)
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("HOME", scratch.path())
        .env("POWERSHELL_TELEMETRY_OPTOUT", "1")
        .env("POWERSHELL_UPDATECHECK", "Off")
        .env("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1")
        .output()
        .unwrap();
    let expected = String::from_iter(words.iter().map(|(word, _)| format!("{word}\n")));
    assert_eq!(
        String::from_utf8_lossy(&output.stdout),
        expected,
        "{line}: {output:?}"
    );
}

#[test]
#[cfg(unix)]
fn bash_reads_the_words_for_windows() {
    assert_passes_on(&["bash", "-c"], "", "Ana's (x86) files", &FOR_BOTH);
}

#[test]
#[cfg(unix)]
fn powershell_reads_the_words_for_windows() {
    if which::which("pwsh").is_err() {
        let may_skip = std::env::var_os("STATEGUARD_SKIP_NONE").is_none();
        return assert!(may_skip, "this test needs pwsh");
    }
    let words = [&FOR_BOTH[..], &FOR_POWERSHELL].concat();
    // `Legacy` passes arguments as Windows PowerShell 5.1 does.
    for (way, folder) in [("Standard", "Ana's (x86) files"), ("Legacy", "Ana's $5")] {
        let start = format!("$PSNativeCommandArgumentPassing = '{way}'; ");
        assert_passes_on(&["pwsh", "-NoProfile", "-Command"], &start, folder, &words);
    }
}
