//! Durations and moments as people type them.

use jiff::{
    SignedDuration, Span, SpanRelativeTo, Timestamp,
    civil::{DateTime, Time},
    tz::TimeZone,
};

use crate::report::Clock;

pub fn clock() -> Clock {
    Clock {
        now: Timestamp::now(),
        zone: TimeZone::system(),
    }
}

pub fn parse_duration(text: &str) -> Result<SignedDuration, String> {
    let span = text
        .parse::<Span>()
        .and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
    span.ok()
        .filter(SignedDuration::is_positive)
        .ok_or_else(|| "give a length of time, as in 30s, 10m, 2h or 1d".into())
}

/// A time with no offset is local, a duration counts back from now, and a time of day is the latest such.
pub fn parse_moment(text: &str) -> Result<Timestamp, String> {
    moment(text.trim(), Timestamp::now(), &TimeZone::system())
        .ok_or_else(|| "give a time, as in 02:00, 3h, 2026-04-26 or 2026-04-26T10:30:00Z".into())
}

pub fn parse_past_moment(text: &str) -> Result<Timestamp, String> {
    let time = parse_moment(text)?;
    (time <= Timestamp::now())
        .then_some(time)
        .ok_or_else(|| "that time is still to come".into())
}

fn moment(text: &str, now: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
    let local = |time: DateTime| zone.to_timestamp(time).ok();
    let today = zone.to_datetime(now);
    let time_of_day = || {
        let formats = ["%H:%M", "%H:%M:%S", "%I%p", "%I %p", "%I:%M%p", "%I:%M %p"];
        let time = formats
            .iter()
            .find_map(|format| Time::strptime(format, text).ok())?;
        let day = if time <= today.time() {
            today.date()
        } else {
            today.date().yesterday().ok()?
        };
        local(day.to_datetime(time))
    };
    let ago = || {
        now.checked_sub(parse_duration(text.trim_end_matches(" ago")).ok()?)
            .ok()
    };
    text.parse()
        .ok()
        .or_else(|| local(text.parse().ok()?))
        .or_else(time_of_day)
        .or_else(ago)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_read_as_people_type_them() {
        let zone = TimeZone::fixed(jiff::tz::offset(-3));
        let now = "2026-04-26T08:30-03:00".parse::<Timestamp>().unwrap();
        for (typed, meant) in [
            ("02:00", "2026-04-26T05:00:00Z"),
            ("2:00", "2026-04-26T05:00:00Z"),
            ("2am", "2026-04-26T05:00:00Z"),
            ("02:00:30", "2026-04-26T05:00:30Z"),
            ("23:15", "2026-04-26T02:15:00Z"),
            ("11:15 PM", "2026-04-26T02:15:00Z"),
            ("3h", "2026-04-26T08:30:00Z"),
            ("2 days ago", "2026-04-24T11:30:00Z"),
            ("2026-04-25", "2026-04-25T03:00:00Z"),
            ("2026-04-25 14:00", "2026-04-25T17:00:00Z"),
            ("2026-04-25T14:00:00Z", "2026-04-25T14:00:00Z"),
        ] {
            assert_eq!(
                moment(typed, now, &zone).unwrap().to_string(),
                meant,
                "{typed}"
            );
        }
        for typed in ["25:00", "3", "noon", "-3h", ""] {
            assert_eq!(moment(typed, now, &zone), None, "{typed}");
        }
    }
}
