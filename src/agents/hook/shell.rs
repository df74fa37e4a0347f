//! Tells from a shell command's words what it does with a file. It does not parse the shell's
//! language, so whatever it does not recognise counts as reading, which holds nobody to anything.

use std::path::Path;

use crate::{text, workspace::GuardedFile};

/// Programs that show nothing of a file that they are given.
const BLIND_PROGRAMS: [&str; 13] = [
    "ls",
    "wc",
    "stat",
    "test",
    "touch",
    "chmod",
    "du",
    "sha256sum",
    "git add",
    "git commit",
    "git status",
    "sed -i",
    "perl -pi",
];
/// Programs that replace their last argument.
const COPYING_PROGRAMS: [&str; 3] = ["cp", "mv", "install"];
/// The words that come before a path that is written anew, and those that come after one.
const BEFORE_TARGET: [&str; 5] = [">", "tee", "writeFileSync", "Set-Content", "Out-File"];
const AFTER_TARGET: [&str; 3] = ["w", "wb", ".write_text"];
/// What can end a path, apart from white space.
const DELIMITERS: &str = "\"'`()=,<";

/// If a command names the file several times, the greatest of these counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Use {
    /// It writes the whole file from something else, as `cp draft FILE` does.
    Saves,
    /// It shows nothing of the file, and changes it only as it is now, as `sed -i` does.
    Touches,
    Reads,
}

/// A file that a command may name.
#[derive(Clone, Copy)]
pub struct FileName<'a> {
    pub path: &'a Path,
    pub ignores_case: bool,
}

impl<'a> FileName<'a> {
    pub fn of(guarded: &'a GuardedFile) -> Self {
        Self {
            path: &guarded.path,
            ignores_case: guarded.ignores_case,
        }
    }
}

/// Nothing if the command does not name the file.
pub fn use_of(command: &str, file: FileName) -> Option<Use> {
    let is_end_of = |path: &str, of: &str| is_end_of(path, of, file.ignores_case);
    let file = file.path.to_string_lossy();
    let piece = last_piece(&file);
    let (mut found, mut folder) = (None, String::new());
    for line in command.lines() {
        let spaced = choices_as_stars(line)
            .replace(">>", " » ")
            .replace('>', " > ");
        for step in spaced.split([';', '|', '&']) {
            let words = Vec::from_iter(step.split(is_delimiter).filter(|word| !word.is_empty()));
            if let ["cd", target] = words[..] {
                folder = format!("{target}/");
                continue;
            }
            for (place, word) in words.iter().enumerate() {
                let path = if word.starts_with('/') {
                    word.to_string()
                } else {
                    format!("{folder}{word}")
                };
                if is_end_of(&path, &file) || (piece != file && is_end_of(word, piece)) {
                    found = found.max(Some(use_at(&words, place)));
                }
            }
        }
        // The rest is the text that is saved.
        if found == Some(Use::Saves) && line.contains("<<") {
            break;
        }
    }
    found
}

/// A path is split at its spaces like all else, so only its last piece can be found.
pub fn last_piece(path: &str) -> &str {
    path.rsplit(is_delimiter).next().unwrap_or_default()
}

/// The globs that a command may have for the name of a file.
pub fn globs_in(command: &str) -> Vec<String> {
    let command = choices_as_stars(command);
    let words = command.split(|c| is_delimiter(c) || "/\\;|&>".contains(c));
    words
        .filter(|word| word.contains('*'))
        .map(Into::into)
        .collect()
}

/// A comma ends a word here, so `{tasks,plan}.md` is taken for `*.md`.
fn choices_as_stars(command: &str) -> String {
    let is_in_name = |c: char| c.is_alphanumeric() || ",.-_".contains(c);
    let mut parts = command.split('{');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.split_once('}') {
            Some((choices, rest)) if choices.contains(',') && choices.chars().all(is_in_name) => {
                text.extend(["*", rest]);
            }
            _ => text.extend(["{", part]),
        }
    }
    text
}

fn is_delimiter(c: char) -> bool {
    c.is_whitespace() || DELIMITERS.contains(c)
}

