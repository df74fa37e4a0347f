//! Sums up the status of many files in a few lines.

use super::{HANDFUL, paint, status::Status};
use crate::text::{count, plain};

/// How many files are in each state, as in "47 guarded, 2 dormant".
pub fn tally(statuses: &[&Status]) -> String {
    let mut states: Vec<_> = statuses.iter().map(|status| status.state_word()).collect();
    states.sort_by_key(|(_, word)| *word);
    let counts: Vec<_> = states
        .chunk_by(|a, b| a == b)
        .map(|same| {
            let (style, word) = same[0];
            paint(style, format!("{} {word}", same.len()))
        })
        .collect();
    counts.join(", ")
}

/// A row for each file. A workspace with many files gets one line, and rows only for problems.
pub fn rows(statuses: &[Status]) -> String {
    let mut text = String::new();
    for files in statuses.chunk_by(|a, b| a.workspace == b.workspace) {
        if files.len() <= HANDFUL {
            text.extend(files.iter().map(Status::row));
            continue;
        }
        text += &format!(
            "{} in {}: {}\n",
            count(files.len(), "file"),
            plain(&files[0].workspace),
            tally(&files.iter().collect::<Vec<_>>())
        );
        // The configuration is the same for all, so one row is enough to show that it changed.
        let notable = files.iter().enumerate().filter(|(index, status)| {
            status.problem.is_some() || (*index == 0 && status.unapproved_configuration)
        });
        text.extend(notable.take(HANDFUL).map(|(_, status)| status.row()));
    }
    text
}
