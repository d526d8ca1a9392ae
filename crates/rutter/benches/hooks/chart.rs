//! A bar chart of the hooks that an agent waits for most often, as multiples of an empty program.

use std::fmt::Write;

use crate::{Figures, scenarios};

/// How many scenarios are drawn. The first six are the tool and prompt hooks.
const ROWS: usize = 6;
const COLOURS: [&str; 3] = ["#9ecae1", "#4292c6", "#08519c"];
const LEFT: usize = 250;
const BAR_HEIGHT: usize = 14;
const LONGEST_BAR: f64 = 400.0;

pub(crate) fn svg(headings: &[String], columns: &[Vec<Figures>]) -> String {
    let ratios = columns.iter().flat_map(|column| &column[..ROWS]).map(|figures| figures.ratio);
    let scale = LONGEST_BAR / ratios.fold(1.0, f64::max);
    let row_height = (columns.len() + 1) * BAR_HEIGHT;
    let mut shapes = String::new();
    let mut add = |shape: std::fmt::Arguments<'_>| writeln!(shapes, "{shape}").unwrap();
    add(format_args!(
        r#"<text x="10" y="22" font-weight="bold">Time, in empty Rust programs</text>"#
    ));
    for (number, (heading, column)) in headings.iter().zip(columns).enumerate() {
        let colour = COLOURS[number % COLOURS.len()];
        let x = LEFT + number * 150;
        add(format_args!(
            r#"<rect x="{x}" y="12" width="12" height="12" fill="{colour}"/><text x="{}" y="22">{heading}</text>"#,
            x + 16
        ));
        for (row, Figures { ratio, .. }) in column[..ROWS].iter().enumerate() {
            let y = 40 + row * row_height + number * BAR_HEIGHT;
            let width = ratio * scale;
            add(format_args!(
                r#"<rect x="{LEFT}" y="{y}" width="{width:.0}" height="12" fill="{colour}"/>"#
            ));
            add(format_args!(
                r#"<text x="{:.0}" y="{}">{ratio:.1}</text>"#,
                LEFT as f64 + width + 4.0,
                y + 11
            ));
        }
    }
    for (row, scenario) in scenarios::ALL[..ROWS].iter().enumerate() {
        add(format_args!(
            r#"<text x="10" y="{}">{}</text>"#,
            36 + row * row_height + row_height / 2,
            scenario.name
        ));
    }
    let size = format!(r#"width="700" height="{}""#, 40 + ROWS * row_height);
    let style = r#"font-family="sans-serif" font-size="12""#;
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" {size} {style}>\n<rect {size} fill=\"white\"/>\n{shapes}</svg>\n"
    )
}