fn use_at(words: &[&str], place: usize) -> Use {
    let before = place
        .checked_sub(1)
        .map(|place| words[place])
        .unwrap_or_default();
    let after = words.get(place + 1).copied();
    let runs = |program: &&str| {
        program
            .split(' ')
            .zip(words)
            .all(|(wanted, word)| wanted == *word)
    };
    let is_target = BEFORE_TARGET.contains(&before.rsplit('.').next().unwrap_or_default())
        || after.is_some_and(|after| AFTER_TARGET.contains(&after))
        || (after.is_none() && COPYING_PROGRAMS.iter().any(runs));
    if is_target {
        Use::Saves
    } else if before == "»" || BLIND_PROGRAMS.iter().any(runs) {
        Use::Touches
    } else {
        Use::Reads
    }
}

/// A command may run in any folder, so only the end of a path is compared, back to any part that the
/// shell fills in.
pub fn is_end_of(path: &str, file: &str, ignores_case: bool) -> bool {
    let is_known = |part: &&str| !part.contains(['$', '~']) && !matches!(*part, ".." | "**");
    let parts = path.rsplit(['/', '\\']).take_while(is_known);
    let parts = Vec::from_iter(parts.filter(|part| !matches!(*part, "" | ".")));
    let mut names = file.rsplit(['/', '\\']);
    // A lone star is more often a sign of multiplication or a bullet.
    !matches!(parts[..], [] | ["*"])
        && parts.iter().all(|part| {
            names
                .next()
                .is_some_and(|name| fits(part, name, ignores_case))
        })
}

/// Whether one part of a path is this name, or a glob for it.
pub fn fits(part: &str, name: &str, ignores_case: bool) -> bool {
    if ignores_case {
        return fits(&text::fold(part), &text::fold(name), false);
    }
    // The crate takes a glob that starts with `!` for its opposite.
    let is_glob = part.contains(['*', '{']) && !part.starts_with('!');
    part == name || (is_glob && fast_glob::glob_match(part, name))
}

#[test]
fn only_a_command_that_never_looks_at_the_file_saves_it() {
    let file = FileName {
        path: Path::new("/home/ana/shop/specs/002/tasks.md"),
        ignores_case: false,
    };
    for (expected, commands) in [
        (
            Some(Use::Saves),
            &[
                "cp ../draft specs/002/tasks.md",
                "cd specs/002 && mv -f /tmp/new ./tasks.md",
                "cat >tasks.md <<'EOF'\n# About tasks.md\nEOF",
                "make-plan | tee \"$DIR/tasks.md\"",
                "python3 -c \"open('specs/002/tasks.md', 'w').write(plan)\"",
                "node -e \"fs.writeFileSync('tasks.md', plan)\"",
            ][..],
        ),
        (
            Some(Use::Touches),
            &[
                "sed -i '/T007/d' tasks.md",
                "echo '- [ ] T8' >> tasks.md",
                "git add specs/002/tasks.md; wc -l tasks.md",
                "ls -l /home/ana/shop/specs/002/tasks.md",
            ],
        ),
        (
            Some(Use::Reads),
            &[
                "cat specs/002/*.md",
                "head specs/*/tasks.md",
                "cat specs/002/{plan,tasks}.md",
                "jq . tasks.md > new && mv new tasks.md",
                "cp tasks.md backup",
                "git diff tasks.md",
                r"type specs\002\tasks.md",
            ],
        ),
        (
            None,
            &[
                "cat specs/001/tasks.md",
                "cd specs/001 && cat tasks.md",
                "cp new old-tasks.md",
                "cat tasks.md.bak *.json",
                "echo 2 * 3",
            ],
        ),
    ] {
        for command in commands {
            assert_eq!(use_of(command, file), expected, "{command}");
        }
    }
    let (command, ignores_case) = (r"Set-Content Specs\002\Tasks.md", true);
    assert_eq!(use_of(command, file), None);
    assert_eq!(
        use_of(
            command,
            FileName {
                ignores_case,
                ..file
            }
        ),
        Some(Use::Saves)
    );
}
