//! Durations and moments as people type them.

use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp, civil::DateTime, tz::TimeZone};

pub fn parse_duration(text: &str) -> Result<SignedDuration, String> {
    let span = text
        .parse::<Span>()
        .and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
    span.ok()
        .filter(SignedDuration::is_positive)
        .ok_or_else(|| "give a length of time, as in 30s, 10m, 2h or 1d".into())
}

/// A time with no offset is local, and a duration counts back from now.
pub fn parse_moment(text: &str) -> Result<Timestamp, String> {
    let local = || {
        TimeZone::system()
            .to_timestamp(text.parse::<DateTime>().ok()?)
            .ok()
    };
    let ago = || {
        Timestamp::now()
            .checked_sub(parse_duration(text.trim_end_matches(" ago")).ok()?)
            .ok()
    };
    text.parse()
        .ok()
        .or_else(local)
        .or_else(ago)
        .ok_or_else(|| "give a time, as in 2h, 2026-04-26 or 2026-04-26T10:30:00Z".into())
}
