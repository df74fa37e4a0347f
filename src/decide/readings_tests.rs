use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::{Events, FileStatus, GitFolder, GitSigns, Write, Writers, readings::Readings};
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
    signs_of_next_reading(&events, &mut readings, Instant::now()).after_git
}

fn signs_of_next_reading(events: &Events, readings: &mut Readings, now: Instant) -> GitSigns {
    read_after(events, readings, "[2]");
    readings.note_git(
        GitFolder::default(),
        events,
        || unreachable!("the write has an event"),
        Timestamp::UNIX_EPOCH,
        (now, Timestamp::now()),
    );
    readings.next().unwrap().0.signs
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

/// The signs of a write that follows `before` at once.
fn signs_after(before: impl FnOnce(&mut Events, Instant)) -> GitSigns {
    let (mut events, mut readings, now) = (Events::default(), Readings::default(), Instant::now());
    events.restart(&[false]);
    before(&mut events, now);
    events.file_written(Writers::Closed, now, Timestamp::now());
    signs_of_next_reading(&events, &mut readings, now)
}

#[test]
fn an_open_of_the_index_during_the_guards_own_call_of_git_may_be_libgit2s() {
    let signs = signs_after(|events, now| {
        events.expect_own_opens_until(now + Duration::from_millis(20));
        events.index_opened(now);
    });
    assert!(signs.is_busy);
    assert!(!signs.may_lock_later);
}

#[test]
fn a_lock_is_awaited_only_from_a_reader_of_the_index_that_has_taken_none() {
    assert!(signs_after(|events, now| events.index_opened(now)).may_lock_later);
    assert!(!signs_after(|_, _| {}).may_lock_later);
    let after_status = signs_after(|events, now| {
        events.index_opened(now);
        events.lock_changed(0, true);
        events.lock_changed(0, false);
    });
    assert!(!after_status.may_lock_later);
}
