use std::collections::BTreeMap;

use gramian_core::measures::ngram::{Definition, Orders, Overlap, Weighting};
use gramian_core::symbols::Unit;

/// N-grams, each a list of symbols written as bytes, with their counts.
pub type Counts = BTreeMap<Vec<Vec<u8>>, f64>;

pub fn count(string: &str, n: usize, unit: Unit) -> Counts {
    let symbols: Vec<Vec<u8>> = match unit {
        Unit::Char => string.chars().map(|c| c.to_string().into()).collect(),
        Unit::Byte => string.bytes().map(|byte| vec![byte]).collect(),
        Unit::Word => string.split_whitespace().map(Into::into).collect(),
        _ => string.to_ascii_uppercase().replace('U', "T").bytes().map(|byte| vec![byte]).collect(),
    };
    let complement =
        |base: &Vec<u8>| Some(vec![b"TGCA"[b"ACGT".iter().position(|&b| b == base[0])?]]);
    let mut counts = Counts::new();
    for window in symbols.windows(n) {
        let mut ngram = window.to_vec();
        if unit.is_dna() {
            let Some(reverse) = window.iter().rev().map(complement).collect() else { continue };
            if unit == Unit::DnaCanonical {
                ngram = ngram.min(reverse);
            }
        }
        *counts.entry(ngram).or_default() += 1.0;
    }
    counts
}

/// The counts of each order that a string has any of.
pub fn profile(string: &str, orders: Orders, unit: Unit) -> Vec<Counts> {
    let counts = (orders.low..=orders.high).map(|n| count(string, n, unit));
    counts.take_while(|counts| !counts.is_empty()).collect()
}

pub fn kernel(definition: Definition, orders: Orders, s: &[Counts], t: &[Counts]) -> f64 {
    let at_order = |s: &Counts, t: &Counts| -> f64 {
        let (total_s, total_t): (f64, f64) = (s.values().sum(), t.values().sum());
        let entropy = |x: f64, y: f64| (x + y) * (x + y).ln() - x * x.ln() - y * y.ln();
        let term = |(a, b): (f64, f64)| match definition {
            Definition::Counts(kernel) => {
                let (a, b) = (a.min(kernel.cap.into()), b.min(kernel.cap.into()));
                match kernel.overlap {
                    Overlap::Min => a.min(b),
                    Overlap::Product => a * b,
                    Overlap::ProductOf(function) => function(a) * function(b),
                }
            }
            Definition::Bhattacharyya { .. } => (a / total_s * b / total_t).sqrt(),
            Definition::JensenTsallis { weighting: Weighting::Counts, .. } => entropy(a, b),
            _ => entropy(a / total_s / 2.0, b / total_t / 2.0),
        };
        s.iter().filter_map(|(ngram, &a)| Some((a, *t.get(ngram)?))).map(term).sum()
    };
    let orders_and_counts = (orders.low as i32..).zip(s.iter().zip(t));
    orders_and_counts.map(|(n, (s, t))| orders.decay.powi(n) * at_order(s, t)).sum()
}
