//! Says how long a stage has left, but only while the pace is steady enough to tell.

use std::collections::VecDeque;
use std::time::Duration;

/// An estimate is judged by those of the latter half of the stage so far, and of at least this long.
const LEAST_HISTORY: Duration = Duration::from_secs(5);
/// Those must put the end within this share of the time left.
const TOLERANCE: f64 = 0.25;

/// When each recent estimate was made, and when it expected the stage to end, both from its start.
#[derive(Default)]
pub struct TimeLeft(VecDeque<(Duration, Duration)>);

impl TimeLeft {
    /// Takes note of the progress after `elapsed`.
    pub fn estimate(&mut self, elapsed: Duration, done: u64, total: u64) -> Option<Duration> {
        if done == 0 {
            return None;
        }
        let end = elapsed.mul_f64(total as f64 / done as f64);
        if self
            .0
            .back()
            .is_none_or(|(last, _)| elapsed >= *last + Duration::from_secs(1))
        {
            self.0.push_back((elapsed, end));
        }
        let since = elapsed.checked_sub(LEAST_HISTORY.max(elapsed / 2))?;
        while self.0.get(1).is_some_and(|(made, _)| *made <= since) {
            self.0.pop_front();
        }
        let left = end.saturating_sub(elapsed);
        let agrees =
            |(_, earlier): &(_, Duration)| earlier.abs_diff(end) <= left.mul_f64(TOLERANCE);
        (self.0[0].0 <= since && self.0.iter().all(agrees)).then_some(left)
    }
}

/// No more exact than an estimate is.
pub fn roughly(time: Duration) -> String {
    match time.as_secs() {
        seconds @ ..90 => format!("{} s", seconds.max(1).next_multiple_of(5)),
        seconds @ ..5400 => format!("{} min", (seconds + 30) / 60),
        seconds => format!("{:.1} h", seconds as f64 / 3600.0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The seconds left, of a thousand steps, as each ten seconds pass.
    fn estimates(done: &[u64]) -> Vec<Option<u64>> {
        let mut time_left = TimeLeft::default();
        let estimate = |(&done, tens): (&u64, u64)| {
            let left = time_left.estimate(Duration::from_secs(10 * tens), done, 1000);
            left.map(|left| left.as_secs_f64().round() as u64)
        };
        done.iter().zip(1..).map(estimate).collect()
    }

    #[test]
    fn a_steady_pace_counts_down() {
        assert_eq!(estimates(&[10, 20, 30]), [None, Some(980), Some(970)]);
        assert_eq!(estimates(&[0, 20, 30, 40]), [None, None, None, Some(960)]);
    }

    #[test]
    fn fits_and_starts_give_no_estimate() {
        assert_eq!(estimates(&[12, 13, 70, 71, 300]), [None; 5]);
    }

    #[test]
    fn a_time_is_rounded() {
        let times = [0, 41, 862, 10_083].map(|seconds| roughly(Duration::from_secs(seconds)));
        assert_eq!(times, ["5 s", "45 s", "14 min", "2.8 h"]);
    }
}
