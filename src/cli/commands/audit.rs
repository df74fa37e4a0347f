//! `stateguard audit`

use std::collections::{BTreeMap, BTreeSet};

use clap::{Arg, ArgAction, ArgMatches, Command};

use crate::{
    cli::{Answer, Context, output, progress::Progress},
    error::Result,
    git::Scope,
    inspect::audit::{Audit, Audited, audit},
    report::{BAD, WARN, entry::reasons, paint},
    text::{count, plain, shell_word, some_of},
};

/// Judge the files' git history, or what is about to be committed
///
/// The exit code is 1 if a commit breaks a rule.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard audit                              All of this branch
  stateguard audit origin/main..HEAD            A pull request
  stateguard audit --branches --not --remotes   What is not pushed yet
  stateguard audit --staged                     As a pre-commit check")]
pub struct Args {
    /// Judge what is staged
    #[arg(long, conflicts_with = REVISIONS)]
    staged: bool,
    #[command(flatten)]
    revisions: Revisions,
}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let scope = if self.staged {
            Scope::Staged
        } else {
            Scope::Revisions(&self.revisions.0)
        };
        let mut files = context.files_to_judge()?;
        // An agent's own folder may be in a repository too, but the revisions are not about that one.
        files.retain(|guarded| guarded.owner.is_none() || context.file.is_some());
        let progress = Progress::start("Auditing");
        let Audit {
            commits,
            shallow_boundary,
        } = audit(&files, &scope, &|done, total| {
            progress.set_count(done, total)
        })?;
        drop(progress);
        for commit in &commits {
            context.report(commit, &describe(commit))?;
        }
        let distinct = |is_counted: fn(&&Audited) -> bool| {
            let counted = commits.iter().filter(is_counted);
            BTreeSet::from_iter(counted.map(|it| if self.staged { &it.file } else { &it.commit }))
                .len()
        };
        let (judged, rejected) = (distinct(|_| true), distinct(|it| !it.violations.is_empty()));
        if !context.json {
            output::print(&format!(
                "{} judged, {rejected} rejected.\n",
                count(judged, if self.staged { "staged file" } else { "commit" })
            ))?;
        }
        if !shallow_boundary.is_empty() {
            let commits: Vec<_> = shallow_boundary.iter().map(|id| short(id)).collect();
            output::print_stderr(&format!(
                "{} this is a shallow clone, so a loss in or before {} cannot be seen\n\
                 hint: run `{} fetch --unshallow`, then audit again\n",
                paint(WARN, "warning:"),
                some_of(&commits, 3),
                context.reader().git
            ));
        }
        if self.staged && rejected > 0 {
            output::print_stderr(&format!(
                "hint: if this change is meant, commit it with `{} commit --no-verify`\n",
                context.reader().git
            ));
        }
        Ok((rejected == 0).into())
    }
}

fn short(commit: &str) -> String {
    commit.chars().take(10).collect()
}

/// Returns an empty string for a commit with no violations or warnings.
fn describe(commit: &Audited) -> String {
    let word = match (commit.violations.is_empty(), commit.warnings.is_empty()) {
        (true, true) => return String::new(),
        (true, false) => paint(WARN.bold(), "warning"),
        (false, _) => paint(BAD.bold(), "rejected"),
    };
    let mut text = format!(
        "{word} {}  {}  {}\n{}",
        short(&commit.commit),
        plain(&commit.file),
        plain(&commit.subject),
        reasons(&commit.violations, &commit.warnings, 20)
    );
    if let (Some(kept_in), Some(name)) = (&commit.kept_in, &commit.kept_as) {
        let kept_in = short(kept_in);
        text += &format!(
            "  {kept_in} still has it: git show {}\n",
            shell_word(&format!("{kept_in}:{}", plain(name)))
        );
    }
    text
}

/// The words that tell git which commits to list. They stay in the order typed, since `--not` and
/// `--exclude` apply to what follows them; clap's derive would lose that.
struct Revisions(Vec<String>);

/// The id of the group that holds the positional arguments and all of `OPTIONS`.
const REVISIONS: &str = "revisions";
/// The id of the positional arguments.
const NAMES: &str = "names";

