//! `stateguard audit`

use crate::{
    cli::{Answer, Context, output},
    error::Result,
    guard::audit::{Audited, audit},
    report::{BAD, WARN, entry::reasons, paint},
    text::{count, plain, shell_word},
};

/// Judge the file's git history, or what is about to be committed
///
/// The exit code is 1 if a commit breaks a rule.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard audit                     All of this branch
  stateguard audit origin/main..HEAD   A pull request
  stateguard audit --staged            As a pre-commit check")]
pub struct Args {
    /// Revisions, as `git log` takes them
    #[arg(default_value = "HEAD")]
    revisions: Vec<String>,
    /// Judge what is staged
    #[arg(long, conflicts_with = "revisions")]
    staged: bool,
}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let (mut judged, mut rejected) = (0, 0);
        for guarded in context.files_to_judge()? {
            for step in audit(&guarded, (!self.staged).then_some(&self.revisions))? {
                (judged, rejected) = (
                    judged + 1,
                    rejected + usize::from(!step.violations.is_empty()),
                );
                context.report(&step, &describe(&step))?;
            }
        }
        if !context.json {
            output::print(&format!(
                "{} judged, {rejected} rejected.\n",
                count(judged, if self.staged { "staged file" } else { "commit" })
            ))?;
        }
        if self.staged && rejected > 0 {
            output::print_stderr(
                "hint: if this change is meant, commit it with `git commit --no-verify`\n",
            );
        }
        Ok((rejected == 0).into())
    }
}

/// Nothing for a commit that is in order.
fn describe(step: &Audited) -> String {
    let short = |commit: &str| commit.chars().take(10).collect::<String>();
    let word = match (step.violations.is_empty(), step.warnings.is_empty()) {
        (true, true) => return String::new(),
        (true, false) => paint(WARN.bold(), "warning"),
        (false, _) => paint(BAD.bold(), "rejected"),
    };
    let mut text = format!(
        "{word} {}  {}  {}\n{}",
        short(&step.commit),
        plain(&step.file),
        plain(&step.subject),
        reasons(&step.violations, &step.warnings, 20)
    );
    if let Some((commit, name)) = step
        .kept_in
        .as_deref()
        .map(short)
        .zip(step.kept_as.as_deref())
    {
        text += &format!(
            "  {commit} still has it: git show {}\n",
            shell_word(&format!("{commit}:{}", plain(name)))
        );
    }
    text
}
