//! All pairs of many rows and columns from one sort of their suffixes together.

use std::ops::Range;

use super::merge::Sorted;
use super::scan::{Aligned, BLOCK, BLOCKS_PER_TASK, MOST_STRINGS, Order, Scan};
use super::{Method, ZivMerhav, parse, pointer_bits};
use crate::measures::compression::blocks::{SMALL, United};
use crate::measures::compression::input::{in_order, over_run, runs};
use crate::sink::{Sink, Tile};
use crate::suffix::{Owners, Text, lcp_array, sort};
use crate::symbols::Code;
use crate::{Job, Result, memory, simd, split_evenly};

/// Each doubling of the sorts adds a round of merging.
const MOST_SORTS: usize = 16;

/// Fills the matrix, in as few sorts as the working memory allows.
pub fn fill<C: Code>(
    measure: &ZivMerhav,
    united: &United,
    sink: &dyn Sink,
    job: &Job,
) -> Result<()> {
    let rows = united.rows;
    let [row_blocks, column_blocks] = united.blocks(14 + 2 * size_of::<C>(), MOST_STRINGS, job);
    for row_block in &row_blocks {
        let mut entropies = Vec::new();
        for column_block in &column_blocks {
            let joined = united.join::<C>(row_block, column_block)?;
            let text = joined.text();
            let unknown = if entropies.is_empty() { row_block.clone() } else { 0..0 };
            let entropy = |row| measure.entropy(rows, row, job);
            // Sums of match lengths need every suffix in its exact place, which merging would not give.
            let sorts = if measure.method == Method::MatchLength {
                1
            } else {
                job.threads().min(MOST_SORTS)
            };
            let (mut parts, found) =
                sort_beside(text, sorts, &rows.offsets, unknown, job, entropy)?;
            entropies.extend(found);
            let block = Block {
                measure,
                text,
                rows: row_block.clone(),
                columns: column_block.clone(),
                first_column: joined.first_column,
                entropies: &entropies,
                sink,
            };
            job.begin("common prefixes", text.codes.len() as u64);
            match measure.method {
                Method::MatchLength => sum_lengths(&block, parts.swap_remove(0).positions, job)?,
                _ => parse::count_phrases(&block, parts, job)?,
            }
        }
    }
    Ok(())
}

/// Sorts `text` in up to `sorts` parts, while the threads that are free compute the entropies of `rows`.
fn sort_beside<C: Code>(
    text: Text<C>,
    sorts: usize,
    offsets: &[usize],
    rows: Range<usize>,
    job: &Job,
    entropy: impl Fn(usize) -> Result<f64> + Sync,
) -> Result<(Vec<Sorted>, Vec<f64>)> {
    job.begin("sorting suffixes", 0);
    let parts = split_evenly(text.offsets, sorts, SMALL.min(job.sizes().least_partitioned).max(1));
    let sorted = |strings: &Range<usize>| {
        let own = &text.offsets[strings.start..=strings.end];
        let (start, offsets) = (own[0], &memory::collect(own.iter().map(|at| at - own[0]))?);
        let positions = sort(Text { codes: &text.codes[start..own[strings.len()]], offsets }, job)?;
        Ok(Sorted { start: start as u32, positions })
    };
    if text.codes.len() < SMALL {
        let entropies = over_run(offsets, rows, job, entropy)?.1;
        return Ok((parts.iter().map(sorted).collect::<Result<_>>()?, entropies));
    }
    let runs = runs(offsets, rows, job);
    let outcomes =
        job.map(0..parts.len() + runs.len(), |task| match task.checked_sub(parts.len()) {
            None => Ok((Some(sorted(&parts[task])?), Default::default())),
            Some(run) => Ok((None, over_run(offsets, runs[run].clone(), job, &entropy)?)),
        })?;
    let (parts, of_runs): (Vec<_>, Vec<_>) = outcomes.into_iter().unzip();
    Ok((parts.into_iter().flatten().collect(), in_order(of_runs)?))
}

/// The rows and columns of one sort. The rows are the first strings of `text`, and the columns the last.
pub struct Block<'a, C> {
    pub measure: &'a ZivMerhav,
    pub text: Text<'a, C>,
    pub rows: Range<usize>,
    columns: Range<usize>,
    first_column: usize,
    entropies: &'a [f64],
    sink: &'a dyn Sink,
}

