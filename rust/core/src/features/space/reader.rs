//! Reading one string in terms of a space: its n-grams, their counts and their coordinates.
//!
//! N-grams that the space lacks are counted too, because they are part of the string's norm.

use std::cmp::Ordering;
use std::ops::Range;

use super::lookup::{Lookup, NO_NODE, ROOT};
use super::{Coordinate, Space, Strands, Tally};
use crate::sparse::GRAIN;
use crate::symbols::{ABSENT, Code, strand_order};
use crate::{Job, Result, Strings, memory, with_codes};

/// Strings, ready to be read in a space.
pub struct Input {
    /// For each part, the strings' symbols and the space's code for each.
    pub parts: Vec<(Strands, Vec<u32>)>,
}

impl Input {
    pub fn new(space: &Space, strings: &Strings, job: &Job) -> Result<Self> {
        let strands = space.parts.iter().map(|part| Strands::new(strings, part.family.unit, job));
        Self::of_strands(strands.collect::<Result<_>>()?, space, strings, job)
    }

    pub(super) fn of_strands(
        all: Vec<Strands>,
        space: &Space,
        strings: &Strings,
        job: &Job,
    ) -> Result<Self> {
        // Now, or each thread that reads would make its own.
        space.lookups(job)?;
        let mut parts = Vec::with_capacity(all.len());
        for (strands, part) in all.into_iter().zip(&space.parts) {
            let codes = strands.corpus.alphabet.codes_in(&part.alphabet, strings)?;
            parts.push((strands, codes));
        }
        Ok(Self { parts })
    }
}

/// One distinct n-gram of a string.
#[derive(Clone, Copy)]
pub struct Gram {
    /// The n-gram without its last symbol, and that symbol.
    parent: u32,
    symbol: u32,
    node: u32,
    /// Where it first occurs in [`Reader::codes`].
    pub start: u32,
    /// 0 for the spelling that stands back for its reverse complement.
    pub count: u32,
    pub tally: Tally,
    /// What its coordinate is multiplied by in any string, once this one is [weighed](Reader::weigh).
    pub factor: f32,
    pub is_palindrome: bool,
    is_unique: bool,
}

/// The n-grams of one shape and depth.
pub struct Slot {
    pub part: usize,
    pub shape: usize,
    pub depth: usize,
    /// Empty for a depth without weight.
    pub grams: Range<usize>,
    /// The factor of all coordinates, once the string is [weighed](Reader::weigh).
    pub scale: f32,
}

#[derive(Default)]
pub struct Reader {
    pub grams: Vec<Gram>,
    pub slots: Vec<Slot>,
    /// The string's own codes in each part.
    pub codes: Vec<Vec<u32>>,
    /// The n-gram that starts at each position, at the current depth.
    current: Vec<u32>,
    /// Open addressing. N-grams of earlier depths count as empty slots.
    table: Vec<u32>,
}

impl Reader {
    pub fn read(&mut self, space: &Space, input: &Input, string: usize, job: &Job) -> Result<()> {
        self.grams.clear();
        self.slots.clear();
        self.codes.resize_with(space.parts.len(), Vec::new);
        let mut longest = 0;
        for (codes, (strands, _)) in self.codes.iter_mut().zip(&input.parts) {
            let ends = &strands.corpus.offsets[string * strands.per_string..];
            let range = ends[0]..ends[strands.per_string];
            longest = longest.max(range.len());
            with_codes!(&strands.corpus.codes, all => widen(&all[range], codes))?;
        }
        // A sparse table spares most collisions, and only a long string has to save the room.
        let size = (longest * if longest < 1 << 12 { 4 } else { 2 }).next_power_of_two().max(2);
        refill(&mut self.table, size)?;
        let mut lookups = space.lookups(job)?.iter();
        for (index, (part, (strands, known))) in space.parts.iter().zip(&input.parts).enumerate() {
            for (shape, lookup) in (0..part.tries.len()).zip(&mut lookups) {
                let (offsets, weights) = {
                    let shape = &part.family.shapes[shape];
                    (&shape.offsets, &shape.weights)
                };
                refill(&mut self.current, self.codes[index].len())?;
                let root = self.start_at_root()?;
                self.current.fill(root);
                for (depth, (&offset, &weight)) in offsets.iter().zip(weights).enumerate() {
                    let first = self.grams.len();
                    self.extend(index, strands, offset as usize, job)?;
                    self.look_up(first, lookup, known, job)?;
                    let grams = if weight > 0.0 { first..self.grams.len() } else { 0..0 };
                    if strands.per_string == 2 {
                        let fold =
                            |gram| fold_strands(gram, &self.codes[index], &offsets[..=depth]);
                        self.grams[grams.clone()].iter_mut().for_each(fold);
                    }
                    self.slots.push(Slot { part: index, shape, depth, grams, scale: 0.0 });
                }
            }
        }
        Ok(())
    }

