//! Draws the medians of the latency table, for `docs/performance.md`.

use plotters::{
    prelude::*,
    style::text_anchor::{HPos, Pos, VPos},
};

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/latency.svg");
const SERIES: [(&str, RGBColor); 2] = [
    ("in place", RGBColor(0, 114, 178)),
    ("by rename", RGBColor(230, 159, 0)),
];

/// Each row is a guard's name, and its medians in the order of `SERIES`.
pub fn draw(rows: &[(&str, [f64; 2])]) {
    let height = 100 + 26 * rows.len() as u32;
    let area = SVGBackend::new(FILE, (760, height)).into_drawing_area();
    area.fill(&WHITE).unwrap();
    let mut chart = ChartBuilder::on(&area)
        .caption("From a bad write to its restore", ("sans-serif", 20))
        .margin(12)
        .margin_right(24)
        .x_label_area_size(44)
        .y_label_area_size(220)
        .build_cartesian_2d((0.1..100.0).log_scale(), 0.5 - rows.len() as f64..0.5)
        .unwrap();
    chart
        .configure_mesh()
        .disable_y_mesh()
        .disable_y_axis()
        .label_style(("sans-serif", 16))
        .x_label_formatter(&|ms| format!("{ms}"))
        .x_desc("median in milliseconds, on a logarithmic scale")
        .draw()
        .unwrap();

    let right_aligned =
        TextStyle::from(("sans-serif", 16)).pos(Pos::new(HPos::Right, VPos::Center));
    for (row, (name, _)) in rows.iter().enumerate() {
        let (x, y) = chart.backend_coord(&(0.1, -(row as f64)));
        area.draw_text(name, &right_aligned, (x - 8, y)).unwrap();
    }
    for (series, (label, colour)) in SERIES.into_iter().enumerate() {
        let dots = rows.iter().enumerate().map(|(row, (_, medians))| {
            Circle::new((medians[series], -(row as f64)), 5, colour.filled())
        });
        chart
            .draw_series(dots)
            .unwrap()
            .label(label)
            .legend(move |(x, y)| Circle::new((x + 10, y), 5, colour.filled()));
    }
    chart
        .configure_series_labels()
        .position(SeriesLabelPosition::UpperRight)
        .label_font(("sans-serif", 16))
        .background_style(WHITE)
        .border_style(BLACK)
        .draw()
        .unwrap();
    area.present().unwrap();
}
