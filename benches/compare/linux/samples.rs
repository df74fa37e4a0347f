//! The files of 9 KB that are guarded, and the bad writes that are made to them.

use serde_json::{Value, json};

use super::workspace::{FILE, state};

#[derive(Clone)]
pub struct Sample {
    pub file: &'static str,
    pub good: String,
    /// The bad write of round `n`. It differs in each, so that the guard has new bytes to keep.
    pub bad: fn(&str, usize) -> String,
    /// What the file must hold after that write.
    pub mended: fn(&str, usize) -> String,
}

impl Sample {
    /// A bad write loses a field, and is undone.
    pub fn state(good: String) -> Self {
        Self {
            file: FILE,
            good,
            bad: rename_field,
            mended: |good, _| good.to_owned(),
        }
    }

    /// A bad write loses a field, and adds an entry to a list. That entry must be kept.
    pub fn state_with_addition() -> Self {
        Self {
            bad: |good, n| without_line(&with_entries(good, n), "user_name"),
            mended: with_entries,
            ..Self::state(good_state().replacen("{\n", "{\n  \"rounds\": [0,0],\n", 1))
        }
    }

    /// A bad write loses one task and edits a note, and is undone.
    pub fn plan() -> Self {
        let task = |n: usize| {
            let mark = if n < 40 { 'x' } else { ' ' };
            format!(
                "- [{mark}] T{n:03} Write down the rules of module {n} in `module-{n}/rules.md`\n"
            )
        };
        let phase = |n: usize| {
            let tasks: String = (n * 25..n * 25 + 25).map(task).collect();
            format!("## Phase {n}\n\nEach task ends with a checkpoint.\n\n{tasks}\n")
        };
        let phases: String = (0..5).map(phase).collect();
        Self {
            file: ".reversa/plan.md",
            bad: |good, n| {
                let changed = good.replacen("Round 0", &format!("Round {n}"), 1);
                without_line(&changed, "T070")
            },
            ..Self::state(format!(
                "# Plan\n\nRound 0 of the shop's review.\n\n{phases}"
            ))
        }
    }
}

/// Shaped like a real one.
pub fn good_state() -> String {
    let files = |agent: usize| {
        (0..12)
            .map(|n| format!("_reversa_sdd/module-{agent}/document-{n}.md"))
            .collect::<Vec<_>>()
    };
    let checkpoint = |agent| {
        (
            format!("agent-{agent}"),
            json!({"completed_at": "2026-04-26T10:30:00Z", "units": agent, "files": files(agent)}),
        )
    };
    state(json!({"checkpoints": (0..13).map(checkpoint).collect::<Value>()}))
}

fn rename_field(good: &str, n: usize) -> String {
    good.replacen("\"user_name\"", &format!("\"user_{n:04}\""), 1)
}

fn with_entries(good: &str, n: usize) -> String {
    good.replacen("[0,0]", &format!("[0,0{}]", ",1".repeat(n + 1)), 1)
}

fn without_line(text: &str, words: &str) -> String {
    let lines = text.split_inclusive('\n');
    lines.filter(|line| !line.contains(words)).collect()
}
