//! Cells and rows as sets of numbered n-grams.

use std::ops::RangeInclusive;

use foldhash::HashMap;

use crate::{Error, Job, Result, Strings, memory};

/// Lists of distinct numbers, each in ascending order.
#[derive(Debug, Clone)]
pub struct Sets {
    pub starts: Vec<usize>,
    pub items: Vec<u32>,
}

impl Sets {
    pub(super) fn new() -> Self {
        Self { starts: vec![0], items: Vec::new() }
    }

    pub(super) fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub(super) fn get(&self, index: usize) -> &[u32] {
        &self.items[self.starts[index]..self.starts[index + 1]]
    }

    pub(super) fn push(&mut self, set: &[u32]) -> Result<()> {
        memory::reserve(&mut self.items, set.len())?;
        self.items.extend_from_slice(set);
        memory::push(&mut self.starts, self.items.len())
    }
}

pub(super) fn mass_of(set: &[u32], masses: &[u32]) -> u64 {
    set.iter().map(|&item| u64::from(masses[item as usize])).sum()
}

/// How much it says that a row has what `count` of `rows` rows have.
pub(super) fn rarity(count: u64, rows: usize) -> f64 {
    libm::log(1.0 + rows as f64 / count.max(1) as f64)
}

/// Masses are integers, so that their sums do not depend on the order of the terms.
pub(super) fn integer_mass(mass: f64) -> u32 {
    (mass * f64::from(1 << 20)).round().max(1.0) as u32
}

/// The n-grams of each text between two spaces, and how many different ones there are.
///
/// A second occurrence in a text is another n-gram than the first, so "1000" is not "10000".
/// Orders go up to 3: three characters fit one word.
pub(super) fn grams(
    texts: &Strings,
    orders: RangeInclusive<usize>,
    job: &Job,
) -> Result<(Sets, usize)> {
    let mut numbers: HashMap<(u64, u32), u32> = HashMap::default();
    let (mut sets, mut keys, mut set) = (Sets::new(), Vec::new(), Vec::new());
    job.begin("reading cells", texts.len() as u64);
    for index in 0..texts.len() {
        let text = String::from_utf8_lossy(texts.get(index));
        keys.clear();
        set.clear();
        memory::reserve(&mut keys, 3 * text.len() + 3)?;
        if !text.is_empty() {
            let mut window = u64::from(' ') + 1;
            for (position, symbol) in text.chars().chain([' ']).enumerate() {
                window = window << 21 | (u64::from(symbol) + 1);
                let fits = |&n: &usize| n <= position + 2 && (n > 1 || symbol != ' ');
                keys.extend(orders.clone().filter(fits).map(|n| window & ((1 << (21 * n)) - 1)));
            }
        }
        keys.sort_unstable();
        memory::reserve(&mut set, keys.len())?;
        numbers.try_reserve(keys.len()).map_err(|_| Error::OutOfMemory { bytes: keys.len() })?;
        for run in keys.chunk_by(|a, b| a == b) {
            for occurrence in 0..run.len() as u32 {
                let next = checked_number(numbers.len())?;
                set.push(*numbers.entry((run[0], occurrence)).or_insert(next));
            }
        }
        set.sort_unstable();
        sets.push(&set)?;
        job.advance(1)?;
    }
    Ok((sets, numbers.len()))
}

fn checked_number(count: usize) -> Result<u32> {
    u32::try_from(count).map_err(|_| {
        Error::Invalid("the cells have too many different n-grams. Use fewer columns.".into())
    })
}

/// Each row as the set of its cells' trigrams, and the mass of each term.
///
/// `cells` has one position in `texts` for each row and column, and `weights` lie in (0, 1].
/// A trigram that two rows share should count with the smaller of its columns' weights. So it is
/// one term for each step up to its column's weight, with that step's part of the mass.
pub fn terms(
    texts: &Strings,
    cells: &[u32],
    weights: &[f64],
    job: &Job,
) -> Result<(Sets, Vec<u32>)> {
    let mut levels = weights.to_vec();
    levels.sort_by(f64::total_cmp);
    levels.dedup();
    let heights: Vec<u32> =
        weights.iter().map(|w| levels.partition_point(|level| level <= w) as u32).collect();
    let (trigrams, count) = grams(texts, 3..=3, job)?;
    let mut counts = memory::zeroed::<u64>(checked_number(count * levels.len())? as usize)?;

    let (mut sets, mut set) = (Sets::new(), Vec::new());
    job.begin("reading rows", (cells.len() / weights.len()) as u64);
    for row in cells.chunks_exact(weights.len()) {
        set.clear();
        for (&cell, &height) in row.iter().zip(&heights) {
            let cell = trigrams.get(cell as usize);
            memory::reserve(&mut set, cell.len() * height as usize)?;
            for level in 0..height {
                set.extend(cell.iter().map(|gram| gram * levels.len() as u32 + level));
            }
        }
        set.sort_unstable();
        set.dedup();
        set.iter().for_each(|&term| counts[term as usize] += 1);
        sets.push(&set)?;
        job.advance(1)?;
    }
    let masses = (0..counts.len()).map(|term| {
        let level = term % levels.len();
        let step = levels[level] - if level == 0 { 0.0 } else { levels[level - 1] };
        integer_mass(step * rarity(counts[term - level], sets.len()))
    });
    let masses = memory::collect(masses)?;
    Ok((sets, masses))
}
