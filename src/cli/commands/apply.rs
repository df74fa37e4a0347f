//! `stateguard apply`

use crate::{
    cli::{
        Answer, Context, choice,
        writing::{self, Misfit},
    },
    edit::Patch,
    error::{IoContext, Result},
    file::read_to_limit,
    history::Event,
    text,
};

/// Change the file safely, with a JSON Merge Patch or a JSON Patch
///
/// It reads, patches, judges and writes under a lock, and keeps the layout of the file. A patch that breaks a rule, or
/// whose `test` fails, changes nothing and exits with 1.
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  stateguard apply '{"checkpoints": {"scout": {"files": ["a.md"]}}}'
  stateguard apply '[{"op": "add", "path": "/engines/-", "value": "codex"}]'
  stateguard apply - < patch.json"#)]
pub struct Args {
    /// An object to merge, an array of operations, or - for standard input
    patch: String,
    /// Refuse unless the file still has this SHA-256, given in full or as its first 16 digits
    #[arg(long, value_name = "VERSION")]
    if_version: Option<String>,
}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        // An error repeats the command for each candidate, which a long patch would drown.
        // No spelling of a double quote serves both PowerShell 5.1 and 7.
        let can_be_quoted = !(cfg!(windows) && self.patch.contains('"'));
        let mut request = match self.patch.len() {
            ..=80 if can_be_quoted => format!("apply {}", text::shell_word(&self.patch)),
            _ => "apply PATCH".into(),
        };
        if let Some(version) = &self.if_version {
            request += &format!(" --if-version {}", text::shell_word(version));
        }
        let guarded = choice::main_file(context, &request)?;
        let bytes = match self.patch.as_str() {
            "-" => read_to_limit(std::io::stdin()).cannot("read", "standard input".as_ref())?,
            inline => inline.into(),
        };
        let patch = Patch::parse(&bytes, &guarded.name())?;
        let misfit = Misfit {
            opening: "the patch does not fit",
            hint: "read the file again; nothing was changed".into(),
        };
        writing::edit(
            context,
            &guarded,
            Event::Applied,
            self.if_version.as_deref(),
            misfit,
            &|_, tree| patch.apply(tree),
        )
    }
}
