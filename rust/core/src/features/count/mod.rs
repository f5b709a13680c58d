//! Counting the n-grams of one order, exactly, for any n.
//!
//! An n-gram that fits 64 bits is its own key. A longer one is named by doubling (Karp, Miller and
//! Rosenberg, 1972): the key of a window is the pair of ids of two shorter windows that cover it.
//! Each run of strings numbers its keys in a table of its own, and the tables are merged afterwards.

pub mod buckets;

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::table::{BATCH, Numbering, Renumbering, Table, too_many_ngrams};
use super::text::Text;
use crate::sparse::{Entry, GRAIN, Sparse};
use crate::symbols::{ABSENT, offsets_of};
use crate::{Job, Result, memory, split_evenly};

/// The distinct n-grams of one order, numbered from 0.
#[derive(Serialize, Deserialize)]
pub struct Vocabulary {
    bits_per_symbol: u32,
    /// Window lengths, each at most twice the last and ending in n, with their keys.
    levels: Vec<(usize, Numbering)>,
}

impl Vocabulary {
    pub fn len(&self) -> usize {
        self.levels.last().map_or(0, |(_, numbering)| numbering.len())
    }

    /// Appends the symbol codes of one n-gram.
    pub fn spell(&self, id: u32, codes: &mut Vec<u32>) {
        self.spell_at(self.levels.len() - 1, id, codes);
    }

    fn spell_at(&self, level: usize, id: u32, codes: &mut Vec<u32>) {
        let (width, numbering) = &self.levels[level];
        let key = numbering.key(id);
        if level == 0 {
            let bits = self.bits_per_symbol;
            let code = |place: usize| (key >> (place as u32 * bits) & ((1 << bits) - 1)) as u32;
            codes.extend((0..*width).rev().map(code));
        } else {
            let start = codes.len();
            self.spell_at(level - 1, (key >> 32) as u32, codes);
            codes.truncate(start + width - self.levels[level - 1].0);
            self.spell_at(level - 1, key as u32, codes);
        }
    }
}

/// The counts of one order, still in the ids of each run's own table.
pub struct Tally {
    runs: Vec<Sparse>,
    ids: Renumbering,
    /// The size of the vocabulary that `ids` refer to.
    width: usize,
}

/// Counts the n-grams of each string and collects their vocabulary.
pub fn count(text: &Text, n: usize, job: &Job) -> Result<(Vocabulary, Tally)> {
    let mut levels = Vec::new();
    let (runs, ids) = match n > 64 && n > text.longest() {
        true => nothing(text, job)?,
        false => climb(text, n, job, |width, tables| {
            let (numbering, ids) = Numbering::merge(tables, job)?;
            levels.push((width, numbering));
            Ok(ids)
        })?,
    };
    let vocabulary = Vocabulary { bits_per_symbol: text.bits_per_symbol(), levels };
    let width = vocabulary.len();
    Ok((vocabulary, Tally { runs, ids, width }))
}

/// Counts only the n-grams of `known`, whose alphabet `text` must be in.
pub fn count_known(text: &Text, n: usize, known: &Vocabulary, job: &Job) -> Result<Tally> {
    let mut levels = known.levels.iter();
    let (runs, ids) = match known.len() {
        0 => nothing(text, job)?,
        _ => climb(text, n, job, |_, tables| {
            levels
                .next()
                .expect("the same n and alphabet give the same levels")
                .1
                .look_up(tables, job)
        })?,
    };
    Ok(Tally { runs, ids, width: known.len() })
}

fn runs_of(text: &Text, job: &Job) -> Vec<Range<usize>> {
    split_evenly(&text.offsets, job.threads(), GRAIN / 2)
}

fn nothing(text: &Text, job: &Job) -> Result<(Vec<Sparse>, Renumbering)> {
    let empty = |run: Range<usize>| {
        Ok((
            Sparse { offsets: memory::zeroed(run.len() + 1)?, entries: Vec::new(), width: 0 },
            Vec::new(),
        ))
    };
    runs_of(text, job).into_iter().map(empty).collect()
}

/// One level of doubling: where the keys of its windows come from.
struct Level<'a> {
    text: &'a Text,
    width: usize,
    /// The width of the level below and the id of the window at each position, on each strand.
    below: Option<(usize, [Vec<u32>; 2])>,
}

