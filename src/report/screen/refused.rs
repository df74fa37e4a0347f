//! The writes that were lately undone or denied, and whose they were.

use std::{cmp::Reverse, collections::BTreeMap};

use super::{
    FileReport, Screen,
    layout::{Section, cut, item, note},
};
use crate::{
    history::{Entry, Event, Outcome},
    report::{WARN, entry::first_reason},
    text::{self, plain},
};

/// More than this would push out the progress, and say little that is new.
const MOST: usize = 3;

pub fn section<'a>(screen: &'a Screen) -> Section<'a> {
    let of_file = |file: &'a FileReport| file.status.refused.iter().map(move |entry| (file, entry));
    let mut all = Vec::from_iter(screen.files().flat_map(of_file));
    all.sort_by_key(|(_, entry)| Reverse(entry.latest_time()));
    let listed = all
        .iter()
        .take(if screen.is_full { usize::MAX } else { MOST });
    let items = Vec::from_iter(listed.map(|(file, entry)| describe(screen, file, entry)));
    let count = items.len();
    let ending = move |left_out: usize| {
        let mut agents = BTreeMap::<_, usize>::new();
        for (_, entry) in &all[count - left_out..] {
            let agent = entry.writer.as_ref().map(|writer| plain(&writer.agent));
            *agents
                .entry(agent.unwrap_or("an unknown writer".into()))
                .or_default() += 1;
        }
        let counts = Vec::from_iter(agents.iter().map(|(agent, n)| format!("{n} by {agent}")));
        match counts.is_empty() {
            true => String::new(),
            false => note(format!("… and {} before that", text::some_of(&counts, 3))),
        }
    };
    Section {
        items,
        least: 1,
        ending: Box::new(ending),
    }
}

fn describe(
    screen: &Screen,
    FileReport {
        status, audience, ..
    }: &FileReport,
    entry: &Entry,
) -> String {
    let (label, noun) = match (entry.event, entry.outcome) {
        (Event::Denied, _) => ("denied", "edit"),
        (Event::Observed, _) => ("observed", "bad write"),
        (_, Some(Outcome::Repaired)) => ("repaired", "write"),
        (_, Some(Outcome::Stuck)) => ("rejected", "write"),
        _ => ("undone", "write"),
    };
    let mut head = match &entry.writer {
        Some(writer) => format!("{}'s {noun}", plain(&writer.agent)),
        None if noun == "edit" => "an edit".into(),
        None => format!("a {noun}"),
    };
    if screen.only_file().is_none() {
        head += &format!(" to {}", audience.file);
    }
    head += &format!(" at {}", screen.clock.say(entry.latest_time()));
    if entry.repeats > 1 {
        head += &format!(", {} times", entry.repeats);
    }
    let show = audience.call_on("show", entry.id);
    let room = screen
        .size
        .text_width()
        .saturating_sub(show.len() + 3)
        .max(30);
    let reason = first_reason(entry);
    let reason = if screen.is_full || screen.only_file().is_some() {
        reason
    } else {
        cut(&reason, room)
    };
    let mut lines = vec![head, format!("{reason} ({show})")];
    let is_latest = status.refused.first() == Some(entry) && Some(entry.id) > status.baseline;
    if is_latest && entry.looks_like_restart {
        lines.push(format!(
            "that looks like a new run, which {} begins",
            audience.call("restart")
        ));
    }
    if is_latest && entry.looks_like_rewind {
        lines.push(format!(
            "that may be your own rewind, which {} keeps",
            audience.call_on("accept", entry.id)
        ));
    }
    item(WARN, label, &lines)
}