    fn start_at_root(&mut self) -> Result<u32> {
        memory::push(&mut self.grams, Gram { node: ROOT, is_unique: false, ..Gram::new(0, 0, 0) })?;
        Ok(self.grams.len() as u32 - 1)
    }

    /// Lengthens the n-gram at each position by the symbol `offset` further on.
    fn extend(&mut self, part: usize, strands: &Strands, offset: usize, job: &Job) -> Result<()> {
        let (codes, first) = (&self.codes[part], self.grams.len() as u32);
        let (length, broken) = (codes.len() / strands.per_string, strands.break_code);
        let (shift, mask) = (64 - self.table.len().ilog2(), self.table.len() - 1);
        let (grams, table) = (&mut self.grams, &mut self.table[..]);
        for strand in 0..strands.per_string {
            let end = strand * length + length.saturating_sub(offset);
            for start in (strand * length..end).step_by(GRAIN) {
                let current = &mut self.current[start..end.min(start + GRAIN)];
                memory::reserve(grams, current.len())?;
                if grams.capacity() >= ABSENT as usize {
                    return Err(crate::features::table::too_many_ngrams());
                }
                for ((at, id), &symbol) in (start..).zip(current).zip(&codes[start + offset..]) {
                    let parent = std::mem::replace(id, ABSENT);
                    if parent == ABSENT || Some(symbol) == broken {
                        continue;
                    }
                    // What occurs once goes on in only one way. Most longer n-grams do.
                    if grams[parent as usize].is_unique {
                        *id = grams.len() as u32;
                        grams.push(Gram::new(parent, symbol, at));
                        continue;
                    }
                    let key = u64::from(parent) << 32 | u64::from(symbol);
                    let mixed = (key ^ key >> 21).wrapping_mul(0x9E37_79B9_7F4A_7C15);
                    let mut slot = (mixed >> shift) as usize;
                    *id = loop {
                        let found = table[slot];
                        if found < first {
                            table[slot] = grams.len() as u32;
                            grams.push(Gram::new(parent, symbol, at));
                            break table[slot];
                        }
                        let gram = &mut grams[found as usize];
                        if (gram.parent, gram.symbol) == (parent, symbol) {
                            (gram.count, gram.is_unique) = (gram.count + 1, false);
                            break found;
                        }
                        slot = (slot + 1) & mask;
                    };
                }
                if length > GRAIN {
                    job.check()?;
                }
            }
        }
        Ok(())
    }

