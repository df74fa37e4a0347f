use std::time::Instant;

use jiff::Timestamp;

use super::{Events, FileStatus, Write, readings::Readings};
use crate::document::{Digest, Format};

fn read(readings: &mut Readings, text: &'static str) {
    let file = FileStatus::Present(Write {
        bytes: Some(text.into()),
        format: Format::Json,
        digest: Digest::of(text.as_bytes()),
        size: text.len() as u64,
        changed: Timestamp::UNIX_EPOCH,
    });
    readings.note(file, &Events::default(), Instant::now());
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
