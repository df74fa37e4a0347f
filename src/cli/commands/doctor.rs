//! `stateguard doctor`

use serde_json::json;

use crate::{
    cli::{
        Answer, Context,
        doctor::{Finding, Findings, Health},
    },
    error::Result,
    report::{BAD, BOLD, GOOD, HANDFUL, WARN, paint},
    text::{plain, plain_lines},
    workspace::Workspace,
};

/// Find out why something does not work, and how to fix it
///
/// The exit code is 1 if there is a problem; a warning does not count.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard doctor
  stateguard doctor --full")]
pub struct Args {
    /// Also list each check that found nothing wrong
    #[arg(long)]
    full: bool,
}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let (home, mut findings) = (context.home()?, Findings::default());
        findings.check_machine(home);
        if (context.file.is_some() || Workspace::find_root(home, &context.here).is_some())
            && let Some((workspace, files)) = findings.attempt("workspace", context.workspace())
        {
            findings.check_workspace(home, &workspace, &files);
        }
        let Findings(findings) = findings;
        let healthy = findings.iter().all(|it| it.health != Health::Problem);
        let json = json!({ "healthy": healthy, "findings": findings });
        let (fine, wrong): (Vec<_>, Vec<_>) =
            findings.iter().partition(|it| it.health == Health::Ok);
        let words = match self.full {
            true => findings.iter().map(describe).collect(),
            false => describe_all(&wrong) + &sum_up(&fine, &wrong),
        };
        context.report(&json, &words)?;
        Ok(healthy.into())
    }
}

/// One line for the checks that found nothing wrong at all.
fn sum_up(fine: &[&Finding], wrong: &[&Finding]) -> String {
    let mut checks = Vec::new();
    for finding in fine
        .iter()
        .filter(|it| wrong.iter().all(|other| other.check != it.check))
    {
        checks.extend(Some(finding.check).filter(|check| !checks.contains(check)));
    }
    let opening = if wrong.is_empty() {
        "Nothing is wrong"
    } else {
        "Fine"
    };
    match checks.is_empty() {
        true => String::new(),
        false => format!("{}: {}.\n", paint(GOOD, opening), checks.join(", ")),
    }
}

/// With many files the same finding comes for each, so only the first of them is spelled out.
fn describe_all(findings: &[&Finding]) -> String {
    let mut text = String::new();
    for (index, finding) in findings.iter().enumerate() {
        if findings[..index]
            .iter()
            .any(|other| are_alike(finding, other))
        {
            continue;
        }
        let alike = Vec::from_iter(
            findings[index + 1..]
                .iter()
                .filter(|other| are_alike(finding, other)),
        );
        text += &describe(finding);
        if alike.len() < HANDFUL {
            text.extend(alike.iter().map(|other| describe(other)));
        } else {
            text += &format!("{:24}… and {} more like it\n", "", alike.len());
        }
    }
    text
}

/// Fixes that differ only in the file that they name end in the same word.
fn are_alike(a: &Finding, b: &Finding) -> bool {
    fn last_word(finding: &Finding) -> Option<&str> {
        finding.fix.as_ref()?.rsplit(' ').next()
    }
    // Each agent's line says something of its own.
    a.check != "hooks" && a.check == b.check && a.health == b.health && last_word(a) == last_word(b)
}

fn describe(finding: &Finding) -> String {
    let mark = match finding.health {
        Health::Ok => paint(GOOD, "ok     "),
        Health::Warning => paint(WARN, "warning"),
        Health::Problem => paint(BAD, "problem"),
    };
    let mut text = format!(
        "{mark}  {:13}  {}\n",
        finding.check,
        plain(&finding.message)
    );
    for line in finding.detail.iter().flat_map(|detail| detail.lines()) {
        text += &format!("{:24}{}\n", "", plain_lines(line));
    }
    if let Some(fix) = &finding.fix {
        text += &format!("{:24}{} {}\n", "", paint(BOLD, "fix:"), plain(fix));
    }
    text
}
