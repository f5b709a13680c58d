//! The agreement of two cells of one type.

use super::table::{Kind, Table};
use super::words::{MAX_WORDS, aligned, one_slip};

/// Unequal cells score no more, so that 1 means equal.
const ALMOST: f64 = 0.98;
/// The score of two codes or dates that one slip of the hand tells apart.
const SLIP: f64 = 0.7;
/// Amounts and dates that score less are different ones: from 6% or from a week apart.
const NEAR: f64 = 0.6;
/// Among dates that spread over fewer days, another digit is more likely next month than a slip.
const BIRTHDAYS: f64 = 3650.0;

/// What keeps two cells from being equal. `gramian._records.comparison` has the same numbers.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Difference {
    /// They are equal, or one is missing.
    None,
    /// A slip, an abbreviation, a near value, or more words on one side.
    Spelling,
    /// Each text has a number that the other lacks, and their words agree.
    Number,
    /// Each of two short texts without digits has a word that the other lacks.
    Name,
    /// Other texts that each have words of their own.
    Content,
    /// Another amount, date or code.
    Value,
    /// Much alike, but each text has a number and a word of its own, as two models have.
    Model,
}

pub const DIFFERENCES: usize = 7;

#[derive(Debug, Clone, Copy)]
pub struct Agreement {
    /// From 0 to 1, and NaN if a cell is missing.
    pub score: f64,
    /// For amounts and dates, the score without regard to slips. For texts, the share of the one
    /// that is best contained in the other.
    pub nearness: f64,
    pub difference: Difference,
}

impl Agreement {
    pub(super) const MISSING: Self = Self::plain(f64::NAN, Difference::None);
    pub(super) const EQUAL: Self = Self::plain(1.0, Difference::None);

    pub(super) const fn plain(score: f64, difference: Difference) -> Self {
        Self { score, nearness: score, difference }
    }
}

/// Compares the unequal texts `s` of `left` and `t` of `right`.
///
/// Amounts are near in relation to their size, or to the `spread` of their column if that is less.
pub(super) fn agreement(left: &Table, s: usize, right: &Table, t: usize, spread: f64) -> Agreement {
    let (a, b) = (left.cells.text(s), right.cells.text(t));
    let (x, y) = (left.cells.values[s], right.cells.values[t]);
    let distance = (x - y).abs();
    let (nearness, slip) = match left.cells.kinds[s] {
        Kind::Text => return texts(left, s, right, t),
        Kind::Number if distance.is_finite() => {
            let relative = distance / x.abs().max(y.abs()).min(spread);
            (falling(relative, 0.02, 0.6), false)
        }
        Kind::Date if distance.is_finite() => {
            let parts = |date| (str::get(date, ..4), str::get(date, 5..7), str::get(date, 8..));
            let ((year, month, day), other) = (parts(a), parts(b));
            let slip = one_slip(a, b) && spread > BIRTHDAYS || (year, day, month) == other;
            (falling(distance, 0.5, 365.0), slip)
        }
        _ => {
            let (short, long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
            // As a telephone number with and without the code of its country or area.
            let extended = short.len() >= 7 && long.ends_with(short);
            (if extended { 0.9 } else { 0.0 }, long.len() >= 4 && one_slip(a, b))
        }
    };
    let score = nearness.max(if slip { SLIP } else { 0.0 });
    let difference = if score >= NEAR { Difference::Spelling } else { Difference::Value };
    Agreement { score, nearness, difference }
}

/// Falls with the logarithm of `distance` from about `near` on, and is 0 from `far` on.
fn falling(distance: f64, near: f64, far: f64) -> f64 {
    ALMOST * (1.0 - libm::log1p(distance / near) / libm::log1p(far / near)).max(0.0)
}

fn texts(left: &Table, s: usize, right: &Table, t: usize) -> Agreement {
    let (x, y) = (left.phrase(s), right.phrase(t));
    let (cosine, contained) = left.text_cosine(s, right, t);
    if x.words.is_empty() || y.words.is_empty() || x.words.len().max(y.words.len()) > MAX_WORDS {
        let difference = if contained > SLIP { Difference::Spelling } else { Difference::Content };
        return Agreement { score: cosine.min(ALMOST), nearness: contained, difference };
    }
    let mut found = aligned(x, y);
    if x.words.len() != y.words.len() && one_slip(x.text, y.text) && found.nearness < 1.0 {
        // The slip hit a blank.
        let length = x.text.chars().count().max(y.text.chars().count());
        found.score = found.score.max(1.0 - 1.0 / length as f64);
        found.difference = Difference::Spelling;
    } else if !matches!(found.difference, Difference::Number | Difference::Model) {
        found.score = found.score.max(cosine);
    }
    Agreement { score: found.score.min(ALMOST), ..found }
}
