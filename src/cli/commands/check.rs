//! `stateguard check`

use std::path::PathBuf;

use serde::Serialize;

use crate::{
    cli::{Answer, Context, output},
    diff::Diff,
    document::Document,
    error::{Error, Result},
    file::read_bounded,
    policy::preset,
    report::{BAD, GOOD, diff, entry::reasons, paint},
    rules::{self, Violation},
    text,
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
        let named = match (&context.file, &self.preset) {
            (Some(_), None) => context.files_to_judge()?.into_iter().next(),
            _ => None,
        };
        let preset = preset::named(self.preset.as_deref().unwrap_or(preset::DEFAULT.name))?;
        let (old, new) = (read_bounded(&self.old)?, read_bounded(&self.new)?);
        let old = Document::from_bytes(old.into()).map_err(|error| {
            Error::new(
                format!("cannot judge against {}: {error}", text::path(&self.old)),
                "the old version must be a JSON object",
            )
        })?;
        let new = Document::from_bytes(new.into());
        let policy = match named {
            Some(guarded) => guarded.policy(Some(&old))?,
            None => preset.parse()?,
        };
        let verdict = rules::judge(&policy, &old, new.as_ref());
        let patch = new
            .as_ref()
            .ok()
            .map(|new| Diff::new(&policy, old.root(), new.root()));
        if context.json {
            output::print_json(&Report {
                verdict: verdict.word(),
                violations: &verdict.violations,
                warnings: &verdict.warnings,
                unlisted: Some(verdict.unlisted).filter(|&unlisted| unlisted > 0),
                patch,
            })?;
            return Ok(verdict.passes().into());
        }
        let head = paint(
            if verdict.passes() { GOOD } else { BAD }.bold(),
            verdict.word(),
        );
        let mut words = format!("{head}  {}\n", text::path(&self.new));
        words += &reasons(&verdict.violations, &verdict.warnings, usize::MAX);
        if verdict.unlisted > 0 {
            words += &format!("  … and {} more\n", verdict.unlisted);
        }
        if let Some(changes) = patch
            .map(diff::changes)
            .filter(|changes| !changes.is_empty())
        {
            words += &format!("\n{changes}");
        }
        output::print(&words)?;
        Ok(verdict.passes().into())
    }
}

#[derive(Serialize)]
struct Report<'a> {
    verdict: &'a str,
    violations: &'a [Violation],
    warnings: &'a [Violation],
    #[serde(skip_serializing_if = "Option::is_none")]
    unlisted: Option<usize>,
    patch: Option<Diff<'a>>,
}
