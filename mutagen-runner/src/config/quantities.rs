//! Percentages, times and sizes, as flags and settings give them.

use std::time::Duration;

pub fn percentage(text: &str) -> Result<f64, String> {
    let number = text.trim().trim_end_matches('%').parse().ok();
    number
        .filter(|number| (0.0..=100.0).contains(number))
        .ok_or("expected a number from 0 to 100".into())
}

/// Seconds, unless it has a unit.
pub fn duration(text: &str) -> Result<Duration, String> {
    let seconds = scaled(
        text,
        &[
            ("", 1.0),
            ("s", 1.0),
            ("ms", 0.001),
            ("m", 60.0),
            ("min", 60.0),
            ("h", 3600.0),
        ],
    );
    let within_reason = seconds.filter(|seconds| (0.001..1e8).contains(seconds));
    within_reason
        .map(Duration::from_secs_f64)
        .ok_or("expected a time such as 30, 500ms, 10m or 2h".into())
}

/// Mebibytes, unless it has a unit.
pub fn size(text: &str) -> Result<u64, String> {
    let units = [("", 1.0), ("k", 1.0 / 1024.0), ("m", 1.0), ("g", 1024.0)];
    let mebibytes = scaled(
        text.trim()
            .to_lowercase()
            .trim_end_matches("ib")
            .trim_end_matches('b'),
        &units,
    );
    mebibytes
        .map(|mebibytes| (mebibytes * 1048576.0) as u64)
        .ok_or("expected a size such as 512M or 2G".into())
}

fn scaled(text: &str, units: &[(&str, f64)]) -> Option<f64> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let (_, scale) = units.iter().find(|(name, _)| *name == unit.trim())?;
    number
        .trim()
        .parse::<f64>()
        .ok()
        .filter(|number| *number >= 0.0)
        .map(|number| number * scale)
}
