//! Which rules and fields are hit most.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::{BOLD, paint};
use crate::{
    document::without_indexes,
    history::Entry,
    text::{count, plain},
};

const SHOWN: usize = 10;

type Rows<'a> = Vec<(&'a String, &'a u64)>;

/// Each count is of rejected writes, repeats included.
#[derive(Default)]
pub struct Summary {
    rejections: u64,
    rules: BTreeMap<String, u64>,
    fields: BTreeMap<String, u64>,
    files: BTreeMap<String, u64>,
}

impl Summary {
    pub fn add(&mut self, file: &str, entry: &Entry) {
        if !entry.is_rejection() {
            return;
        }
        self.rejections = self.rejections.saturating_add(entry.repeats);
        let tally = |counts: &mut BTreeMap<String, u64>, names: BTreeSet<String>| {
            for name in names.into_iter().filter(|name| !name.is_empty()) {
                let count = counts.entry(name).or_default();
                *count = count.saturating_add(entry.repeats);
            }
        };
        let reasons = || entry.violations.iter();
        let rules = reasons().map(|reason| reason.rule.to_string());
        let fields = reasons().map(|reason| without_indexes(&reason.path));
        tally(&mut self.rules, rules.collect());
        tally(&mut self.fields, fields.collect());
        tally(&mut self.files, [file.to_owned()].into());
    }

    /// Each table's title, the JSON key for its names, and its rows with the most hit first.
    fn tables(&self) -> [(&str, &str, Rows<'_>); 3] {
        [
            ("rules", "rule", &self.rules),
            ("fields", "path", &self.fields),
            ("files", "file", &self.files),
        ]
        .map(|(title, key, counts)| {
            let mut rows: Vec<_> = counts.iter().collect();
            rows.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
            (title, key, rows)
        })
    }

    pub fn to_json(&self) -> Value {
        let mut json = json!({ "rejections": self.rejections });
        for (title, key, rows) in self.tables() {
            json[title] = rows
                .into_iter()
                .map(|(name, count)| json!({ key: name, "count": count }))
                .collect();
        }
        json
    }

    pub fn describe(&self) -> String {
        let mut text = format!("{}\n", count(self.rejections as usize, "rejected write"));
        for (title, _, rows) in self.tables().iter().filter(|table| !table.2.is_empty()) {
            text += &format!("\n{}\n", paint(BOLD, title));
            for (name, count) in rows.iter().take(SHOWN) {
                text += &format!("{count:6}  {}\n", plain(name));
            }
        }
        text
    }
}
