use std::time::Instant;

use jiff::Timestamp;

use super::{Events, FileStatus, GitFolder, Write, Writers, readings::Readings};
use crate::document::{Digest, Format};

fn read(readings: &mut Readings, text: &'static str) {
    read_after(&Events::default(), readings, text);
}

fn read_after(events: &Events, readings: &mut Readings, text: &'static str) {
    let file = FileStatus::Present(Write {
        bytes: Some(text.into()),
        format: Format::Json,
        digest: Digest::of(text.as_bytes()),
        size: text.len() as u64,
        changed: Timestamp::UNIX_EPOCH,
    });
    readings.note(file, events, Instant::now());
}

fn to_be_judged(readings: &Readings) -> Vec<&[u8]> {
    let writes = readings.writes();
    writes.filter_map(|write| write.bytes.as_deref()).collect()
}

#[test]
fn a_version_from_before_another_process_moved_on_is_not_judged() {
    let mut readings = Readings::default();
    read(&mut readings, "[1]");
    read(&mut readings, "[2]");
    readings.mark_outdated();
    read(&mut readings, "[3]");
    assert_eq!(to_be_judged(&readings), [b"[3]"]);
}

#[test]
fn a_version_that_is_still_in_the_file_after_that_is_judged() {
    let mut readings = Readings::default();
    read(&mut readings, "[1]");
    readings.mark_outdated();
    read(&mut readings, "[1]");
    read(&mut readings, "[2]");
    assert_eq!(to_be_judged(&readings), [b"[1]", b"[2]"]);
}

fn hear(events: &mut Events, writers: Writers) {
    events.file_written(writers, Instant::now(), Timestamp::now());
}

/// Git's version is read and judged on the first of its events, which is the old file's removal.
fn checkout_read_early() -> (Events, Readings) {
    let (mut events, mut readings) = (Events::default(), Readings::default());
    events.restart(&[true]);
    hear(&mut events, Writers::Closed);
    read_after(&events, &mut readings, "[1]");
    readings.mark_judged(true);
    hear(&mut events, Writers::Open);
    hear(&mut events, Writers::Closed);
    events.lock_changed(0, false);
    (events, readings)
}

fn next_write_follows_unseen_checkout(mut events: Events, mut readings: Readings) -> bool {
    hear(&mut events, Writers::Closed);
    read_after(&events, &mut readings, "[2]");
    readings.note_git(
        GitFolder::default(),
        &events,
        || unreachable!("the write has an event"),
        Timestamp::UNIX_EPOCH,
        (Instant::now(), Timestamp::now()),
    );
    readings.next().unwrap().0.signs.after_git
}

#[test]
fn the_late_events_of_a_checkout_are_not_a_second_one() {
    let (events, readings) = checkout_read_early();
    assert!(!next_write_follows_unseen_checkout(events, readings));
}

#[test]
fn a_write_under_the_next_lock_is_a_second_checkout() {
    let (mut events, readings) = checkout_read_early();
    events.lock_changed(0, true);
    hear(&mut events, Writers::Closed);
    events.lock_changed(0, false);
    assert!(next_write_follows_unseen_checkout(events, readings));
}
