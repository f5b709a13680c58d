//! The commonest n-grams of some strings, and the z-scores of their relative frequencies.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::features::count::{Vocabulary, assemble, count, count_known};
use crate::features::text::Text;
use crate::sparse::{GRAIN, Sparse};
use crate::symbols::{Alphabet, Codes, Corpus, Unit, offsets_of};
use crate::{Job, Result, Strings, memory};

/// Relative frequencies are summed as integers, so that the order of the strings cannot matter.
const ONE: u128 = 1 << 95;

/// Which n-grams to keep.
#[derive(Debug, Clone)]
pub struct Choice {
    pub orders: RangeInclusive<usize>,
    pub unit: Unit,
    pub most_frequent: usize,
    /// The least share of the strings that must have an n-gram.
    pub culling: f64,
}

/// A dense matrix with a row for each string.
pub struct Table {
    pub rows: usize,
    pub width: usize,
    pub values: Vec<f64>,
}

impl Table {
    pub fn zeroed(rows: usize, width: usize) -> Result<Self> {
        Ok(Self { rows, width, values: memory::zeroed(rows.saturating_mul(width))? })
    }

    #[inline]
    pub fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.width..][..self.width]
    }

    /// Calls `change` on each row and its number.
    pub fn each_row(&mut self, job: &Job, change: impl Fn(usize, &mut [f64]) + Sync) -> Result<()> {
        let width = self.width.max(1);
        let rows = GRAIN.div_ceil(width);
        job.map(self.values.chunks_mut(rows * width).enumerate(), |(part, values)| {
            (part * rows..).zip(values.chunks_mut(width)).for_each(|(at, row)| change(at, row));
            Ok(())
        })?;
        Ok(())
    }
}

#[derive(Serialize, Deserialize)]
pub struct WordList {
    alphabet: Alphabet,
    /// The codes of each n-gram, commonest first.
    ngrams: Vec<Vec<u32>>,
    means: Vec<f64>,
    /// 0 for an n-gram that is equally frequent in all strings. Its z-score is always 0.
    deviations: Vec<f64>,
}

/// One n-gram that may get on the list.
#[derive(Clone, Copy, bytemuck::Zeroable)]
struct Candidate {
    /// Its relative frequencies, summed in units of 1 / [`ONE`].
    mass: u128,
    /// Also the most by which `mass` was rounded down.
    occurrences: u64,
    strings: u32,
    order: u32,
    id: u32,
}

impl WordList {
    /// The list, and the z-scores of the strings that it comes from.
    pub fn learn(choice: &Choice, strings: &Strings, job: &Job) -> Result<(Self, Table)> {
        let (text, alphabet) = Text::new(Corpus::new(strings, choice.unit, job)?, choice.unit);
        let low = *choice.orders.start();
        let orders = low..=text.longest().min(*choice.orders.end());
        job.begin("counting", (orders.clone().count() * text.total()) as u64);
        let (mut counted, mut candidates) = (Vec::new(), Vec::new());
        for n in orders {
            let (vocabulary, tally) = count(&text, n, job)?;
            let counts = assemble(vec![tally], u32::MAX, None, job)?;
            for mut candidate in weighed(&counts, &text, n, job)? {
                if f64::from(candidate.strings) / text.len() as f64 >= choice.culling {
                    candidate.order = counted.len() as u32;
                    memory::push(&mut candidates, candidate)?;
                }
            }
            counted.push((vocabulary, counts));
        }
        let vocabularies: Vec<_> = counted.iter().map(|(vocabulary, _)| vocabulary).collect();
        let chosen = commonest(candidates, choice.most_frequent, &vocabularies, job)?;

        let mut table = Table::zeroed(text.len(), chosen.len())?;
        for (order, (vocabulary, counts)) in counted.iter().enumerate() {
            let mut columns = memory::filled(vocabulary.len(), None)?;
            for (column, (_, candidate)) in (0..).zip(&chosen) {
                if candidate.order as usize == order {
                    columns[candidate.id as usize] = Some(column);
                }
            }
            enter(&mut table, counts, &columns, &text, low + order, job)?;
        }
        let (means, deviations) = moments(&table, job)?;
        let ngrams = memory::collect(chosen.into_iter().map(|(codes, _)| codes))?;
        let list = Self { alphabet, ngrams, means, deviations };
        list.standardise(&mut table, job)?;
        Ok((list, table))
    }

    pub fn width(&self) -> usize {
        self.ngrams.len()
    }

    /// Whether any n-gram tells two of the strings apart.
    pub fn varies(&self) -> bool {
        self.deviations.iter().any(|&deviation| deviation > 0.0)
    }

    /// The n-grams, commonest first.
    pub fn names(&self) -> Result<Corpus> {
        self.spelled(&memory::collect(0..self.width())?)
    }

    fn spelled(&self, columns: &[usize]) -> Result<Corpus> {
        let offsets = offsets_of(columns.iter().map(|&column| self.ngrams[column].len()))?;
        let mut codes = memory::with_capacity(offsets[columns.len()])?;
        columns.iter().for_each(|&column| codes.extend(&self.ngrams[column]));
        Ok(Corpus { alphabet: self.alphabet.clone(), codes: Codes::Wide(codes), offsets })
    }