/// An option that is passed on to git.
struct GitOption {
    name: &'static str,
    value: Value,
    /// Whether it names commits, and so takes the place of the default, HEAD.
    names_commits: bool,
    help: &'static str,
}

/// What an option takes, with its name in the help.
enum Value {
    None,
    Optional(&'static str),
    Required(&'static str),
}

/// No other option reaches git, because some write files (`--output`) or change what it prints.
const OPTIONS: [GitOption; 9] = [
    GitOption {
        name: "all",
        value: Value::None,
        names_commits: true,
        help: "Every ref, and HEAD",
    },
    GitOption {
        name: "branches",
        value: Value::Optional("GLOB"),
        names_commits: true,
        help: "Every branch, or those that match",
    },
    GitOption {
        name: "tags",
        value: Value::Optional("GLOB"),
        names_commits: true,
        help: "Every tag, or those that match",
    },
    GitOption {
        name: "remotes",
        value: Value::Optional("GLOB"),
        names_commits: true,
        help: "Every remote branch, or those that match",
    },
    GitOption {
        name: "glob",
        value: Value::Required("GLOB"),
        names_commits: true,
        help: "The refs that match",
    },
    GitOption {
        name: "exclude",
        value: Value::Required("GLOB"),
        names_commits: false,
        help: "Leave these refs out of the next of the options above",
    },
    GitOption {
        name: "not",
        value: Value::None,
        names_commits: false,
        help: "Leave out the history of the revisions that follow",
    },
    GitOption {
        name: "since",
        value: Value::Required("DATE"),
        names_commits: false,
        help: "Only commits after this date",
    },
    GitOption {
        name: "until",
        value: Value::Required("DATE"),
        names_commits: false,
        help: "Only commits before this date",
    },
];

impl GitOption {
    fn argument(&self) -> Arg {
        let argument = Arg::new(self.name)
            .long(self.name)
            .help(self.help)
            .help_heading("Revision options")
            .action(ArgAction::Append);
        // clap records positions only for values, so give an option without a value an empty one.
        match self.value {
            Value::None => argument.num_args(0).default_missing_value(""),
            Value::Optional(name) => argument
                .value_name(name)
                .num_args(0..=1)
                .require_equals(true)
                .default_missing_value(""),
            Value::Required(name) => argument
                .value_name(name)
                .value_parser(clap::builder::NonEmptyStringValueParser::new()),
        }
    }

    fn word(&self, value: &str) -> String {
        if value.is_empty() {
            format!("--{}", self.name)
        } else {
            format!("--{}={value}", self.name)
        }
    }
}

/// After `--`, clap takes any word for a revision, but git would still take it for an option.
fn revision_name(word: &str) -> std::result::Result<String, &'static str> {
    if word.starts_with('-') {
        return Err("a revision does not start with `-`");
    }
    Ok(word.to_owned())
}

impl clap::Args for Revisions {
    fn augment_args(command: Command) -> Command {
        let names = Arg::new(NAMES)
            .value_name("REVISIONS")
            .help("Revisions, as `git log` takes them [default: HEAD]")
            .action(ArgAction::Append)
            .value_parser(revision_name);
        let group = clap::ArgGroup::new(REVISIONS)
            .multiple(true)
            .arg(NAMES)
            .args(OPTIONS.map(|option| option.name));
        command
            .arg(names)
            .args(OPTIONS.iter().map(GitOption::argument))
            .group(group)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Revisions {
    fn from_arg_matches(matches: &ArgMatches) -> std::result::Result<Self, clap::Error> {
        let given = |id| {
            let positions = matches.indices_of(id).into_iter().flatten();
            positions.zip(matches.get_many::<String>(id).into_iter().flatten())
        };
        let mut words: BTreeMap<_, _> = given(NAMES)
            .map(|(position, name)| (position, name.clone()))
            .collect();
        let mut names_commits = !words.is_empty();
        for option in &OPTIONS {
            for (position, value) in given(option.name) {
                words.insert(position, option.word(value));
                names_commits |= option.names_commits;
            }
        }
        let mut words: Vec<_> = words.into_values().collect();
        if !names_commits {
            words.insert(0, "HEAD".into());
        }
        Ok(Self(words))
    }

    fn update_from_arg_matches(
        &mut self,
        matches: &ArgMatches,
    ) -> std::result::Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
