//! All pairs of many rows and columns from one sort of their suffixes together.

use std::ops::Range;

use super::scan::{BLOCK, BLOCKS_PER_TASK, MOST_STRINGS, Order, Scan};
use super::{Method, ZivMerhav, parse, pointer_bits};
use crate::compression::input::{Rows, blocks, in_order, over_run, runs};
use crate::sink::{Sink, Tile};
use crate::suffix::{MAX_SORTED, Owners, Text, lcp_array, sort};
use crate::symbols::{Code, Corpus};
use crate::{Job, Result, memory, simd, with_codes};

/// Fewer symbols are not worth a second thread, nor a second block.
const SMALL: usize = 1 << 13;

/// Fills the matrix, in as few sorts as the working memory allows.
///
/// `same` says that the rows are the columns, which a sort then needs only once.
pub fn fill(
    measure: &ZivMerhav,
    rows: &Rows,
    columns: &Corpus,
    same: bool,
    sink: &dyn Sink,
    job: &Job,
) -> Result<()> {
    let (of_rows, of_columns) = rows.united()?;
    let sides = [(&**rows, &of_rows[..]), (columns, &of_columns[..])];
    match of_rows.last().max(of_columns.last()) {
        Some(255..) => fill_blocks::<u32>(measure, sides, same, sink, job),
        _ => fill_blocks::<u8>(measure, sides, same, sink, job),
    }
}

/// Strings, and the code in the joint alphabet of each of theirs.
type Side<'a> = (&'a Corpus, &'a [u32]);

fn fill_blocks<C: Code>(
    measure: &ZivMerhav,
    sides: [Side; 2],
    same: bool,
    sink: &dyn Sink,
    job: &Job,
) -> Result<()> {
    let [(rows, _), (columns, _)] = sides;
    let room = job.working_memory() / (14 + 2 * size_of::<C>());
    let room = room.clamp(SMALL, MAX_SORTED - MOST_STRINGS);
    let [row_blocks, column_blocks] = if same && rows.total() <= room && rows.len() <= MOST_STRINGS
    {
        [(); 2].map(|()| blocks(&rows.offsets, room, MOST_STRINGS))
    } else {
        // A side that needs less than half leaves the rest to the other.
        [(rows, columns), (columns, rows)].map(|(side, other)| {
            blocks(&side.offsets, room - other.total().min(room / 2), MOST_STRINGS / 2)
        })
    };

    for row_block in &row_blocks {
        let mut entropies = Vec::new();
        for column_block in &column_blocks {
            let shared = same && row_block == column_block;
            let (mut codes, mut offsets) = (Vec::<C>::new(), vec![0]);
            append(sides[0], row_block, &mut codes, &mut offsets)?;
            if !shared {
                append(sides[1], column_block, &mut codes, &mut offsets)?;
            }
            let text = Text { codes: &codes, offsets: &offsets };
            let positions = match entropies.is_empty() {
                true => sort_beside(text, &rows.offsets, row_block, &mut entropies, job, |row| {
                    measure.entropy(rows, row, job)
                })?,
                false => {
                    job.begin("sorting suffixes", 0);
                    sort(text, job)?
                }
            };
            let block = Block {
                measure,
                text,
                rows: row_block.clone(),
                columns: column_block.clone(),
                first_column: if shared { 0 } else { row_block.len() },
                entropies: &entropies,
                sink,
            };
            job.begin("common prefixes", positions.len() as u64);
            match measure.method {
                Method::MatchLength => sum_lengths(&block, positions, job)?,
                _ => parse::count_phrases(&block, positions, job)?,
            }
        }
    }
    Ok(())
}

fn append<C: Code>(
    (corpus, table): Side,
    strings: &Range<usize>,
    codes: &mut Vec<C>,
    offsets: &mut Vec<usize>,
) -> Result<()> {
    fn extend<C: Code, S: Code>(codes: &mut Vec<C>, source: &[S], table: &[u32]) {
        codes.extend(source.iter().map(|&code| C::narrow(table[code.into() as usize])));
    }
    let span = corpus.offsets[strings.start]..corpus.offsets[strings.end];
    let ends = &corpus.offsets[strings.start + 1..=strings.end];
    offsets.extend(ends.iter().map(|end| end - span.start + codes.len()));
    // Exactly sized, where `reserve` would double.
    let mut grown = memory::with_capacity(codes.len() + span.len())?;
    grown.append(codes);
    *codes = grown;
    with_codes!(&corpus.codes, source => extend(codes, &source[span], table));
    Ok(())
}

/// Sorts `text` on one thread while the others compute the entropies of `rows`.
fn sort_beside<C: Code>(
    text: Text<C>,
    offsets: &[usize],
    rows: &Range<usize>,
    entropies: &mut Vec<f64>,
    job: &Job,
    entropy: impl Fn(usize) -> Result<f64> + Sync,
) -> Result<Vec<u32>> {
    job.begin("sorting suffixes", 0);
    if text.codes.len() < SMALL {
        *entropies = over_run(offsets, rows.clone(), job, entropy)?.1;
        return sort(text, job);
    }
    let runs = runs(offsets, rows.clone(), job);
    let outcomes = job.map(0..runs.len() + 1, |task| match task.checked_sub(1) {
        None => Ok((sort(text, job)?, Default::default())),
        Some(run) => Ok((Vec::new(), over_run(offsets, runs[run].clone(), job, &entropy)?)),
    })?;
    let (mut positions, of_runs): (Vec<_>, Vec<_>) = outcomes.into_iter().unzip();
    *entropies = in_order(of_runs)?;
    Ok(positions.swap_remove(0))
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
            let mut lengths = [[0; N]; BLOCK];
            for number in start..order.blocks().min(start + share) {
                simd::vectorised(
                    #[inline(always)]
                    || {
                        scan.block(number, &mut lengths);
                        for (&string, lengths) in
                            order.strings[order.ranks(number)].iter().zip(&lengths)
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
