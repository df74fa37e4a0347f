//! What goes wrong most: by rule, field, file and agent.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::{BOLD, paint};
use crate::{
    document::without_indexes,
    history::{Cause, Entry, Event},
    text::{count, plain},
};

const SHOWN: usize = 10;

type Rows<'a> = Vec<(&'a String, &'a u64)>;

/// Each table counts rejected writes, denied edits and losses together, repeats included.
#[derive(Default)]
pub struct Summary {
    rejections: u64,
    denials: u64,
    losses: u64,
    rules: BTreeMap<String, u64>,
    fields: BTreeMap<String, u64>,
    files: BTreeMap<String, u64>,
    agents: BTreeMap<String, u64>,
}

impl Summary {
    pub fn add(&mut self, file: &str, entry: &Entry) {
        let total = match Cause::of(entry) {
            _ if entry.is_rejection() => &mut self.rejections,
            _ if entry.event == Event::Denied => &mut self.denials,
            Some(cause) if cause == Cause::Git || cause.is_suspicion() => &mut self.losses,
            _ => return,
        };
        *total = total.saturating_add(entry.repeats);
        let tally = |counts: &mut BTreeMap<String, u64>, names: BTreeSet<String>| {
            for name in names.into_iter().filter(|name| !name.is_empty()) {
                let count = counts.entry(name).or_default();
                *count = count.saturating_add(entry.repeats);
            }
        };
        // A write that broke a rule is counted for that, and not for what else it would have lost.
        let reasons = if entry.violations.is_empty() {
            &entry.warnings
        } else {
            &entry.violations
        };
        let reasons = || {
            reasons
                .iter()
                .filter(|reason| reason.is_harm() || !entry.violations.is_empty())
        };
        let rules = reasons().map(|reason| reason.rule.to_string());
        let fields = reasons().map(|reason| without_indexes(reason.shown_path()));
        tally(&mut self.rules, rules.collect());
        tally(&mut self.fields, fields.collect());
        tally(&mut self.files, [file.to_owned()].into());
        tally(
            &mut self.agents,
            entry.writer.iter().map(|it| it.agent.clone()).collect(),
        );
    }

    /// Each table's title, the JSON key for its names, and its rows with the most hit first.
    fn tables(&self) -> [(&str, &str, Rows<'_>); 4] {
        [
            ("rules", "rule", &self.rules),
            ("fields", "path", &self.fields),
            ("files", "file", &self.files),
            ("agents", "agent", &self.agents),
        ]
        .map(|(title, key, counts)| {
            let mut rows: Vec<_> = counts.iter().collect();
            rows.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
            (title, key, rows)
        })
    }

    pub fn to_json(&self) -> Value {
        let mut json = json!({ "rejections": self.rejections, "denials": self.denials, "losses": self.losses });
        for (title, key, rows) in self.tables() {
            json[title] = rows
                .into_iter()
                .map(|(name, count)| json!({ key: name, "count": count }))
                .collect();
        }
        json
    }

    pub fn describe(&self) -> String {
        let mut text = format!(
            "{}, {}, {}\n",
            count(self.rejections as usize, "rejected write"),
            count(self.denials as usize, "denied edit"),
            count(self.losses as usize, "loss")
        );
        for (title, _, rows) in self.tables().iter().filter(|table| !table.2.is_empty()) {
            text += &format!("\n{}\n", paint(BOLD, title));
            for (name, count) in rows.iter().take(SHOWN) {
                text += &format!("{count:6}  {}\n", plain(name));
            }
        }
        text
    }
}