impl Level<'_> {
    fn keys(&self, start: usize, reverse: bool, keys: &mut [u64]) {
        match &self.below {
            None if reverse => self.text.pack_reverse(start, self.width, keys),
            None => self.text.pack(start, self.width, keys),
            Some((width, strands)) => {
                let ids = &strands[usize::from(reverse)][start..];
                let (first, last) = (ids, &ids[self.width - width..]);
                let (left, right) = if reverse { (last, first) } else { (first, last) };
                for ((key, &left), &right) in keys.iter_mut().zip(left).zip(right) {
                    *key = u64::from(left) << 32 | u64::from(right);
                }
            }
        }
    }

    /// Replaces each key by that of the reverse complement where that sorts first.
    fn canonicalise(&self, start: usize, keys: &mut [u64]) {
        let reversed = &mut [0; BATCH][..keys.len()];
        self.keys(start, true, reversed);
        for (at, (key, &reverse)) in (start..).zip(keys.iter_mut().zip(&*reversed)) {
            // Packed keys sort as their windows do, and pairs of ids do not.
            if self.below.is_none() {
                *key = reverse.min(*key);
            } else if *key != reverse && self.text.prefers_reverse(at..at + self.width) {
                *key = reverse;
            }
        }
    }

    /// The starts of one string's windows, in batches.
    fn batches(&self, string: usize) -> impl Iterator<Item = Range<usize>> {
        self.text.stretches(string).flat_map(|stretch| {
            let end = (stretch.end + 1).saturating_sub(self.width);
            (stretch.start..end).step_by(BATCH).map(move |start| start..end.min(start + BATCH))
        })
    }
}

/// Works up from packed windows to windows of `n`. `resolve` gives each level's keys their ids.
fn climb(
    text: &Text,
    n: usize,
    job: &Job,
    mut resolve: impl FnMut(usize, Vec<Table>) -> Result<Renumbering>,
) -> Result<(Vec<Sparse>, Renumbering)> {
    let runs = runs_of(text, job);
    let mut level =
        Level { text, width: n.min((64 / text.bits_per_symbol()) as usize), below: None };
    while level.width < n {
        let strand = |wanted: bool| memory::zeroed::<u32>(if wanted { text.total() } else { 0 });
        let mut strands = [strand(true)?, strand(text.canonical)?];
        let tables = job
            .map(runs.iter().zip(by_run(&mut strands, text, &runs)), |(run, strands)| {
                name_windows(&level, run.clone(), strands, job)
            })?;
        let renumbering = resolve(level.width, tables)?;
        job.map(by_run(&mut strands, text, &runs).zip(renumbering), |(strands, new)| {
            for ids in strands.into_iter().flat_map(|ids| ids.chunks_mut(GRAIN)) {
                // A position where no window starts holds 0, and is never read.
                ids.iter_mut()
                    .for_each(|id| *id = new.get(*id as usize).copied().unwrap_or(ABSENT));
                job.check()?;
            }
            Ok(())
        })?;
        level = Level { text, width: n.min(2 * level.width), below: Some((level.width, strands)) };
    }
    let counted = job.map(runs, |run| count_windows(&level, run, job))?;
    let (tables, runs) = counted.into_iter().unzip();
    Ok((runs, resolve(n, tables)?))
}

