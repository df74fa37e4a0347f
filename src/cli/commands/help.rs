//! `stateguard help`, and the pages that list the commands by what people want to do.

use std::fmt::Write;

use crate::{
    cli::{Answer, output},
    error::{Error, Result},
    report::{BOLD, paint},
};

type Group = (&'static str, &'static [&'static str]);

/// All that a newcomer needs.
const FIRST: [Group; 3] = [
    ("Protect a project", &["setup"]),
    ("See what happened", &["status", "log"]),
    ("Get work back", &["salvage", "restore", "accept"]),
];
/// The first page only names these.
const NEXT: [Group; 3] = [
    (
        "Look closer",
        &["browse", "show", "backups", "brief", "doctor"],
    ),
    (
        "Choose what is guarded",
        &["add", "remove", "approve", "suspend", "resume"],
    ),
    ("Start over, or keep", &["restart", "snapshot"]),
];
const REST: [Group; 4] = [
    (
        "Write safely, for agents and scripts",
        &["apply", "advance"],
    ),
    ("Check a change, here or in CI", &["check", "audit"]),
    (
        "Set up one part by hand",
        &[
            "init",
            "watch",
            "service",
            "hooks",
            "merge-driver",
            "completions",
            "manual",
            "stores",
        ],
    ),
    ("What other programs run", &["daemon", "hook", "mcp"]),
];

/// Explain a command, or list them all
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard help restore
  stateguard help --all")]
pub struct Args {
    #[arg(value_name = "COMMAND")]
    names: Vec<String>,
    /// List every command and option
    #[arg(long, short, conflicts_with = "names")]
    all: bool,
}

impl Args {
    pub(super) fn run(self, mut parser: clap::Command) -> Result<Answer> {
        if self.names.is_empty() {
            let page = if self.all {
                whole_page(parser)
            } else {
                first_page(parser)
            };
            return output::print(&page).map(|()| Answer::Yes);
        }
        parser.build();
        let mut command = &mut parser;
        for name in &self.names {
            command = command.find_subcommand_mut(name).ok_or_else(|| {
                Error::new(
                    format!("there is no command `{name}`"),
                    "`stateguard help --all` lists them",
                )
            })?;
        }
        output::print(&command.render_long_help().ansi().to_string()).map(|()| Answer::Yes)
    }
}

pub fn first_page(mut parser: clap::Command) -> String {
    parser.build();
    let mut page = opening(&parser) + &groups(&parser, &FIRST) + "\n";
    for (title, names) in NEXT {
        _ = writeln!(
            page,
            "{}  {}",
            paint(BOLD, format!("{title:22}")),
            names.join(", ")
        );
    }
    page + "\n`stateguard COMMAND --help` explains one, and `stateguard help --all` lists all.\n"
}

fn whole_page(mut parser: clap::Command) -> String {
    parser.build();
    let all = [&FIRST[..], &NEXT, &REST].concat();
    let page = opening(&parser) + &groups(&parser, &all);
    let mut options = parser.help_template("{options}{after-help}");
    format!(
        "{page}{}\n{}",
        paint(BOLD, "Options"),
        options.render_help().ansi()
    )
}

fn opening(parser: &clap::Command) -> String {
    let about = parser.get_about().cloned().unwrap_or_default();
    format!("{about}\n\nUsage: stateguard [-C DIR] [--file PATH] [--json] COMMAND\n\n")
}

fn groups(parser: &clap::Command, groups: &[Group]) -> String {
    let width = groups
        .iter()
        .flat_map(|(_, names)| *names)
        .map(|name| name.len())
        .max()
        .unwrap_or(0);
    let mut text = String::new();
    for (title, names) in groups {
        _ = writeln!(text, "{}", paint(BOLD, title));
        for name in *names {
            let about = parser
                .find_subcommand(name)
                .and_then(clap::Command::get_about);
            _ = writeln!(
                text,
                "  {name:width$}  {}",
                about.cloned().unwrap_or_default()
            );
        }
    }
    text
}
