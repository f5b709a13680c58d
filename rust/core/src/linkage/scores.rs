//! The score of two rows: a weighted mean of the scores of their cells.

use super::sets::{Sets, grams, integer_mass, mass_of, rarity};
use crate::{Job, Result, Strings, memory};

/// How much two columns must gain in all by being read crosswise.
const SWAP_GAIN: f64 = 0.3;

/// The default score of two cells: the weighted cosine of their sets of short n-grams.
pub struct CellScores {
    sets: Sets,
    masses: Vec<u32>,
    totals: Vec<f64>,
}

impl CellScores {
    /// `cells` has one position in `texts` for each of `rows` rows and each column.
    pub fn new(texts: &Strings, cells: &[u32], rows: usize, job: &Job) -> Result<Self> {
        let (sets, count) = grams(texts, 1..=3, job)?;
        let mut uses = memory::zeroed::<u64>(sets.len())?;
        cells.iter().for_each(|&cell| uses[cell as usize] += 1);
        let mut counts = memory::zeroed::<u64>(count)?;
        for (text, uses) in uses.into_iter().enumerate() {
            sets.get(text).iter().for_each(|&gram| counts[gram as usize] += uses);
        }
        let masses = memory::collect(counts.iter().map(|&n| integer_mass(rarity(n, rows))))?;
        let totals = (0..sets.len()).map(|text| mass_of(sets.get(text), &masses) as f64);
        Ok(Self { totals: memory::collect(totals)?, sets, masses })
    }

    pub fn get(&self, a: u32, b: u32) -> f64 {
        let (x, y) = (self.sets.get(a as usize), self.sets.get(b as usize));
        let (mut i, mut j, mut shared) = (0, 0, 0);
        while i < x.len() && j < y.len() {
            let (s, t) = (x[i], y[j]);
            shared += u64::from(self.masses[s as usize]) * u64::from(s == t);
            i += usize::from(s <= t);
            j += usize::from(t <= s);
        }
        shared as f64 / (self.totals[a as usize] * self.totals[b as usize]).sqrt()
    }
}

/// Rows of cells. A cell is the number of its text, and 0 is a missing one.
pub struct Rows {
    pub columns: usize,
    pub cells: Vec<u32>,
    /// One for each cell.
    pub weights: Vec<f64>,
    /// The weight of evidence below which empty cells lower a score.
    pub enough: f64,
}

impl Rows {
    /// Scores rows `a` and `b`, and leaves each column's score in `scores`: NaN for no evidence.
    pub fn score(
        &self,
        a: u32,
        b: u32,
        scores: &mut [f64],
        compare: &impl Fn(u32, u32) -> Result<f64>,
    ) -> Result<f64> {
        let (a, b) = (a as usize * self.columns, b as usize * self.columns);
        let (x, y) = (&self.cells[a..][..self.columns], &self.cells[b..][..self.columns]);
        let cell = |c: usize, d: usize| match (x[c], y[d]) {
            (0, _) | (_, 0) => Ok(f64::NAN),
            (s, t) if s == t => Ok(1.0),
            (s, t) => compare(s, t),
        };
        for (c, score) in scores.iter_mut().enumerate() {
            *score = cell(c, c)?;
        }

        // A missing cell gains and loses nothing: it stands halfway.
        let or_half = |score: f64| if score.is_nan() { 0.5 } else { score };
        let mut swaps = Vec::new();
        for c in 0..self.columns {
            for d in 0..c {
                let straight = or_half(scores[c]) + or_half(scores[d]) + SWAP_GAIN;
                if straight >= 2.0 {
                    continue;
                }
                let one = cell(c, d)?;
                if or_half(one) + 1.0 > straight {
                    let other = cell(d, c)?;
                    let gain = or_half(one) + or_half(other) - straight;
                    if gain > 0.0 && one.max(other) > 0.5 {
                        swaps.push((gain, c, d, one, other));
                    }
                }
            }
        }
        swaps.sort_by(|p, q| q.0.total_cmp(&p.0));
        let mut partners: Vec<usize> = (0..self.columns).collect();
        for (_, c, d, one, other) in swaps {
            if (partners[c], partners[d]) == (c, d) {
                partners.swap(c, d);
                (scores[c], scores[d]) = (one, other);
            }
        }

        let (mut sum, mut evidence, mut complete) = (0.0, 0.0, true);
        for (c, (&score, d)) in scores.iter().zip(partners).enumerate() {
            if score.is_nan() {
                complete = false;
            } else {
                let weight = (self.weights[a + c] + self.weights[b + d]) / 2.0;
                sum += weight * score;
                evidence += weight;
            }
        }
        if evidence == 0.0 {
            return Ok(0.0);
        }
        let trust = if complete { 1.0 } else { (evidence / self.enough).min(1.0).sqrt() };
        Ok(trust * (sum / evidence))
    }
}
