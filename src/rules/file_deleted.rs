//! `file-deleted`: no regular file is there any more.

use super::{Verdict, Violation, finished};
use crate::{
    document::Document,
    policy::{Level, Policy, Rule},
};

/// `last` is the file's last good version. A plan whose tasks are all done may be archived.
pub fn judge_deletion(policy: &Policy, last: Option<&Document>, message: &str) -> Verdict {
    let mut level = policy.level(Rule::FileDeleted);
    if last.is_some_and(finished::has_only_done_tasks)
        && policy.level(Rule::TaskRemoved) != Level::Reject
    {
        level = level.min(Level::Warn);
    }
    let mut verdict = Verdict::default();
    verdict.add(level, Violation::new(Rule::FileDeleted, "", message));
    verdict
}
