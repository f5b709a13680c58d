//! The score of two rows: a weighted mean of the scores of their cells.

use super::cells::{Agreement, DIFFERENCES, Difference, agreement};
use super::table::{Kind, Table, keys_agree};
use crate::Result;

/// How much two columns must gain in all by being read crosswise.
const SWAP_GAIN: f64 = 0.3;

/// The caller's own score of two unequal texts.
pub type TextScore<'a> = &'a dyn Fn(&str, &str) -> Result<f64>;

/// What was given or learned about the columns. Each vector but `swaps` has one entry a column.
pub struct Scorer {
    pub weights: Vec<f64>,
    /// Amounts that differ by this much are unlike, however large they are.
    pub spreads: Vec<f64>,
    /// What each [`Difference`] in a column multiplies the row's score by.
    pub penalties: Vec<[f64; DIFFERENCES]>,
    /// Pairs of columns that may be read crosswise.
    pub swaps: Vec<(usize, usize)>,
    /// The weight of evidence below which empty cells lower a score.
    pub enough: f64,
}

/// The reasons for one pair's score.
#[derive(Default)]
pub struct Compared {
    pub columns: Vec<Agreement>,
    /// For each left column, the right column that it was compared with.
    pub partners: Vec<usize>,
    /// The weight of each column in the mean, before that of [`Scorer::weights`].
    pub rarities: Vec<f64>,
}

impl Scorer {
    pub fn score(
        &self,
        (left, a): (&Table, usize),
        (right, b): (&Table, usize),
        custom: Option<TextScore>,
        found: &mut Compared,
    ) -> Result<f64> {
        let (x, y) = (left.cells.row(a), right.cells.row(b));
        let cell = |c: usize, d: usize| {
            let (s, t) = (x[c] as usize, y[d] as usize);
            let texts = (left.cells.text(s), right.cells.text(t));
            Ok(match custom {
                _ if s == 0 || t == 0 => Agreement::MISSING,
                _ if texts.0 == texts.1 => Agreement::EQUAL,
                Some(score) if left.cells.kinds[s] == Kind::Text => {
                    Agreement::plain(score(texts.0, texts.1)?, Difference::Spelling)
                }
                _ => agreement(left, s, right, t, self.spreads[c]),
            })
        };
        let Compared { columns, partners, rarities } = found;
        columns.clear();
        partners.clear();
        rarities.clear();
        for c in 0..x.len() {
            columns.push(cell(c, c)?);
            partners.push(c);
        }

        // A missing cell gains and loses nothing: it stands halfway.
        let or_half = |cell: Agreement| if cell.score.is_nan() { 0.5 } else { cell.score };
        for &(c, d) in &self.swaps {
            let needed = or_half(columns[c]) + or_half(columns[d]) + SWAP_GAIN;
            if needed < 2.0 && (partners[c], partners[d]) == (c, d) {
                let (one, other) = (cell(c, d)?, cell(d, c)?);
                if or_half(one) + or_half(other) > needed && one.score.max(other.score) > 0.5 {
                    partners.swap(c, d);
                    (columns[c], columns[d]) = (one, other);
                }
            }
        }

        let (mut sum, mut evidence, mut complete, mut penalty) = (0.0, 0.0, true, 1.0f64);
        for (c, cell) in columns.iter().enumerate() {
            // A slip makes a value rare, so the commoner of the two says what the cells are worth.
            let rarity = left.cells.rarities[x[c] as usize]
                .min(right.cells.rarities[y[partners[c]] as usize]);
            rarities.push(rarity);
            if cell.score.is_nan() {
                complete &= self.weights[c] == 0.0;
            } else {
                let weight = rarity * (self.weights[c] + self.weights[partners[c]]) / 2.0;
                sum += weight * cell.score;
                evidence += weight;
                penalty = penalty.min(self.penalties[c][cell.difference as usize]);
            }
        }
        if evidence == 0.0 || !keys_agree(left.cells.row_keys(a), right.cells.row_keys(b)) {
            return Ok(0.0);
        }
        let trust = if complete { 1.0 } else { (evidence / self.enough).min(1.0).sqrt() };
        Ok(penalty * trust * (sum / evidence))
    }
}
