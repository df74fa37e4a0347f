//! Quotes the words of a command line.
//!
//! On Windows a person's shell is PowerShell, and an agent's is that or Git Bash. So a word is spelt
//! for both where that can be done, and otherwise for PowerShell.

use super::plain;

/// PowerShell takes the curly ones for quotation marks too.
const SINGLE_QUOTES: [char; 5] = ['\'', '‘', '’', '‚', '‛'];
const SPECIAL_IN_DOUBLE_QUOTES: [char; 6] = ['$', '`', '"', '“', '”', '„'];

/// One argument of a command that a person or an agent is to type on this system.
pub fn shell_word(word: &str) -> String {
    if cfg!(windows) {
        windows_word(word)
    } else {
        posix_word(word)
    }
}

/// The first word of such a command.
pub fn program_word(program: &str) -> String {
    if cfg!(windows) {
        windows_program(program)
    } else {
        posix_word(program)
    }
}

/// One word of a command for `sh`, which git uses on every system.
pub fn posix_word(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| plain(word), Into::into)
}

fn windows_word(word: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "._-:/".contains(c);
    // PowerShell splits what looks like an option at a dot or a colon.
    if !word.is_empty() && !word.starts_with('-') && word.chars().all(is_plain) {
        return word.to_owned();
    }
    // Windows PowerShell 5.1 passes this on in double quotes, and the backslash would escape the last.
    let word = match word.strip_suffix('\\').filter(|_| word.contains(' ')) {
        Some(folder) => format!("{folder}/"),
        None => word.to_owned(),
    };
    let is_special_to_bash = word.contains('!') || word.contains(r"\\") || word.ends_with('\\');
    let fits_double_quotes = !word.contains(SPECIAL_IN_DOUBLE_QUOTES) && !is_special_to_bash;
    if word.contains(SINGLE_QUOTES) && fits_double_quotes {
        format!("\"{word}\"")
    } else {
        in_single_quotes(&word)
    }
}

/// PowerShell doubles a quotation mark to escape it, which bash does not understand.
fn in_single_quotes(word: &str) -> String {
    let escape = |word: String, quote: &char| word.replace(*quote, &format!("{quote}{quote}"));
    format!("'{}'", SINGLE_QUOTES.iter().fold(word.to_owned(), escape))
}

fn windows_program(program: &str) -> String {
    windows_path(program).unwrap_or_else(|| format!("& {}", in_single_quotes(program)))
}

/// Quotes each part of the path by itself, as in `C:/"Program Files"/stateguard.exe`. PowerShell
/// takes a command that starts with a quote for a string, and its `&` would break the other shells.
/// Nothing if a part fits in neither kind of quotes.
pub fn windows_path(path: &str) -> Option<String> {
    let quote = |part: &str| {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-:".contains(c);
        if part.chars().all(is_plain) {
            Some(part.to_owned())
        } else if !part.contains(SPECIAL_IN_DOUBLE_QUOTES) {
            Some(format!("\"{part}\""))
        } else if !part.contains(SINGLE_QUOTES) {
            Some(format!("'{part}'"))
        } else {
            None
        }
    };
    let parts: Vec<_> = path.split(['/', '\\']).map(quote).collect::<Option<_>>()?;
    Some(parts.join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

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
}
