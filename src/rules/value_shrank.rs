//! `value-shrank`: an `only_grows` number, time, version or length has gone down.

use std::cmp::Ordering;

use jiff::Timestamp;

use super::findings::Findings;
use crate::{
    diff::Change,
    document::{Decimal, Kind, Node},
    policy::{Pattern, Rule},
};

pub fn check(change: Change, findings: &mut Findings) {
    let Some((old, new)) = change.values() else {
        return;
    };
    if Pattern::any_matches(&findings.policy.only_grows, change.location.old.steps())
        && shrank(old, new)
    {
        let message = || format!("{} → {}; it may only grow", old.quote(), new.quote());
        findings.report(Rule::ValueShrank, &change.location.new, message, |undo| {
            undo.restore(old)
        });
    }
}

/// Numbers grow by value, collections by length, and false into true.
pub fn shrank(old: Node, new: Node) -> bool {
    if let Some((old, new)) = old.as_str().zip(new.as_str()) {
        return text_shrank(old.trim(), new.trim());
    }
    let number = |value: Node| {
        value
            .as_number()
            .or_else(|| Decimal::parse(value.as_str()?.trim()))
    };
    if let Some((old, new)) = number(old).zip(number(new)) {
        return new < old;
    }
    match (old.kind(), new.kind()) {
        (Kind::Boolean, Kind::Boolean) => old.raw() == b"true" && new.raw() == b"false",
        _ if old.is_container_like(new) => new.children().count() < old.children().count(),
        _ => !old.is_blank(),
    }
}

/// Times grow by instant, and other text as a version does: "1.10" comes after "1.9".
fn text_shrank(old: &str, new: &str) -> bool {
    if let (Ok(old), Ok(new)) = (old.parse::<Timestamp>(), new.parse::<Timestamp>()) {
        return new < old;
    }
    // No version has a sign, so such text is a number.
    if (old.starts_with('-') || new.starts_with('-'))
        && let Some((old, new)) = Decimal::parse(old).zip(Decimal::parse(new))
    {
        return new < old;
    }
    runs(new).cmp(runs(old)) == Ordering::Less
}

/// Each run of digits or of other characters, as a key to sort by. Of two numbers with no leading
/// zeros, the longer is the greater.
fn runs(text: &str) -> impl Iterator<Item = (bool, usize, &[u8])> {
    let runs = text
        .as_bytes()
        .chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| {
        if !run[0].is_ascii_digit() {
            return (true, 0, run);
        }
        let digits = &run[run.iter().take_while(|&&digit| digit == b'0').count()..];
        (false, digits.len(), digits)
    })
}