/// Up to `N` columns that share a scan.
pub struct Group<const N: usize> {
    /// Their numbers among the strings of the text.
    pub strings: Range<usize>,
    pointer_bits: [f64; N],
}

impl<C: Code> Block<'_, C> {
    pub fn string(&self, string: usize) -> &[C] {
        &self.text.codes[self.text.offsets[string]..self.text.offsets[string + 1]]
    }

    /// The columns' numbers among the strings of the text.
    pub fn column_strings(&self) -> Range<usize> {
        self.first_column..self.first_column + self.columns.len()
    }

    pub fn groups<const N: usize>(&self) -> impl ExactSizeIterator<Item = Group<N>> {
        self.column_strings().step_by(N).map(|first| {
            let strings = first..self.column_strings().end.min(first + N);
            let mut bits = [0.0; N];
            for (bits, string) in bits.iter_mut().zip(strings.clone()) {
                *bits = pointer_bits(self.string(string).len());
            }
            Group { strings, pointer_bits: bits }
        })
    }

    /// Turns the tallies of consecutive rows, from `first` on, into cells of the matrix.
    pub fn put<const N: usize>(
        &self,
        first: usize,
        group: &Group<N>,
        tallies: &[[u64; N]],
    ) -> Result<()> {
        let mut values = Vec::with_capacity(N * tallies.len());
        for (row, tallies) in (first..).zip(tallies) {
            let (length, mut tallies) = (self.string(row).len(), *tallies);
            if group.strings.contains(&row) {
                // The scan leaves out a suffix's match with itself.
                tallies[row - group.strings.start] = self.measure.tally(length, |at| length - at);
            }
            let (cells, entropy) = (tallies.iter().zip(&group.pointer_bits), self.entropies[row]);
            values.extend(
                cells.map(|(&tally, &bits)| self.measure.rate(tally, length, bits) - entropy),
            );
        }
        let top = self.rows.start + first;
        let left = self.columns.start + group.strings.start - self.first_column;
        let (rows, columns) = (top..top + tallies.len(), left..left + group.strings.len());
        self.sink.put(&Tile { rows, columns, values: &values, stride: N })
    }
}

/// The match-length method. A sum needs no text order, but it does need every length in full.
fn sum_lengths<C: Code>(block: &Block<C>, positions: Vec<u32>, job: &Job) -> Result<()> {
    const N: usize = 32;
    let owners = Owners::new(block.text.offsets)?;
    let mut lcp = lcp_array(block.text.codes, &owners, &positions, job)?;
    if let Ok(lookahead) = u32::try_from(block.measure.lookahead) {
        lcp.iter_mut().for_each(|length| *length = lookahead.min(*length));
    }
    let order = Order::new(positions, lcp, &owners, job)?;
    let rows = block.rows.len();
    let share = order.blocks().div_ceil(job.threads()).max(BLOCKS_PER_TASK);
    job.begin("matching", (block.groups::<N>().len() * order.blocks()) as u64);
    for group in block.groups::<N>() {
        let scan = Scan::<u32, N>::new(&order, group.strings.start, job)?;
        let mut parts = job.map((0..order.blocks()).step_by(share), |start| {
            // One more row takes the suffixes of the columns.
            let mut sums = memory::zeroed::<[u64; N]>(rows + 1)?;
            let Aligned(lengths) = &mut Aligned([[0; N]; BLOCK]);
            for number in start..order.blocks().min(start + share) {
                simd::vectorised(
                    #[inline(always)]
                    || {
                        scan.block(number, lengths);
                        for (&string, lengths) in
                            order.strings[order.ranks(number)].iter().zip(&*lengths)
                        {
                            let sums = &mut sums[usize::from(string).min(rows)];
                            for lane in 0..N {
                                sums[lane] += u64::from(lengths[lane]);
                            }
                        }
                    },
                );
                if number % BLOCKS_PER_TASK == 0 {
                    job.advance(BLOCKS_PER_TASK as u64)?;
                }
            }
            Ok(sums)
        })?;
        let mut sums = parts.swap_remove(0);
        for part in parts {
            sums.as_flattened_mut().iter_mut().zip(part.as_flattened()).for_each(|(a, b)| *a += b);
        }
        job.map(sums[..rows].chunks(1024).enumerate(), |(at, sums)| {
            block.put(at * 1024, &group, sums)
        })?;
    }
    Ok(())
}
