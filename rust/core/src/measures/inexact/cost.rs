//! Refusing work that nobody would wait for.

use crate::{Error, Job, Result, message};

const HOUR: f64 = 3600e9;
const DAY: f64 = 24.0 * HOUR;

/// Fails if a call of so many nanoseconds on one core would take more than a day on all threads.
pub fn check_call(nanoseconds: f64, job: &Job) -> Result<()> {
    let (threads, each) = (job.threads(), nanoseconds / job.threads() as f64);
    if each <= DAY {
        return Ok(());
    }
    Err(Error::Invalid(message![format!(
        "these strings and parameters would take about {} on {threads} thread{}, and the limit is \
         a day. Pass fewer or shorter strings, lower the parameters, approximate with Nystroem, or \
         use an n-gram kernel such as Spectrum.",
        duration(each),
        if threads == 1 { "" } else { "s" }
    )]))
}

/// Fails if one pair, which threads cannot share, would take more than an hour.
pub fn check_pair(nanoseconds: f64, row: usize, column: usize) -> Result<()> {
    if nanoseconds <= HOUR {
        return Ok(());
    }
    Err(Error::Invalid(message![format!(
        "two strings of {row} and {column} symbols would take about {} with these parameters, and \
         the limit for one pair is an hour. Pass shorter strings, lower the parameters, or use an \
         n-gram kernel such as Spectrum.",
        duration(nanoseconds)
    )]))
}

fn duration(nanoseconds: f64) -> String {
    match nanoseconds / DAY {
        days @ 730.0.. => format!("{:.0} years", days / 365.0),
        days @ 2.0.. => format!("{days:.0} days"),
        _ => format!("{:.1} hours", nanoseconds / HOUR),
    }
}
