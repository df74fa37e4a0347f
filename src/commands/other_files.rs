//! Gathers what a brief says about the files that it does not cover in full.

use std::time::Duration;

use super::brief;
use crate::{
    guard::Guard,
    inspect,
    report::{
        Audience,
        missing::Missing,
        other_files::{OtherFiles, Trouble},
    },
    workspace::exists_or_has_history,
};

/// Settles each file first, so that a bad write that no guard has seen yet is counted.
pub fn check(
    files: impl Iterator<Item = (Guard, Audience)>,
    writer_timeout: Duration,
) -> OtherFiles {
    let mut others = OtherFiles::default();
    for (mut guard, audience) in files {
        let guarded = &guard.guarded;
        if !exists_or_has_history(guarded)
            || (inspect::is_put_away(guarded) && !inspect::has_missing_work(guarded))
        {
            continue;
        }
        others.count += 1;
        let (problem, unsaved, missing) = match brief::gather(&mut guard, &audience, writer_timeout)
        {
            Ok(briefing) if briefing.is_put_away => continue,
            Ok(briefing) => (briefing.problem, briefing.unsaved, briefing.brief.missing),
            Err(error) => (Some(error), None, Missing::default()),
        };
        if problem.is_some() || unsaved.is_some() {
            others.troubles.push(Trouble {
                file: guard.guarded.path.to_string_lossy().into(),
                problem,
                unsaved,
                missing,
                audience,
            });
        }
    }
    others
}
