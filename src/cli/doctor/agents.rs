//! Checks each agent's hooks, and says whether the agent can be stopped and told.

use std::path::Path;

use super::{Findings, Health};
use crate::{
    agents::{
        self, Agent,
        install::{HooksFile, Installed},
        setup::Setup,
    },
    os::search_path,
    text::{self, shell_word},
};

const CHECK: &str = "hooks";

impl Findings {
    /// Returns whether any agent has working hooks.
    pub(super) fn check_agents(&mut self, root: &Path) -> bool {
        let found = self
            .attempt(CHECK, agents::found_in(root))
            .unwrap_or_default();
        let mut has_hooks = false;
        for &agent in Agent::ALL {
            let is_used = found.contains(&agent);
            if let Some(setup) = self.attempt(CHECK, agent.setup()) {
                has_hooks |= self.check_agent(agent, &setup, root, is_used);
            }
        }
        has_hooks
    }

    /// Returns whether it has working hooks.
    fn check_agent(&mut self, agent: Agent, setup: &Setup, root: &Path, is_used: bool) -> bool {
        let files = self
            .attempt(CHECK, HooksFile::all(agent, root))
            .unwrap_or_default();
        let installed: Vec<_> = files
            .iter()
            .filter_map(|file| self.attempt(CHECK, file.installed())?)
            .collect();
        if installed.iter().any(|hooks| runs_script(&hooks.program)) {
            self.flag_script(setup);
        }
        let Some(installed) = installed.first() else {
            if is_used {
                self.flag_no_hooks(agent, setup);
            }
            return false;
        };
        if let Some(file) = files.iter().find(|file| file.turns_hooks_off()) {
            let file = text::path(&file.path);
            let message = format!("{file} turns {}'s hooks off", setup.title);
            let editor = if cfg!(windows) { "notepad" } else { "$EDITOR" };
            let fix = format!("{editor} {}", shell_word(&file));
            self.flag(CHECK, Health::Problem, &message, &fix);
            return false;
        }
        self.check_installed(agent, setup, installed)
    }

    /// A teammate's committed hooks have the bare name, which here may be npm's launcher.
    fn flag_script(&mut self, setup: &Setup) {
        let message = format!(
            "some of {}'s hooks start stateguard through a script, which slows each tool",
            setup.title
        );
        let fix = "put a folder with the program itself first on PATH";
        self.flag(CHECK, Health::Warning, &message, fix);
    }

    fn flag_no_hooks(&mut self, agent: Agent, setup: &Setup) {
        let (title, abilities) = (&setup.title, setup.abilities());
        if setup.hooks.is_none() {
            let message = format!("{title} runs no hooks, so {abilities}");
            return self.ok(CHECK, message);
        }
        let message = format!("{title} has no hooks; with them, {abilities}");
        self.flag(CHECK, Health::Warning, &message, &install_command(agent));
    }

    fn check_installed(&mut self, agent: Agent, setup: &Setup, installed: &Installed) -> bool {
        let program = &installed.program;
        let install = install_command(agent);
        // Under uvx or npx, this run has a program on its `PATH` that the agent will not have.
        if !Path::new(program).is_file() && search_path::find_all(program).is_empty() {
            let message = format!("{}'s hooks run {program}, which is not there", setup.title);
            self.flag(CHECK, Health::Problem, &message, &install);
            return false;
        }
        if !installed.is_whole {
            let message = format!("some of {}'s hooks are missing", setup.title);
            self.flag(CHECK, Health::Problem, &message, &install);
            return false;
        }
        let mut message = format!("{} has its hooks, so {}", setup.title, setup.abilities());
        let hooks = setup.hooks.as_ref();
        if let Some(note) = hooks.and_then(|hooks| hooks.note.as_ref()) {
            message += &format!(". {note}");
        }
        match hooks.and_then(|hooks| hooks.enabled_with.as_ref()) {
            Some(command) => self.flag(CHECK, Health::Warning, &message, command),
            None => self.ok(CHECK, message),
        }
        true
    }
}

fn runs_script(program: &str) -> bool {
    let found = search_path::find_all(program);
    found.first().is_some_and(|it| search_path::is_script(it))
}

fn install_command(agent: Agent) -> String {
    format!("stateguard hooks install --agent {agent}")
}
