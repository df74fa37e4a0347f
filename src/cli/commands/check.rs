//! `stateguard check`

use std::path::PathBuf;

use serde_json::json;

use crate::{
    cli::{Answer, Context},
    document::Document,
    error::{Error, Result},
    file::read_bounded,
    policy::preset,
    report::{BAD, GOOD, diff, entry::reasons, paint},
    rules, text,
};

/// Judge one step from an old version to a new one, and touch nothing
///
/// The exit code is 1 if the step would be rejected. With --file, the rules are those for that file.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard check old.json new.json
  stateguard check old.json new.json --preset json --json")]
pub struct Args {
    /// The version before
    old: PathBuf,
    /// The version after
    new: PathBuf,
    /// The rules: reversa (the default), json, task-master or ralph
    #[arg(long, value_name = "NAME")]
    preset: Option<String>,
}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let named = context
            .file
            .as_ref()
            .filter(|_| self.preset.is_none())
            .map(|_| context.files_to_judge())
            .transpose()?;
        let policy = match named.iter().flatten().next() {
            Some(guarded) => guarded.policy()?,
            None => preset::policy(self.preset.as_deref().unwrap_or(preset::DEFAULT.name))?,
        };
        let (old_bytes, new_bytes) = (read_bounded(&self.old)?, read_bounded(&self.new)?);
        let old = Document::parse(&old_bytes).map_err(|error| {
            Error::new(
                format!("cannot judge against {}: {error}", text::path(&self.old)),
                "the old version must be a JSON object",
            )
        })?;
        let new = Document::parse(&new_bytes);
        let verdict = rules::judge(&policy, &old, new.as_ref());
        let (mut patch, mut words) = (None, String::new());
        if context.json {
            patch = new.ok().map(|new| json_patch::diff(&old.value, &new.value));
        } else {
            let head = paint(
                if verdict.passes() { GOOD } else { BAD }.bold(),
                verdict.word(),
            );
            words = format!(
                "{head}  {}\n{}",
                text::path(&self.new),
                reasons(&verdict.violations, &verdict.warnings, usize::MAX)
            );
            words.extend(
                new.ok()
                    .map(|_| diff::versions(&old_bytes, &new_bytes))
                    .filter(|diff| !diff.is_empty())
                    .map(|diff| format!("\n{diff}")),
            );
        }
        let json = json!({ "verdict": verdict.word(), "violations": verdict.violations, "warnings": verdict.warnings, "patch": patch });
        context
            .report(&json, &words)
            .map(|()| verdict.passes().into())
    }
}
