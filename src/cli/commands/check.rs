//! `stateguard check`

use std::path::PathBuf;

use serde::Serialize;

use crate::{
    cli::{Answer, Context, output},
    diff::Diff,
    document::{Document, Format},
    error::{Error, Result},
    file::read_bounded,
    policy::preset::{self, Presets},
    report::{BAD, GOOD, diff, entry::reasons, paint},
    rules::{self, Violation},
    text,
};

/// Say whether a change from OLD to NEW would be rejected, and change nothing
///
/// The exit code is 1 if it would be rejected. With --file, the rules are those for that file.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard check old.json new.json
  stateguard check old.json new.json --preset json --json")]
pub struct Args {
    /// The version before
    old: PathBuf,
    /// The version after
    new: PathBuf,
    /// The rules, such as json or task-master; by default reversa for JSON, and otherwise the format's own
    #[arg(long, value_name = "NAME")]
    preset: Option<String>,
}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let named = match (&context.file, &self.preset) {
            (Some(_), None) => context.files_to_judge()?.into_iter().next(),
            _ => None,
        };
        let presets = Presets::default();
        let format = match &named {
            Some(guarded) => guarded.format(),
            None => self.format(&presets)?,
        };
        let (old, new) = (read_bounded(&self.old)?, read_bounded(&self.new)?);
        let old = Document::read(format, old.into()).map_err(|error| {
            Error::new(
                format!("cannot judge against {}: {error}", text::path(&self.old)),
                format!("the old version must be {format}; --preset chooses another format"),
            )
        })?;
        let new = old.read_next(new.into());
        let policy = match (named, &self.preset) {
            (Some(guarded), _) => guarded.policy(Some(&old))?,
            (None, None) if !old.is_json_object() => {
                presets.for_format(format, Some(&old))?.policy.clone()
            }
            (None, name) => {
                let preset = presets.named(name.as_deref().unwrap_or(preset::DEFAULT))?;
                presets.with_format_defaults(&preset.policy, format, Some(&old))?
            }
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
        let style = if verdict.passes() { GOOD } else { BAD };
        let head = paint(style.bold(), verdict.word());
        let mut words = format!("{head}  {}\n", text::path(&self.new));
        words += &reasons(&verdict.violations, &verdict.warnings, usize::MAX);
        if verdict.unlisted > 0 {
            words += &format!("  … and {} more\n", verdict.unlisted);
        }
        if let Ok(new) = &new {
            let changes = diff::versions(&policy, format, old.bytes(), new.bytes());
            if !changes.is_empty() {
                words += &format!("\n{changes}");
            }
        }
        output::print(&words)?;
        Ok(verdict.passes().into())
    }

    /// That of the preset's file, or else of the old version's name. The default is JSON.
    fn format(&self, presets: &Presets) -> Result<Format> {
        let by_name = Some(Format::of_path(&self.old)).filter(|it| *it != Format::JsonOrText);
        let Some(name) = &self.preset else {
            return Ok(by_name.unwrap_or_default());
        };
        let policy = &presets.named(name)?.policy;
        let usual_path = policy.path.as_ref().map(|path| path.as_str());
        let usual = usual_path.map(|path| Format::of_path(path.as_ref()));
        Ok(policy.format.or(by_name).or(usual).unwrap_or_default())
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
