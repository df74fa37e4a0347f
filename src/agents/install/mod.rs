//! Plans the changes that put stateguard into agents' files, or take it out. All else in those
//! files stays as it was written.
//!
//! Planning writes nothing. Make one [`Plan`] for all agents, because they can share a file:
//!
//! ```text
//! let mut plan = Plan::new(Scope::Project(root))?;
//! for agent in found_in(root)? {
//!     for part in Part::ALL {
//!         plan.add(agent, part)?;
//!     }
//! }
//! let changes = plan.into_changes();   // show these
//! apply_all(&changes)?;
//! ```
//!
//! [`Change::reversed`] undoes a change byte for byte, for as long as nobody has edited the file.
//! [`Plan::remove`] needs no earlier plan, and also works after such edits.

mod change;
mod command;
mod entries;
mod hooks;
mod instructions;
mod mcp;
mod settings;
mod uncommitted;

use std::path::{Path, PathBuf};

use self::{change::refusal, command::Launcher};
pub use self::{
    change::{Change, read as read_file},
    command::Shell,
    hooks::{HooksFile, Installed, Scope},
};
use super::{Agent, setup::McpSettings};
use crate::{document::Format, error::Result, workspace::resolve};

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Part {
    Hooks,
    /// The registration of `stateguard mcp`.
    Mcp,
    /// A marked block in the instruction file. Only an agent that cannot be told gets one.
    Instructions,
}

impl Part {
    pub const ALL: [Self; 3] = [Self::Hooks, Self::Mcp, Self::Instructions];

    pub fn label(self) -> &'static str {
        match self {
            Self::Hooks => "hooks",
            Self::Mcp => "MCP server",
            Self::Instructions => "instructions",
        }
    }
}

/// One file that holds a part, and whether planning that part changed it.
pub struct Step {
    pub file: PathBuf,
    pub is_change: bool,
}

pub struct Plan<'a> {
    scope: Scope<'a>,
    launcher: Launcher,
    /// Whether a project that is in no repository is taken to be put into one later.
    expects_repository: bool,
    /// At most one for each file.
    changes: Vec<Change>,
    /// What had to be left out, and why.
    pub notes: Vec<String>,
}

/// One file that holds a part.
enum Place {
    Hooks(Box<HooksFile>),
    Mcp(PathBuf, McpSettings),
    Instructions(PathBuf),
}

impl<'a> Plan<'a> {
    pub fn new(scope: Scope<'a>) -> Result<Self> {
        Ok(Self {
            scope,
            launcher: Launcher::of_this_program()?,
            expects_repository: false,
            changes: Vec::new(),
            notes: Vec::new(),
        })
    }

    /// Writes hook commands for this shell, in place of the platform's.
    pub fn use_shell(&mut self, shell: Shell) {
        self.launcher.shell = shell;
    }

    /// Keeps this machine's paths out of the project's shared files, even before `git init`.
    pub fn expect_repository(&mut self) {
        self.expects_repository = true;
    }

