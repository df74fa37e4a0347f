//! `stateguard hook`

use std::{ffi::OsString, panic, path::PathBuf, process::ExitCode};

use crate::{
    agents::{
        Agent,
        hook::{self, Reply},
    },
    cli::output,
    workspace::home::Home,
};

/// The exit code that makes an agent read a reply on standard error.
const REPLY_CODE: u8 = 2;

/// Answer one call of an agent's hook; `hooks install` sets this up
///
/// It reads the agent's JSON on standard input, and exits with 0. Only a reply to Kiro, Windsurf,
/// Amazon Q or Aider can exit with 2, because they hear it in no other way.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard hook claude < payload.json")]
pub struct Args {
    agent: Agent,
    /// Use this folder in place of STATEGUARD_HOME
    #[arg(long, value_name = "DIR")]
    home: Option<PathBuf>,
    /// Exit with this code in place of 2
    #[arg(long, value_name = "CODE", default_value_t = REPLY_CODE)]
    exit_code: u8,
    /// What an agent or cmd.exe adds to the command.
    #[arg(hide = true, trailing_var_arg = true)]
    ignored: Vec<OsString>,
}

impl Args {
    /// No failure, not even a panic, shows in the exit code, since that could block the tool.
    pub fn answer(&self) -> ExitCode {
        let reply = panic::catch_unwind(|| {
            let home = match &self.home {
                Some(folder) => Ok(Home::in_folder(&std::path::absolute(folder).ok()?)),
                None => Home::find(),
            };
            hook::answer(&home.ok()?, self.agent, std::io::stdin())
        });
        match reply {
            Ok(Some(Reply::Print(text))) => {
                output::print_bytes((text + "\n").as_bytes()).ok();
            }
            Ok(Some(Reply::Fail(text))) => {
                output::print_stderr(&(text + "\n"));
                return ExitCode::from(self.exit_code);
            }
            Ok(None) | Err(_) => {}
        }
        ExitCode::SUCCESS
    }
}
