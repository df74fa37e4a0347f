//! The command line. Each command parses, calls the layers below, and prints.

mod answer;
mod arrival;
mod browse;
mod choice;
mod commands;
mod context;
mod doctor;
mod draft;
mod each_file;
mod going_back;
mod guarding;
mod logging;
mod output;
mod progress;
mod project;
mod removed_worktrees;
mod setup;
mod time;
mod writing;

use std::{path::PathBuf, process::ExitCode};

use clap::{CommandFactory, Parser};

use self::{answer::Answer, commands::Command, context::Context};
use crate::{
    error::Reader,
    report::{BAD, BOLD, paint},
    text::plain,
};

/// Guards the files in which AI coding agents keep their progress
///
/// A write that breaks a file is undone, one that loses work is listed, and each good one is backed up.
#[derive(Parser)]
#[command(
    name = "stateguard",
    bin_name = "stateguard",
    version,
    disable_help_subcommand = true,
    after_help = "Exit codes: 0 fine; 1 the answer is no; 2 the command could not do its job."
)]
struct Cli {
    /// Start in this folder
    #[arg(
        short = 'C',
        global = true,
        value_name = "DIR",
        help_heading = "Global options"
    )]
    folder: Option<PathBuf>,
    /// Only this guarded file
    #[arg(
        long,
        global = true,
        value_name = "PATH",
        help_heading = "Global options"
    )]
    file: Vec<PathBuf>,
    /// Print JSON
    #[arg(long, global = true, help_heading = "Global options")]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

/// Runs the command that this process was started with.
pub fn run() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        // Exit code 2 would block the agent's tool.
        Err(error) if is_call_of_hook() => {
            error.print().ok();
            return ExitCode::SUCCESS;
        }
        Err(error) if is_about_no_command(&error) => {
            let page = commands::help::first_page(Cli::command());
            if error.use_stderr() {
                output::print_stderr(&page);
            } else {
                output::print(&page).ok();
            }
            return ExitCode::from(if error.use_stderr() { 2 } else { 0 });
        }
        Err(error) => error.exit(),
    };
    if !cli.command.keeps_running() {
        logging::start_for_command();
    }
    if let Command::Hook(hook) = &cli.command {
        return hook.answer();
    }
    let outcome = Context::new(cli.folder, cli.file, cli.json).and_then(|context| {
        cli.command
            .run(&context, Cli::command)
            .map_err(|error| error.for_reader(&context.reader()))
    });
    match outcome {
        Ok(Answer::Yes) => ExitCode::SUCCESS,
        Ok(Answer::No) => ExitCode::from(1),
        Err(error) => {
            output::print_stderr(&format!(
                "{} {}\n{} {}\n",
                paint(BAD.bold(), "error:"),
                plain(&error.message),
                paint(BOLD, "hint:"),
                plain(&error.hint.render(&Reader::default()))
            ));
            for choice in &error.choices {
                output::print_stderr(&format!("  {}\n", plain(choice)));
            }
            ExitCode::from(2)
        }
    }
}

/// Whether help is due, and no command is named.
fn is_about_no_command(error: &clap::Error) -> bool {
    use clap::error::ErrorKind::{DisplayHelp, DisplayHelpOnMissingArgumentOrSubcommand};
    let is_a_command = |word: std::ffi::OsString| Cli::command().find_subcommand(word).is_some();
    matches!(
        error.kind(),
        DisplayHelp | DisplayHelpOnMissingArgumentOrSubcommand
    ) && !std::env::args_os().skip(1).any(is_a_command)
}

/// Whether the command is `hook`, however wrong its arguments are.
fn is_call_of_hook() -> bool {
    let matches = Cli::command().ignore_errors(true).try_get_matches();
    matches.is_ok_and(|matches| matches.subcommand_name() == Some("hook"))
}
