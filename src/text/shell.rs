//! Quotes the words of a command line.
//!
//! On Windows a person's shell is PowerShell, and an agent's is that or Git Bash. So a word is spelt
//! for both where that can be done, and otherwise for PowerShell.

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
    shlex::try_quote(word).map_or_else(|_| word.escape_default().to_string(), Into::into)
}

pub(super) fn windows_word(word: &str) -> String {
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

pub(super) fn windows_program(program: &str) -> String {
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