    /// Plans to install a part, or to bring it up to date. Returns no steps if the agent has no
    /// such part. After an error, the plan is still good for other agents and parts.
    pub fn add(&mut self, agent: Agent, part: Part) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        for place in self.places(agent, part)? {
            let Some(place) = self.uncommitted_place(agent, place)? else {
                continue;
            };
            self.check_link(&place)?;
            let old = self.bytes_of(place.path())?;
            let text = old.as_deref().map(|bytes| as_text(place.path(), bytes));
            let is_committed = self.project_to_spare().is_some();
            let new = place.add_to(text.transpose()?, &self.launcher, is_committed)?;
            steps.push(self.put(place.path(), old, Some(new.into_bytes())));
        }
        Ok(steps)
    }

    /// Plans to take a part out, along with any file and folder that held nothing else.
    pub fn remove(&mut self, agent: Agent, part: Part) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        for place in self.places(agent, part)? {
            steps.push(self.take_out(&place)?);
            if let Scope::Project(root) = self.scope
                && let Some(local) = place.local_twin(agent, root)?
            {
                steps.extend(Some(self.take_out(&local)?).filter(|step| step.is_change));
            }
        }
        Ok(steps)
    }

    fn take_out(&mut self, place: &Place) -> Result<Step> {
        let path = place.path();
        let old = self.bytes_of(path)?;
        let mut new = old.clone();
        // A file that has nothing of ours is not parsed, so damage to it does not matter.
        if let Some(bytes) = old.as_deref().filter(|bytes| mentions_us(bytes)) {
            new = place
                .remove_from(as_text(path, bytes)?)?
                .map(String::into_bytes);
            if new.is_none() && path.is_symlink() {
                new = Some(blank(path).into());
            }
        }
        Ok(self.put(path, old, new))
    }

    /// The files that would change, each once.
    pub fn into_changes(mut self) -> Vec<Change> {
        self.changes.retain(|change| change.old != change.new);
        self.changes
    }

    fn places(&self, agent: Agent, part: Part) -> Result<Vec<Place>> {
        let setup = agent.setup()?;
        Ok(match (part, self.scope) {
            (Part::Hooks, scope) => {
                let file = HooksFile::of(agent, scope)?;
                file.into_iter().map(Box::new).map(Place::Hooks).collect()
            }
            (Part::Mcp, Scope::Project(root)) => {
                let place = |form: McpSettings| Place::Mcp(root.join(&form.file), form);
                setup.mcp.into_iter().map(place).collect()
            }
            (Part::Instructions, Scope::Project(root)) if !setup.can_be_told => {
                vec![Place::Instructions(root.join(setup.instructions))]
            }
            _ => Vec::new(),
        })
    }

    /// Instructions can be added to any text, so a link that came with a clone could have them
    /// added to any file of the user's.
    fn check_link(&self, place: &Place) -> Result<()> {
        match (place, self.scope) {
            (Place::Instructions(path), Scope::Project(root))
                if !resolve(path).starts_with(resolve(root)) =>
            {
                Err(refusal(path, &"it leads out of the workspace"))
            }
            _ => Ok(()),
        }
    }

    /// What the file will hold once the plan so far has been applied.
    fn bytes_of(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        let mut planned = self.changes.iter();
        match planned.find(|change| is_same_file(&change.path, path)) {
            Some(change) => Ok(change.new.clone()),
            None => change::read(path),
        }
    }

    fn put(&mut self, path: &Path, old: Option<Vec<u8>>, new: Option<Vec<u8>>) -> Step {
        let step = Step {
            file: path.to_owned(),
            is_change: old != new,
        };
        let mut earlier = self.changes.iter_mut();
        if let Some(change) = earlier.find(|change| is_same_file(&change.path, path)) {
            change.new = new;
            return step;
        }
        let kept_folder = match self.scope {
            Scope::Project(root) if old.is_some() => Some(root),
            _ => path.ancestors().skip(1).find(|folder| folder.exists()),
        };
        self.changes.push(Change {
            path: path.to_owned(),
            old,
            new,
            kept_folder: kept_folder.unwrap_or(path).to_owned(),
        });
        step
    }
}

impl Place {
    fn path(&self) -> &Path {
        match self {
            Self::Hooks(file) => &file.path,
            Self::Mcp(path, _) | Self::Instructions(path) => path,
        }
    }

    /// The same in the agent's file that is not meant to be committed, if it reads one.
    fn local_twin(&self, agent: Agent, root: &Path) -> Result<Option<Self>> {
        Ok(match self {
            Self::Hooks(_) => HooksFile::local(agent, root)?.map(|file| Self::Hooks(file.into())),
            Self::Mcp(_, form) => form
                .local
                .as_ref()
                .map(|file| Self::Mcp(root.join(file), form.clone())),
            Self::Instructions(_) => None,
        })
    }

    /// `is_committed` says that instructions must name no path of this machine.
    fn add_to(
        &self,
        text: Option<&str>,
        launcher: &Launcher,
        is_committed: bool,
    ) -> Result<String> {
        let or_empty = text.unwrap_or_default();
        match self {
            Self::Hooks(file) => file.add_to(text, launcher),
            Self::Mcp(path, form) => {
                mcp::add_to(path, or_empty, form, launcher).map_err(|error| refusal(path, &error))
            }
            Self::Instructions(path) => instructions::add_to(
                or_empty,
                if is_committed {
                    "stateguard"
                } else {
                    &launcher.program
                },
            )
            .map_err(|error| refusal(path, &error)),
        }
    }

    fn remove_from(&self, text: &str) -> Result<Option<String>> {
        match self {
            Self::Hooks(file) => file.remove_from(text),
            Self::Mcp(path, form) => {
                mcp::remove_from(path, text, form).map_err(|error| refusal(path, &error))
            }
            Self::Instructions(path) => {
                instructions::remove_from(text).map_err(|error| refusal(path, &error))
            }
        }
    }
}

/// Applies the changes in order. If one fails, those before it are undone.
pub fn apply_all(changes: &[Change]) -> Result<()> {
    for (index, change) in changes.iter().enumerate() {
        if let Err(error) = change.apply() {
            for done in changes[..index].iter().rev() {
                // The first error is the one to report, and the other files can still go back.
                done.reversed().apply().ok();
            }
            return Err(error);
        }
    }
    Ok(())
}

/// People link one agent's instruction file to another's.
fn is_same_file(a: &Path, b: &Path) -> bool {
    a == b || resolve(a) == resolve(b)
}

fn mentions_us(bytes: &[u8]) -> bool {
    memchr::memmem::find(bytes, b"stateguard").is_some()
}

/// What is left in a file that cannot be removed, because a link leads to it.
fn blank(file: &Path) -> &'static str {
    if Format::of_path(file) == Format::Json {
        "{}\n"
    } else {
        ""
    }
}

fn as_text<'a>(file: &Path, bytes: &'a [u8]) -> Result<&'a str> {
    str::from_utf8(bytes).map_err(|_| refusal(file, &"it is not UTF-8"))
}
