//! Counting phrases against 64 columns at once.
//!
//! A scan writes the match lengths, a byte each, back in text order, and there each lane counts down
//! to its next phrase. A match too long for a byte is measured by a search, which it pays for by
//! skipping as many positions.

use std::ops::Range;

use super::Method;
use super::joint::{Block, Group};
use super::merge::{Sorted, merged};
use super::scan::{Aligned, BLOCK, BLOCKS_PER_TASK, Order, Scan};
use crate::measures::compression::input::runs;
use crate::simd::{Line, SharedLines};
use crate::suffix::{Owners, common_prefix};
use crate::symbols::Code;
use crate::{Job, Result, memory, simd};

const N: usize = 64;
/// A match length of at least this much.
const LONG: u8 = u8::MAX;
/// Positions between two looks at the long matches. None begins and ends in one stretch.
const STRETCH: usize = 128;

pub fn count_phrases<C: Code>(block: &Block<C>, parts: Vec<Sorted>, job: &Job) -> Result<()> {
    let (offsets, lookahead) = (block.text.offsets, block.measure.lookahead);
    let owners = Owners::new(offsets)?;
    let order = merged(block.text.codes, &owners, parts, lookahead.min(LONG.into()), job)?;
    let parser = Parser { block, repeats: repeats(block, &order, job)? };

    // The lengths of all the rows' positions may not fit, so each scan serves a window of them.
    let (symbols, row_symbols) = (order.positions.len(), offsets[block.rows.len()]);
    let affordable = job.working_memory().saturating_sub(symbols * (9 + size_of::<C>())) / N;
    // Fresh pages cost about as much as 16 scans, but only once for all groups.
    let worthwhile = symbols.div_ceil((16 / block.groups::<N>().len()).isqrt().max(1)).max(1 << 16);
    let window = affordable.clamp(symbols / 16, worthwhile).max(1 << 10);
    let window = row_symbols.div_ceil(row_symbols.div_ceil(window));
    // Zeros of this alignment would be written here, not mapped by the threads that fill them.
    let mut buffer = memory::zeroed_and_mapped::<u8>(N * (window + 1), job)?;
    let lines = &mut bytemuck::pod_align_to_mut(&mut buffer).1[..window];

    job.begin("matching", (block.groups::<N>().len() * row_symbols) as u64);
    for group in block.groups::<N>() {
        let scan = Scan::new(&order, group.strings.start, job)?;
        let mut unfinished = None;
        for start in (0..row_symbols).step_by(window) {
            let window = start..row_symbols.min(start + window);
            scatter(&scan, &order, &window, lines, job)?;
            let rows = owners.of(start as u32)..owners.of(window.end as u32 - 1) + 1;
            let lengths = bytemuck::cast_slice(&lines[..window.len()]);
            let left = job.map(runs(offsets, rows, job), |rows| {
                parser.parse_rows(rows, &group, start, lengths, &unfinished, job)
            })?;
            unfinished = left.into_iter().flatten().next();
            job.advance(window.len() as u64)?;
        }
    }
    Ok(())
}

/// For each string that is a column, its suffixes that may be in a long match, in sorted order.
fn repeats<C: Code>(block: &Block<C>, order: &Order<u8>, job: &Job) -> Result<Vec<Vec<u32>>> {
    let mut repeats = vec![Vec::new(); block.text.offsets.len() - 1];
    let mut taken = 0;
    for (chunk, lcp) in order.lcp.chunks(BLOCK).enumerate().filter(|(_, lcp)| lcp.contains(&LONG)) {
        for (rank, _) in (chunk * BLOCK..).zip(lcp).filter(|&(_, &length)| length == LONG) {
            for rank in taken.max(rank - 1)..=rank {
                let string = usize::from(order.strings[rank]);
                if block.column_strings().contains(&string) {
                    memory::push(&mut repeats[string], order.positions[rank])?;
                }
            }
            taken = rank + 1;
        }
        job.check()?;
    }
    Ok(repeats)
}

/// Writes the match lengths of the positions in `window` to `lines`.
fn scatter(
    scan: &Scan<u8, N>,
    order: &Order<u8>,
    window: &Range<usize>,
    lines: &mut [Line],
    job: &Job,
) -> Result<()> {
    let lines = SharedLines::new(lines);
    job.map((0..order.blocks()).step_by(BLOCKS_PER_TASK), |first| {
        let Aligned(lengths) = &mut Aligned([[0; N]; BLOCK]);
        let (start, size) = (window.start as u32, window.len() as u32);
        lines.write(|lines| {
            simd::vectorised(
                #[inline(always)]
                || {
                    for block in first..order.blocks().min(first + BLOCKS_PER_TASK) {
                        let positions = &order.positions[order.ranks(block)];
                        scan.block(block, lengths);
                        for (positions, lengths) in positions.chunks(64).zip(lengths.chunks(64)) {
                            let mut inside = [0u8; 64];
                            for (inside, position) in inside.iter_mut().zip(positions) {
                                *inside = u8::from(position.wrapping_sub(start) < size);
                            }
                            // The product gathers the low bits of eight bytes in its top byte.
                            let gathered = |&bytes: &[u8; 8]| {
                                u64::from_le_bytes(bytes).wrapping_mul(0x0102_0408_1020_4080) >> 56
                            };
                            let bytes = inside.as_chunks().0.iter().rev().map(gathered);
                            let mut wanted = bytes.fold(0, |wanted, byte| wanted << 8 | byte);
                            while wanted != 0 {
                                let at = wanted.trailing_zeros() as usize;
                                lines.store((positions[at] - start) as usize, &lengths[at]);
                                wanted &= wanted - 1;
                            }
                        }
                    }
                },
            )
        });
        Ok(())
    })?;
    Ok(())
}