fn by_run<'a>(
    [forward, reverse]: &'a mut [Vec<u32>; 2],
    text: &Text,
    runs: &[Range<usize>],
) -> impl ExactSizeIterator<Item = [&'a mut [u32]; 2]> + use<'a> {
    let lengths = runs.iter().map(|run| text.offsets[run.end] - text.offsets[run.start]);
    let reverse =
        memory::carve(reverse, lengths.clone().map(|len| len * usize::from(text.canonical)));
    memory::carve(forward, lengths).into_iter().zip(reverse).map(<[_; 2]>::from)
}

fn name_windows(
    level: &Level,
    run: Range<usize>,
    strands: [&mut [u32]; 2],
    job: &Job,
) -> Result<Table> {
    let (mut table, mut keys) = (Table::default(), [0; BATCH]);
    let first = level.text.offsets[run.start];
    for (ids, reverse) in strands.into_iter().zip([false, true]).filter(|(ids, _)| !ids.is_empty())
    {
        for (done, batch) in run.clone().flat_map(|string| level.batches(string)).enumerate() {
            let keys = &mut keys[..batch.len()];
            level.keys(batch.start, reverse, keys);
            table.intern(keys, &mut ids[batch.start - first..], job)?;
            if done % BATCH == BATCH - 1 {
                job.check()?;
            }
        }
    }
    Ok(table)
}

/// Each string's n-grams in order of first occurrence, an order that no numbering affects.
fn count_windows(level: &Level, run: Range<usize>, job: &Job) -> Result<(Table, Sparse)> {
    let size = level.text.offsets[run.end] - level.text.offsets[run.start];
    let mut table = Table::default();
    table.reserve(size.min(1 << 10), job)?;
    let mut offsets = memory::with_capacity(run.len() + 1)?;
    let mut entries: Vec<Entry> = memory::with_capacity(size.min(1 << 22))?;
    let mut counts: Vec<u32> = Vec::new();
    let (mut keys, mut ids, mut fresh) = ([0; BATCH], [0; BATCH], [0; BATCH]);
    let mut unreported = 0;
    offsets.push(0);
    for string in run {
        let first = entries.len();
        for batch in level.batches(string) {
            let keys = &mut keys[..batch.len()];
            level.keys(batch.start, false, keys);
            if level.text.canonical {
                level.canonicalise(batch.start, keys);
            }
            table.intern(keys, &mut ids, job)?;
            let unseen = table.len() - counts.len();
            memory::reserve(&mut counts, unseen)?;
            counts.resize(table.len(), 0);
            // Whether an n-gram is new to its string is unpredictable, so this has no branch.
            let mut found = 0;
            for &id in &ids[..keys.len()] {
                let count = &mut counts[id as usize];
                fresh[found % BATCH] = id;
                found += usize::from(*count == 0);
                *count += 1;
            }
            memory::reserve(&mut entries, found)?;
            entries.extend(fresh[..found].iter().map(|&index| Entry { index, count: 0 }));
            unreported += keys.len();
            if unreported >= GRAIN / 4 {
                job.advance(std::mem::take(&mut unreported) as u64)?;
            }
        }
        for entry in &mut entries[first..] {
            entry.count = std::mem::take(&mut counts[entry.index as usize]);
        }
        offsets.push(entries.len());
    }
    let width = table.len();
    Ok((table, Sparse { offsets, entries, width }))
}

/// Each string's counts of all `tallies`, whose vocabularies are numbered one after another.
///
/// Counts stop at `cap`. With `totals`, each string's number of n-grams, those that the vocabulary
/// lacks are pooled in one last feature; otherwise they are left out.
pub fn assemble(
    tallies: Vec<Tally>,
    cap: u32,
    totals: Option<&[usize]>,
    job: &Job,
) -> Result<Sparse> {
    let bases = offsets_of(tallies.iter().map(|tally| tally.width))?;
    let pool = bases[tallies.len()];
    if pool + 1 >= ABSENT as usize {
        return Err(too_many_ngrams());
    }
    let width = pool + usize::from(totals.is_some());
    let run_starts = offsets_of(tallies[0].runs.iter().map(Sparse::len))?;
    let tasks = |run: usize| tallies[0].runs[run].runs().into_iter().map(move |lists| (run, lists));
    let tasks: Vec<_> = (0..tallies[0].runs.len()).flat_map(tasks).collect();
    let complete = tallies.iter().all(|tally| tally.ids.iter().all(|ids| !ids.contains(&ABSENT)));

    // One string at each order: its entries, what their ids became, and the order's first id.
    let orders = |run: usize, list: usize| {
        let orders = tallies.iter().zip(&bases);
        orders.map(move |(tally, &base)| {
            (tally.runs[run].list(list), &tally.ids[run][..], base as u32)
        })
    };
    let unknown = |run: usize, list: usize| {
        let Some(totals) = totals else { return 0 };
        let mut unknown = totals[run_starts[run] + list];
        for (entries, ids, _) in orders(run, list) {
            let known = entries.iter().filter(|entry| ids[entry.index as usize] != ABSENT);
            unknown -= known.map(|entry| entry.count as usize).sum::<usize>();
        }
        unknown as u32
    };
    let lengths = job.map(&tasks, |(run, lists)| {
        memory::collect(lists.clone().map(|list| {
            let known = orders(*run, list).map(|(entries, ids, _)| match complete {
                true => entries.len(),
                false => entries.iter().filter(|e| ids[e.index as usize] != ABSENT).count(),
            });
            known.sum::<usize>() + usize::from(unknown(*run, list) > 0)
        }))
    })?;
    let offsets = offsets_of(lengths.iter().flatten().copied())?;
    let mut entries = memory::zeroed(offsets[offsets.len() - 1])?;
    let targets = memory::carve(&mut entries, lengths.iter().map(|task| task.iter().sum()));
    job.map(tasks.iter().zip(targets), |((run, lists), target)| {
        let mut written = 0;
        for list in lists.clone() {
            for (entries, ids, base) in orders(*run, list) {
                for entry in entries {
                    let id = ids[entry.index as usize];
                    if id != ABSENT {
                        target[written] = Entry { index: base + id, count: entry.count.min(cap) };
                        written += 1;
                    }
                }
            }
            if let count @ 1.. = unknown(*run, list) {
                target[written] = Entry { index: pool as u32, count };
                written += 1;
            }
        }
        Ok(())
    })?;
    Ok(Sparse { offsets, entries, width })
}
