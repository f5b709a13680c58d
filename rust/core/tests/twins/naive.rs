use std::collections::BTreeMap;

use gramian_core::measures::ngram::{Definition, Normalization, Orders, Overlap, Weighting};
use gramian_core::symbols::Unit;

/// N-grams, each [`spelled`], with their counts.
pub type Counts = BTreeMap<Vec<u8>, f64>;

/// A symbol's bytes and an end mark, so that n-grams sort as their lists of symbols do.
pub fn spelled(symbol: &[u8]) -> impl Iterator<Item = u8> {
    symbol.iter().map(|byte| byte + 1).chain([0])
}

/// A string's symbols, [`spelled`] back to back.
struct Symbols {
    bytes: Vec<u8>,
    starts: Vec<usize>,
    unit: Unit,
}

impl Symbols {
    fn new(string: &str, unit: Unit) -> Self {
        let (mut bytes, mut starts) = (Vec::new(), vec![0]);
        let mut push = |symbol: &[u8]| {
            bytes.extend(spelled(symbol));
            starts.push(bytes.len());
        };
        match unit {
            Unit::Char => string.chars().for_each(|c| push(c.encode_utf8(&mut [0; 4]).as_bytes())),
            Unit::Byte => string.as_bytes().chunks(1).for_each(push),
            Unit::Word => string.split_whitespace().map(str::as_bytes).for_each(push),
            _ => string.to_ascii_uppercase().replace('U', "T").as_bytes().chunks(1).for_each(push),
        }
        Self { bytes, starts, unit }
    }

    fn count(&self, n: usize) -> Counts {
        let complement = |base: &[u8]| b"ACGT".iter().position(|&b| b == base[0] - 1);
        let mut counts = Counts::new();
        for starts in self.starts.windows(n + 1) {
            let reverse: Vec<u8>;
            let mut ngram = &self.bytes[starts[0]..starts[n]];
            if self.unit.is_dna() && !ngram.chunks(2).all(|base| complement(base).is_some()) {
                continue;
            }
            if self.unit == Unit::DnaCanonical {
                let bases = ngram.rchunks(2).filter_map(complement);
                reverse = bases.flat_map(|base| spelled(&b"TGCA"[base..=base])).collect();
                ngram = ngram.min(&reverse);
            }
            *counts.entry(ngram.to_vec()).or_default() += 1.0;
        }
        counts
    }
}

pub fn count(string: &str, n: usize, unit: Unit) -> Counts {
    Symbols::new(string, unit).count(n)
}

/// The counts of each order that a string has any of.
pub fn profile(string: &str, orders: Orders, unit: Unit) -> Vec<Counts> {
    let symbols = Symbols::new(string, unit);
    let counts = (orders.low..=orders.high).map(|n| symbols.count(n));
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

/// One of the normalisations that `definition` has.
pub fn normalization(definition: Definition, choice: usize) -> Normalization {
    use Normalization as N;
    let count = match definition.count_kernel().map(|kernel| kernel.overlap) {
        Some(Overlap::Min) => 4,
        Some(_) => 3,
        None => 2,
    };
    [N::None, N::Cosine, N::Jaccard, N::Containment][choice % count]
}

pub fn normalized(normalization: Normalization, value: f64, row: f64, column: f64) -> f64 {
    match normalization {
        Normalization::Cosine if value > 0.0 => value / (row * column).sqrt(),
        Normalization::Jaccard if value > 0.0 => value / (row + column - value),
        Normalization::Containment if value > 0.0 => value / row,
        _ => value,
    }
}