    fn look_up(&mut self, first: usize, lookup: &Lookup, known: &[u32], job: &Job) -> Result<()> {
        const BATCH: usize = 256;
        const AHEAD: usize = 24;
        let (parents, grams) = self.grams.split_at_mut(first);
        // Only an n-gram whose parent is known can be, and a branch on that would be a guess.
        let mut wanted = [(0, 0, 0); BATCH];
        for (number, batch) in (1..).zip(grams.chunks_mut(BATCH)) {
            let mut count = 0;
            for (at, gram) in (0u32..).zip(&*batch) {
                let parent = parents[gram.parent as usize].node;
                wanted[count % BATCH] = (at, parent, known[gram.symbol as usize]);
                count += usize::from(parent != NO_NODE);
            }
            let mut ahead =
                wanted[..count].iter().map(|&(_, p, symbol)| lookup.prefetch(p, symbol));
            ahead.by_ref().take(AHEAD).for_each(drop);
            for &(at, parent, symbol) in &wanted[..count] {
                ahead.next();
                let gram = &mut batch[at as usize];
                (gram.node, gram.tally) = lookup.child(parent, symbol);
            }
            if number % (GRAIN / BATCH) == 0 {
                job.check()?;
            }
        }
        Ok(())
    }

    /// Sets each slot's scale. A coordinate is then that, times [`Gram::factor`], times the count's.
    pub fn weigh(&mut self, space: &Space, idf: bool) {
        for slots in self.slots.chunk_by_mut(|a, b| a.part == b.part) {
            let family = &space.parts[slots[0].part].family;
            let (mut own_value, mut weights) = (0.0, Vec::with_capacity(slots.len()));
            for slot in &*slots {
                let (mut squares, mut total) = (0.0, 0);
                for gram in self.grams[slot.grams.clone()].iter_mut().filter(|g| g.count > 0) {
                    gram.factor = if idf { space.idf(gram.tally) } else { 1.0 };
                    if gram.is_palindrome {
                        gram.factor *= (family.palindrome_weight as f32).sqrt();
                    }
                    let (value, columns) = family.coordinate.of(gram.count);
                    let value = f64::from(value * gram.factor);
                    squares += value * value * f64::from(columns);
                    total += u64::from(gram.count);
                }
                let mut weight = family.shapes[slot.shape].weights[slot.depth];
                if family.coordinate == Coordinate::RootOfShare {
                    weight /= total.max(1) as f64;
                }
                own_value += weight * squares;
                weights.push(weight);
            }
            let norm = if family.normalize && own_value > 0.0 { own_value } else { 1.0 };
            for (slot, weight) in slots.iter_mut().zip(weights) {
                slot.scale = (family.weight * weight / norm).sqrt() as f32;
            }
        }
    }

    /// The n-grams that are features, with their slot's number.
    pub fn features(&self) -> impl Iterator<Item = (usize, &Slot, impl Iterator<Item = &Gram>)> {
        self.slots.iter().enumerate().map(|(number, slot)| {
            (number, slot, self.grams[slot.grams.clone()].iter().filter(|gram| gram.count > 0))
        })
    }
}

impl Gram {
    #[inline(always)]
    fn new(parent: u32, symbol: u32, start: usize) -> Self {
        let (start, tally) = (start as u32, Tally::UNKNOWN);
        Self {
            parent,
            symbol,
            node: NO_NODE,
            factor: 0.0,
            start,
            count: 1,
            tally,
            is_palindrome: false,
            is_unique: true,
        }
    }
}

/// Of an n-gram and its reverse complement, keeps the first. Both strands counted a palindrome.
fn fold_strands(gram: &mut Gram, codes: &[u32], offsets: &[u32]) {
    let bases = offsets.iter().map(|offset| codes[(gram.start + offset) as usize]);
    match strand_order(bases) {
        Ordering::Less => {}
        Ordering::Equal => (gram.count, gram.is_palindrome) = (gram.count / 2, true),
        Ordering::Greater => gram.count = 0,
    }
}

fn widen<C: Code>(codes: &[C], target: &mut Vec<u32>) -> Result<()> {
    target.clear();
    memory::reserve(target, codes.len())?;
    target.extend(codes.iter().map(|&code| code.into()));
    Ok(())
}

fn refill(vector: &mut Vec<u32>, len: usize) -> Result<()> {
    vector.clear();
    memory::reserve(vector, len)?;
    vector.resize(len, 0);
    Ok(())
}
