//! Draws how many tasks were done and open over time. Each column is the same number of changes, so that a
//! busy night is not lost in a quiet month.

use super::timeline::{Point, Row};
use crate::{
    cli::time,
    report::{BAD, DIM, GOOD, paint},
};

const BARS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const LABEL_WIDTH: usize = 9;
const MOST_COLUMNS_A_CHANGE: usize = 4;

/// Three lines. The last marks each loss, and the change that is `selected` among `rows`.
pub fn draw(points: &[Point], rows: &[Row], selected: Option<usize>, width: usize) -> Vec<String> {
    let (Some(first), Some(last)) = (points.first(), points.last()) else {
        return Vec::new();
    };
    let ends = [first, last].map(|point| time::clock().say(rows[point.row].time));
    let span = format!("  {} to {}", ends[0], ends[1]);
    let room = width.saturating_sub(LABEL_WIDTH + span.len()).max(1);
    let columns = room.min(points.len() * MOST_COLUMNS_A_CHANGE);
    let column = |at: usize| {
        let start = at * points.len() / columns;
        &points[start..((at + 1) * points.len() / columns).max(start + 1)]
    };
    let bars = |name: &str, style, value: fn(&Point) -> usize| {
        let most = points.iter().map(value).max().unwrap_or(0).max(1);
        let bar = |at| {
            column(at)
                .last()
                .map_or(' ', |point| BARS[(value(point) * 8).div_ceil(most)])
        };
        format!(
            "{name} {:<4}{}",
            value(last),
            paint(style, String::from_iter((0..columns).map(bar)))
        )
    };
    let current = selected.map(|row| {
        points
            .partition_point(|point| point.row <= row)
            .saturating_sub(1)
    });
    let current = current.map(|point| (point * columns).div_ceil(points.len()).min(columns - 1));
    let mark = |at: usize| {
        let is_new = at == 0 || !std::ptr::eq(&column(at)[0], &column(at - 1)[0]);
        match column(at).iter().any(|point| rows[point.row].is_loss) {
            _ if current == Some(at) => "^".into(),
            true if is_new => paint(BAD, '!'),
            _ => paint(DIM, '·'),
        }
    };
    let marks = String::from_iter((0..columns).map(mark));
    vec![
        bars("done", GOOD, |point| point.done),
        bars("open", DIM, |point| point.open),
        format!("{:LABEL_WIDTH$}{marks}{span}", ""),
    ]
}
