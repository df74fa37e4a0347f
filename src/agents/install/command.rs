//! The command by which an agent starts stateguard, and how to know such a command again.

use std::path::Path;

use serde_json::{Value, json};

use crate::{
    agents::Agent,
    error::{Error, Result},
    service::Program,
    text,
    workspace::home::Home,
};

/// The exit code that an installed command asks for in place of 2, and then turns into 2. A shell
/// or a damaged program can exit with 2 by itself, and that must not block a tool.
const REPLY_CODE: u8 = 77;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Shell {
    Sh,
    Powershell,
}

impl Shell {
    pub const NATIVE: Self = if cfg!(windows) {
        Self::Powershell
    } else {
        Self::Sh
    };
}

pub struct Launcher {
    pub program: String,
    /// The value of `STATEGUARD_HOME`, if it is set.
    home: Option<String>,
    pub shell: Shell,
}

impl Launcher {
    /// The bare name works for everyone who shares the settings file, so it is used if it can be.
    pub fn of_this_program() -> Result<Self> {
        Ok(Self {
            program: match Program::choose(&Home::find()?) {
                Program::OnPath(_) => "stateguard".into(),
                Program::Copy(copy) => copy.path().to_string_lossy().into(),
            },
            home: Home::chosen().map(|home| home.to_string_lossy().into()),
            shell: Shell::NATIVE,
        })
    }

    /// The paths in its commands that only this machine has.
    pub fn own_paths(&self) -> impl Iterator<Item = &String> {
        self.home
            .iter()
            .chain(Some(&self.program).filter(|program| *program != "stateguard"))
    }

    /// The variables that stateguard needs, as an object, or null if there are none.
    pub fn environment(&self) -> Value {
        match &self.home {
            Some(home) => json!({ "STATEGUARD_HOME": home }),
            None => Value::Null,
        }
    }

    /// Some agents block a tool whenever its hook fails, so the command never fails by accident.
    pub fn hook_command(&self, agent: Agent, uses_exit_code: bool) -> Result<String> {
        let mut command = match self.shell {
            Shell::Sh => self.start_in_sh(agent),
            Shell::Powershell => self.start_in_powershell(agent)?,
        };
        if uses_exit_code {
            command += &format!(" --exit-code {REPLY_CODE}");
        }
        command += &match (self.shell, uses_exit_code) {
            (Shell::Sh, false) => " || true".into(),
            (Shell::Sh, true) => format!(" ; test $? != {REPLY_CODE} || exit 2"),
            // With the space before it, cmd.exe passes `;` and the rest on as arguments, which
            // `hook` ignores.
            (Shell::Powershell, false) => " ; exit 0".into(),
            (Shell::Powershell, true) => {
                format!(" ; if ($LASTEXITCODE -eq {REPLY_CODE}) {{ exit 2 }} ; exit 0")
            }
        };
        Ok(command)
    }

    fn start_in_sh(&self, agent: Agent) -> String {
        let start = format!("{} hook {agent}", text::posix_word(&self.program));
        match &self.home {
            Some(home) => format!("STATEGUARD_HOME={} {start}", text::posix_word(home)),
            None => start,
        }
    }

    /// On Windows an agent may use PowerShell, Git Bash or cmd.exe. Each sets a variable in its own
    /// way, so the home is given as an argument.
    fn start_in_powershell(&self, agent: Agent) -> Result<String> {
        let start = format!("{} hook {agent}", windows_path(&self.program)?);
        Ok(match &self.home {
            Some(home) => format!("{start} --home {}", windows_path(home)?),
            None => start,
        })
    }
}

fn windows_path(path: &str) -> Result<String> {
    text::windows_path(path).ok_or_else(|| {
        Error::new(
            format!(
                "a hook's command cannot hold the path {}",
                text::plain(path)
            ),
            "use a folder with no quotation marks in its name; nothing was changed",
        )
    })
}

/// The program that a hook's command runs, if stateguard wrote that command.
pub fn our_program(command: &str, agent: Agent) -> Option<String> {
    let words = shlex::split(command)?;
    let mut words: Vec<_> = words.iter().map(String::as_str).collect();
    words.retain(|word| !word.starts_with("STATEGUARD_HOME="));
    let [program, "hook", name, rest @ ..] = &words[..] else {
        return None;
    };
    // Any other ending is the user's own work, which must not be written over.
    let has_our_ending = matches!(
        rest,
        ["||", "true"] | [";", "exit", "0"] | ["--home" | "--exit-code", _, .., "exit", _]
    );
    (*name == agent.name() && has_our_ending && is_stateguard(program))
        .then(|| (*program).to_owned())
}

pub fn is_stateguard(program: &str) -> bool {
    let name = Path::new(program).file_name().unwrap_or_default();
    name.to_string_lossy().starts_with("stateguard")
}
