//! Finds the plain steps of a shell command that remove a file or write all of it. Any other step is
//! judged after it has run.

use std::path::{Component, Path, PathBuf};

use super::{
    edit::Prediction,
    shell::{FileName, fits},
};

/// What a command does to one path, which may have globs.
pub struct Effect {
    target: PathBuf,
    is_recursive: bool,
    /// Nothing for a removal.
    text: Option<String>,
}

impl Effect {
    /// What would be at this resolved path afterwards, if the effect reaches it.
    pub fn on(&self, file: FileName) -> Option<Prediction> {
        let mut names = file.path.iter().map(|name| name.to_string_lossy());
        let mut parts = self.target.iter().map(|part| part.to_string_lossy());
        // The shell's star passes over hidden names.
        let matches = |part: &str, name: &str| {
            fits(part, name, file.ignores_case) && (part.starts_with('.') || !name.starts_with('.'))
        };
        let is_reached = parts.all(|part| names.next().is_some_and(|name| matches(&part, &name)))
            && (self.is_recursive || names.next().is_none());
        is_reached.then(|| self.text.clone().map_or(Prediction::Gone, Prediction::Text))
    }

    /// The folder that it removes with the file, if it does.
    pub fn folder_around<'a>(&self, file: &'a Path) -> Option<&'a Path> {
        let depth = file
            .iter()
            .count()
            .checked_sub(self.target.iter().count())?;
        file.ancestors().nth(depth).filter(|_| depth > 0)
    }
}

/// `folder` is where the command starts.
pub fn effects(command: &str, folder: &Path) -> Vec<Effect> {
    let (mut effects, mut folder) = (Vec::new(), folder.to_owned());
    let mut lines = command.lines();
    while let Some(line) = lines.next() {
        for step in line.split([';', '&', '|']) {
            let (step, end) = step
                .split_once("<<")
                .map_or((step, None), |(step, rest)| (step, Some(rest)));
            let (end, redirection) = end.map_or((None, ""), |rest| {
                let (end, after) = rest
                    .trim_start()
                    .split_once([' ', '>'])
                    .unwrap_or((rest.trim_start(), ""));
                (Some(end), after)
            });
            let text = end.map(|end| here_document(end, &mut lines));
            let words = shlex::split(&format!("{step} {redirection}").replace('>', " "))
                .unwrap_or_default();
            match Vec::from_iter(words.iter().map(String::as_str))[..] {
                ["cd", target] => folder = normal(&folder, target),
                // Whoever copies or moves files first may be putting them somewhere safe.
                ["cp" | "mv" | "tar" | "rsync" | "zip", ..] => return effects,
                ["git", "rm", ref arguments @ ..] if arguments.contains(&"--cached") => {}
                ["rm" | "/bin/rm" | "/usr/bin/rm", ref arguments @ ..]
                | ["git", "rm", ref arguments @ ..] => effects.extend(removals(arguments, &folder)),
                ["cat", target] if !line.contains(">>") && line.contains('>') => {
                    effects.extend(text.flatten().map(|text| Effect {
                        target: normal(&folder, target),
                        is_recursive: false,
                        text: Some(text),
                    }));
                }
                _ => {}
            }
        }
    }
    effects
}

fn removals(arguments: &[&str], folder: &Path) -> Vec<Effect> {
    let (options, targets): (Vec<&str>, _) =
        arguments.iter().partition(|word| word.starts_with('-'));
    let is_recursive = options.iter().any(|option| {
        *option == "--recursive" || (!option.starts_with("--") && option.contains(['r', 'R']))
    });
    let removal = |target| Effect {
        target: normal(folder, target),
        is_recursive,
        text: None,
    };
    targets.into_iter().map(removal).collect()
}

/// Takes the lines up to `end`. They are the text, unless the shell would fill something in.
fn here_document<'a>(end: &str, lines: impl Iterator<Item = &'a str>) -> Option<String> {
    let word = end.trim_matches(['\'', '"']);
    let text = String::from_iter(
        lines
            .take_while(|line| *line != word)
            .flat_map(|line| [line, "\n"]),
    );
    (word != end || !text.contains(['$', '`', '\\'])).then_some(text)
}

fn normal(folder: &Path, target: &str) -> PathBuf {
    let mut path = PathBuf::new();
    for part in folder.join(target).components() {
        match part {
            Component::ParentDir => _ = path.pop(),
            part => path.push(part),
        }
    }
    path
}

#[test]
fn finds_what_a_plain_command_would_leave_of_a_file() {
    let file = FileName {
        path: Path::new("/shop/specs/002 pay/tasks.md"),
        ignores_case: false,
    };
    let text = |text: &str| Some(Prediction::Text(text.into()));
    for (command, expected) in [
        ("rm 'specs/002 pay/tasks.md'", Some(Prediction::Gone)),
        ("rm -rf specs/", Some(Prediction::Gone)),
        (
            "make && cd specs && rm -r ./00* 2>/dev/null",
            Some(Prediction::Gone),
        ),
        ("rm -f specs/*/*.md", Some(Prediction::Gone)),
        ("cd docs; rm --recursive ../specs", Some(Prediction::Gone)),
        (
            "cat > specs/*/tasks.md <<'EOF'\n# $5\nEOF\nls",
            text("# $5\n"),
        ),
        (
            "cat <<END >'specs/002 pay/tasks.md'\n# Plan\nEND",
            text("# Plan\n"),
        ),
        ("cat > specs/*/tasks.md <<EOF\n$PLAN\nEOF", None),
        ("cat >> specs/*/tasks.md <<EOF\nmore\nEOF", None),
        ("cat > clean.sh <<EOF\nrm -rf specs\nEOF", None),
        ("git rm -rq specs", Some(Prediction::Gone)),
        ("git rm -r --cached specs", None),
        ("rm -r {docs,specs}", Some(Prediction::Gone)),
        ("rm --force specs", None),
        ("rm -rf specs/001 tasks.md", None),
        ("cp -r specs archive && rm -r specs", None),
        ("echo rm -rf specs", None),
    ] {
        let found = effects(command, Path::new("/shop"));
        assert_eq!(
            found.iter().find_map(|effect| effect.on(file)),
            expected,
            "{command}"
        );
    }
}