    /// Prepares the list for counting other strings.
    pub fn reader(self, unit: Unit, job: &Job) -> Result<Reader> {
        let mut by_length = memory::collect(0..self.width())?;
        by_length.sort_by_key(|&column| self.ngrams[column].len());
        let mut orders = Vec::new();
        for same in by_length.chunk_by(|&a, &b| self.ngrams[a].len() == self.ngrams[b].len()) {
            // As strings of their own, the n-grams give a vocabulary that holds nothing else.
            let n = self.ngrams[same[0]].len();
            let (vocabulary, tally) = count(&Text::new(self.spelled(same)?, unit).0, n, job)?;
            let mut columns = memory::filled(vocabulary.len(), None)?;
            for (entry, &column) in assemble(vec![tally], 1, None, job)?.entries.iter().zip(same) {
                columns[entry.index as usize] = Some(column as u32);
            }
            orders.push((n, vocabulary, columns));
        }
        Ok(Reader { list: self, unit, orders })
    }

    fn standardise(&self, table: &mut Table, job: &Job) -> Result<()> {
        table.each_row(job, |_, row| {
            for ((value, mean), &deviation) in row.iter_mut().zip(&self.means).zip(&self.deviations)
            {
                *value = if deviation > 0.0 { (*value - mean) / deviation } else { 0.0 };
            }
        })
    }
}

pub struct Reader {
    pub list: WordList,
    unit: Unit,
    /// For each n: its n-grams, and the column of each.
    orders: Vec<(usize, Vocabulary, Vec<Option<u32>>)>,
}

impl Reader {
    pub fn z_scores(&self, strings: &Strings, job: &Job) -> Result<Table> {
        let (text, alphabet) = Text::new(Corpus::new(strings, self.unit, job)?, self.unit);
        let mut table = Table::zeroed(text.len(), self.list.width())?;
        if self.orders.is_empty() {
            return Ok(table);
        }
        let known = text.recoded(&alphabet, &self.list.alphabet, strings, job)?;
        job.begin("counting", (self.orders.len() * text.total()) as u64);
        for (n, vocabulary, columns) in &self.orders {
            let tally = count_known(&known, *n, vocabulary, job)?;
            enter(
                &mut table,
                &assemble(vec![tally], u32::MAX, None, job)?,
                columns,
                &text,
                *n,
                job,
            )?;
        }
        self.list.standardise(&mut table, job)?;
        Ok(table)
    }
}

fn weighed(counts: &Sparse, text: &Text, n: usize, job: &Job) -> Result<Vec<Candidate>> {
    let mut candidates = memory::zeroed::<Candidate>(counts.width)?;
    for string in 0..counts.len() {
        let share = ONE / text.windows(string, n).max(1) as u128;
        for entries in counts.list(string).chunks(GRAIN) {
            for entry in entries {
                let candidate = &mut candidates[entry.index as usize];
                candidate.mass += share * u128::from(entry.count);
                candidate.occurrences += u64::from(entry.count);
                candidate.strings += 1;
                candidate.id = entry.index;
            }
            job.check()?;
        }
    }
    Ok(candidates)
}

/// The `wanted` heaviest candidates with their codes. Those that only rounding parts go by these.
fn commonest(
    mut candidates: Vec<Candidate>,
    wanted: usize,
    vocabularies: &[&Vocabulary],
    job: &Job,
) -> Result<Vec<(Vec<u32>, Candidate)>> {
    let rounding = u128::from(candidates.iter().map(|c| c.occurrences).max().unwrap_or(0));
    let candidates = job.uninterruptible(candidates.len(), move || {
        candidates.sort_unstable_by_key(|candidate| Reverse(candidate.mass));
        Ok(candidates)
    })?;
    let mut chosen = Vec::new();
    for tied in candidates.chunk_by(|a, b| a.mass - b.mass <= rounding) {
        let (start, room) = (chosen.len(), wanted - chosen.len());
        if room == 0 {
            break;
        }
        // Millions can tie for the last places, so only the best so far stay spelled out.
        for some in tied.chunks(room.max(GRAIN)) {
            for &candidate in some {
                let mut codes = Vec::new();
                vocabularies[candidate.order as usize].spell(candidate.id, &mut codes);
                memory::push(&mut chosen, (codes, candidate))?;
            }
            chosen[start..].sort_unstable_by(|a, b| a.0.cmp(&b.0));
            chosen.truncate(wanted);
            job.check()?;
        }
    }
    Ok(chosen)
}

/// Writes the relative frequency of each n-gram that has a column.
fn enter(
    table: &mut Table,
    counts: &Sparse,
    columns: &[Option<u32>],
    text: &Text,
    n: usize,
    job: &Job,
) -> Result<()> {
    table.each_row(job, |string, row| {
        let total = text.windows(string, n) as f64;
        for entry in counts.list(string) {
            if let Some(column) = columns[entry.index as usize] {
                row[column as usize] = f64::from(entry.count) / total;
            }
        }
    })
}

/// Each column's mean and sample standard deviation.
fn moments(table: &Table, job: &Job) -> Result<(Vec<f64>, Vec<f64>)> {
    // Welford's update, which leaves exactly 0 for a constant column.
    let (mut means, mut squares) =
        (memory::zeroed::<f64>(table.width)?, memory::zeroed::<f64>(table.width)?);
    for row in 0..table.rows {
        for ((mean, square), value) in means.iter_mut().zip(&mut squares).zip(table.row(row)) {
            let step = value - *mean;
            *mean += step / (row + 1) as f64;
            *square += step * (value - *mean);
        }
        job.check()?;
    }
    let freedom = table.rows.saturating_sub(1).max(1) as f64;
    squares.iter_mut().for_each(|square| *square = (*square / freedom).sqrt());
    Ok((means, squares))
}