struct Parser<'a, C> {
    block: &'a Block<'a, C>,
    repeats: Vec<Vec<u32>>,
}

/// How far one row has been parsed against each column of a group.
#[derive(Clone)]
struct Parse {
    phrases: [u64; N],
    /// Positions to skip before the next phrase.
    skips: [u8; N],
    /// Lanes in a long match, each with the position of its next phrase.
    long: Vec<(usize, usize)>,
}

impl<C: Code> Parser<'_, C> {
    /// Parses what `rows` have of the positions from `start` on, and returns a parse that goes further.
    fn parse_rows(
        &self,
        rows: Range<usize>,
        group: &Group<N>,
        start: usize,
        lengths: &[[u8; N]],
        unfinished: &Option<Parse>,
        job: &Job,
    ) -> Result<Option<Parse>> {
        let (offsets, end) = (self.block.text.offsets, start + lengths.len());
        let (mut finished, mut first) = (Vec::new(), rows.start);
        let mut left = None;
        for row in rows {
            let mut parse = match unfinished {
                Some(parse) if offsets[row] < start => parse.clone(),
                _ => Parse { phrases: [0; N], skips: [0; N], long: Vec::new() },
            };
            let span = offsets[row].max(start)..offsets[row + 1].min(end);
            for at in span.clone().step_by(STRETCH) {
                let stretch = &lengths[at - start..span.end.min(at + STRETCH) - start];
                self.parse_stretch(&mut parse, row, group, at, stretch);
                if (at - span.start) % (STRETCH << 7) == STRETCH << 6 {
                    job.check()?;
                }
            }
            match offsets[row + 1] <= end {
                true => finished.push(parse.phrases),
                false => left = Some(parse),
            }
            if finished.len() == 64 {
                self.block.put(first, group, &finished)?;
                first += std::mem::take(&mut finished).len();
                job.check()?;
            }
        }
        self.block.put(first, group, &finished)?;
        Ok(left)
    }

    fn parse_stretch(
        &self,
        parse: &mut Parse,
        row: usize,
        group: &Group<N>,
        start: usize,
        lengths: &[[u8; N]],
    ) {
        parse.long.retain(|&(lane, next)| {
            parse.skips[lane] = (next - start).min(LONG.into()) as u8;
            next - start > LONG.into()
        });
        // An original phrase is its match, so the match's first symbol is not skipped.
        let included = u8::from(self.block.measure.method == Method::Original);
        let (mut skips, mut phrases, mut longest) = (parse.skips, [0u8; N], [0u8; N]);
        let any_long = simd::vectorised(
            #[inline(always)]
            || {
                for lengths in lengths {
                    for lane in 0..N {
                        let starts = 0u8.wrapping_sub(u8::from(skips[lane] == 0));
                        let matched = lengths[lane] & starts;
                        phrases[lane] = phrases[lane].wrapping_sub(starts);
                        longest[lane] = longest[lane].max(matched);
                        skips[lane] =
                            skips[lane].saturating_sub(1) | matched.saturating_sub(included);
                    }
                }
                (0..N).for_each(|lane| parse.phrases[lane] += u64::from(phrases[lane]));
                parse.skips = skips;
                longest.iter().fold(false, |any, &length| any | (length == LONG))
            },
        );
        for lane in (0..N).filter(|&lane| any_long && longest[lane] == LONG) {
            let at = start + lengths.len() - 1 - usize::from(LONG - included - parse.skips[lane]);
            let matched = self.long_match(row, at, group.strings.start + lane);
            parse.long.push((lane, at + self.block.measure.phrase_length(matched)));
        }
    }

    /// The length of the long match in string `column` that starts at position `at` of `row`.
    fn long_match(&self, row: usize, at: usize, column: usize) -> usize {
        let text = self.block.text;
        let wanted = &text.codes[at..text.offsets[row + 1]];
        let wanted = &wanted[..wanted.len().min(self.block.measure.lookahead)];
        let (mut suffixes, mut shared) = (&self.repeats[column][..], [0, 0]);
        while let Some(&middle) = suffixes.get(suffixes.len() / 2) {
            let suffix = &text.codes[middle as usize..text.offsets[column + 1]];
            let known = shared[0].min(shared[1]);
            let length = known + common_prefix(&wanted[known..], &suffix[known..]);
            if suffix.get(length) < wanted.get(length) {
                (suffixes, shared[0]) = (&suffixes[suffixes.len() / 2 + 1..], length);
            } else {
                (suffixes, shared[1]) = (&suffixes[..suffixes.len() / 2], length);
            }
        }
        shared[0].max(shared[1])
    }
}
