//! Wide and open ranges of n for the count kernels, as weighted features of a suffix tree.
//!
//! The features are the tree's nodes, then one for each string that stands for all its leaves, then
//! the palindromes of canonical DNA. Among near-duplicates most nodes are on [`chains`], and are no
//! features: the rows then come with [`Reaches`] to add to their sums.
//!
//! Canonical DNA is read on both strands, which finds each n-gram and its reverse complement with
//! the same count, so weights are halved. A palindrome is found once, with twice its count. That
//! leaves `Intersection` right, and the other two kernels get a correction for each palindrome.

mod chains;
mod palindromes;
mod paths;
mod reaches;
mod tree;

pub use reaches::Reaches;

use std::ops::Range;
use std::sync::Arc;

use super::Orders;
use super::text::Text;
use crate::gram::Weights;
use crate::sparse::{Entry, GRAIN, Sparse};
use crate::symbols::{ABSENT, complement, offsets_of};
use crate::{Job, Result, memory, split_evenly};
use chains::{Chains, Exit};
use palindromes::{EMPTY, Palindromes};
use paths::Paths;
use reaches::{Layers, Reach};
use tree::{Locus, Tree};

pub struct Substrings {
    tree: Tree,
    chains: Chains,
    /// The columns' reaches, if there are chains.
    layers: Option<Arc<Layers>>,
    palindromes: Palindromes,
    /// Where each string's stretches start in the tree's text.
    starts: Vec<usize>,
    symbols: usize,
}

/// Strings in a tree's features.
pub struct Rows {
    pub counts: Sparse,
    pub weights: Weights,
    /// What the counts leave out, if anything.
    pub reaches: Option<Reaches>,
}

/// Which substrings count, and for how much.
pub struct Lengths {
    pub orders: Orders,
    pub lowest_weight: f64,
    pub growth: Growth,
}

/// How a feature's share of a string's value with itself grows with its count.
#[derive(Clone, Copy, PartialEq)]
pub enum Growth {
    Flat,
    Linear,
    Quadratic,
}

impl Growth {
    fn of(self, count: u32) -> f64 {
        match self {
            Self::Flat => f64::from(count.min(1)),
            Self::Linear => f64::from(count),
            Self::Quadratic => f64::from(count) * f64::from(count),
        }
    }
}

/// The total weight of the substrings on an edge.
struct Spans {
    orders: Orders,
    /// `decay^k` and `1 + decay + ... + decay^(k - 1)`, for small `k`.
    table: Vec<(f64, f64)>,
    per_strand: f64,
    per_palindrome: f64,
}

impl Spans {
    fn new(lengths: &Lengths, text: &Text) -> Result<Self> {
        let (orders, longest) = (lengths.orders, text.longest());
        let steps = (0..longest.min(1024) + 1).map(|k| orders.decay.powf(k as f64));
        let table =
            steps.scan(0.0, |sum, power| Some((power, std::mem::replace(sum, *sum + power))));
        let per_palindrome = match lengths.growth {
            Growth::Quadratic if text.canonical => -1.0,
            Growth::Flat if text.canonical => 0.5,
            _ => 0.0,
        };
        orders.check_weight(orders.high.min(longest))?;
        let per_strand = if text.canonical { 0.5 } else { 1.0 };
        Ok(Self { orders, table: table.collect(), per_strand, per_palindrome })
    }

    /// The weights of the lengths above `shorter` and up to `longest`.
    fn between(&self, shorter: u32, longest: u32) -> f64 {
        let Orders { low, high, decay } = self.orders;
        let first = low.max(shorter as usize + 1);
        let Some(more) = high.min(longest as usize).checked_sub(first) else { return 0.0 };
        let lengths = (more + 1) as f64;
        let power =
            self.table.get(first - low).map_or_else(|| self.orders.relative_weight(first), |t| t.0);
        let sum = match self.table.get(more + 1) {
            Some(&(_, sum)) => sum,
            None if decay == 1.0 => lengths,
            None => (lengths * decay.ln()).exp_m1() / (decay - 1.0),
        };
        power * sum
    }
}

/// Some rows under construction.
#[derive(Default)]
struct Batch {
    entries: Vec<Entry>,
    weights: Vec<f64>,
    lengths: Vec<usize>,
    reaches: Vec<Vec<Reach>>,
}

impl Batch {
    fn push(&mut self, feature: usize, count: u32, weight: f64) -> Result<()> {
        memory::push(&mut self.entries, Entry { index: feature as u32, count })?;
        memory::push(&mut self.weights, weight)
    }
}

/// Calls `visit` with each stretch of a string and, for canonical DNA, its reverse complement.
fn strands(
    text: &Text,
    string: usize,
    mut visit: impl FnMut(&[u32], bool) -> Result<()>,
) -> Result<()> {
    let mut codes = Vec::new();
    for stretch in text.stretches(string).filter(|stretch| !stretch.is_empty()) {
        codes.clear();
        text.copy(stretch, &mut codes)?;
        visit(&codes, false)?;
        if text.canonical {
            codes.reverse();
            codes.iter_mut().for_each(|base| *base = complement(*base));
            visit(&codes, true)?;
        }
    }
    Ok(())
}

/// The value of each string with itself, from a tree of that string alone.
pub fn own_values(lengths: &Lengths, text: &Text, job: &Job) -> Result<Vec<f64>> {
    let spans = Spans::new(lengths, text)?;
    let own = |count: u32| lengths.growth.of(count);
    let own_value = |paths: &mut Paths, string: usize| {
        let substrings = Substrings::build(text, string..string + 1, &spans, job)?;
        let tree = &substrings.tree;
        let depth = |node: u32| tree.nodes[node as usize].depth;
        let mut sum = 0.0;
        for nodes in tree.nodes.chunks(GRAIN) {
            let share =
                |node: &tree::Node| spans.between(node.above, node.depth) * own(node.occurrences());
            sum += nodes.iter().map(share).sum::<f64>();
            job.check()?;
        }
        for stretch in (0..tree.corpus.len()).map(|stretch| tree.corpus.range(stretch)) {
            for position in stretch.clone() {
                let parent = tree.leaf_parents[tree.ranks[position] as usize];
                sum += spans.between(depth(parent), (stretch.end - position) as u32);
                if position % GRAIN == GRAIN - 1 {
                    job.check()?;
                }
            }
        }
        let mut batch = Batch::default();
        substrings.add_palindromes(text, string, &spans, paths, &mut batch, job)?;
        let corrections = batch
            .entries
            .iter()
            .zip(&batch.weights)
            .map(|(entry, weight)| weight * own(entry.count));
        Ok(lengths.lowest_weight * (spans.per_strand * sum + corrections.sum::<f64>()))
    };
    job.begin("own values", 0);
    let runs = split_evenly(&text.offsets, usize::MAX, GRAIN / 4);
    let values = job.map_with(runs, Paths::default, |paths, run| {
        run.map(|string| own_value(paths, string)).collect::<Result<Vec<_>>>()
    })?;
    Ok(values.concat())
}

impl Substrings {
    /// The tree of `text`, and its strings in the tree's features.
    pub fn new(lengths: &Lengths, text: &Text, job: &Job) -> Result<(Self, Rows)> {
        let spans = Spans::new(lengths, text)?;
        let mut this = Self::build(text, 0..text.len(), &spans, job)?;
        let (tree, low) = (&this.tree, spans.orders.low);
        this.chains = Chains::choose(&tree.nodes, text.len(), low, job)?;
        let rows = this.rows(lengths, text, &spans, job, |string, _, batch, exits| {
            let positions = this.starts[string]..this.starts[string + 1];
            tree.count_passes(positions, low, &this.chains, exits, job, |id, node, count| {
                if node.above as usize >= spans.orders.high {
                    return Ok(());
                }
                batch.push(
                    id as usize,
                    count,
                    spans.per_strand * spans.between(node.above, node.depth),
                )
            })?;
            // No other column shares a leaf, so this is only there for new rows to find.
            batch.push(tree.nodes.len() + string, 1, 0.0)
        })?;
        this.layers = rows.reaches.as_ref().map(|reaches| Arc::clone(&reaches.columns));
        Ok((this, rows))
    }

    fn build(text: &Text, strings: Range<usize>, spans: &Spans, job: &Job) -> Result<Self> {
        let size = text.offsets[strings.end] - text.offsets[strings.start];
        let mut codes = memory::with_capacity(size << u32::from(text.canonical))?;
        let (mut offsets, mut starts, mut palindromes) = (vec![0], vec![0], Palindromes::new());
        for string in strings {
            strands(text, string, |stretch, reverse| {
                if spans.per_palindrome != 0.0 && !reverse {
                    palindromes.learn(stretch, job)?;
                }
                codes.extend_from_slice(stretch);
                memory::push(&mut offsets, codes.len())
            })?;
            memory::push(&mut starts, codes.len())?;
            job.check()?;
        }
        let this = Self {
            tree: Tree::new(codes, offsets, job)?,
            chains: Chains::default(),
            layers: None,
            palindromes,
            starts,
            symbols: text.symbols() as usize,
        };
        if this.first_palindrome() + this.palindromes.0.len() >= ABSENT as usize {
            return Err(super::table::too_many_ngrams());
        }
        Ok(this)
    }

    pub fn prepare(&self, job: &Job) -> Result<()> {
        self.tree.prepare(self.symbols, job)
    }

    /// New strings, which must be in the tree's alphabet, in the tree's features.
    ///
    /// A match may end part of the way along an edge. The edge then appears several times in the
    /// row, once for each piece with its own count.
    pub fn read(&self, lengths: &Lengths, text: &Text, job: &Job) -> Result<Rows> {
        self.prepare(job)?;
        let (spans, tree, chains) = (Spans::new(lengths, text)?, &self.tree, &self.chains);
        // Leaves are walked as nodes numbered after the real ones.
        let leaves = tree.nodes.len() as u32;
        let parent = |id: u32| match id.checked_sub(leaves) {
            Some(rank) => tree.leaf_parents[rank as usize],
            None => tree.nodes[id as usize].parent,
        };
        let useful = |id: u32| {
            Some(parent(id))
                .filter(|&up| tree.nodes[up as usize].depth as usize >= spans.orders.low)
                .map(|up| chains.contracted(up))
        };
        self.rows(lengths, text, &spans, job, |string, paths, batch, exits| {
            paths.clear();
            let mut ends = Vec::new();
            strands(text, string, |stretch, _| {
                tree.matches(stretch, |locus, length| {
                    let id = match locus {
                        Locus::Node(node) => node,
                        Locus::Leaf { rank } => leaves + rank,
                    };
                    let slot = paths.walk(chains.contracted(id), useful, job)?;
                    match chains.of(id) {
                        Some(_) => chains.leave(id, length, 1, exits),
                        None => memory::push(&mut ends, (slot, length)),
                    }
                })
            })?;
            paths.sum_up();
            let ends = job.uninterruptible(ends.len(), move || {
                ends.sort_unstable();
                Ok(ends)
            })?;
            let mut ends = ends.iter().peekable();
            for (slot, visited) in paths.visited.iter().enumerate() {
                let (feature, depth) = match visited.node.checked_sub(leaves) {
                    Some(rank) => {
                        let position = tree.positions[rank as usize] as usize;
                        (
                            leaves as usize
                                + self.starts.partition_point(|&start| start <= position)
                                - 1,
                            0,
                        )
                    }
                    None => (visited.node as usize, tree.nodes[visited.node as usize].depth),
                };
                let up = parent(visited.node);
                let mut shorter = tree.nodes[up as usize].depth;
                chains.leave(up, shorter, visited.count, exits)?;
                let mut count = if chains.of(visited.node).is_some() { 0 } else { visited.count };
                while count > 0 {
                    let end = ends.next_if(|&&(at, _)| at as usize == slot);
                    let longest = end.map_or(depth, |&(_, length)| length);
                    if let weight @ f64::MIN_POSITIVE.. =
                        spans.per_strand * spans.between(shorter, longest)
                    {
                        batch.push(feature, count, weight)?;
                    }
                    (shorter, count) = (longest, if end.is_some() { count - 1 } else { 0 });
                }
                if slot % GRAIN == GRAIN - 1 {
                    job.check()?;
                }
            }
            Ok(())
        })
    }

    fn first_palindrome(&self) -> usize {
        self.tree.nodes.len() + self.starts.len() - 1
    }

    fn add_palindromes(
        &self,
        text: &Text,
        string: usize,
        spans: &Spans,
        paths: &mut Paths,
        batch: &mut Batch,
        job: &Job,
    ) -> Result<()> {
        if spans.per_palindrome == 0.0 {
            return Ok(());
        }
        let all = &self.palindromes.0;
        paths.clear();
        strands(text, string, |stretch, reverse| {
            let mut last = EMPTY;
            for end in (1..=stretch.len()).filter(|_| !reverse) {
                last = self.palindromes.step(last, &stretch[..end]);
                paths.walk(last, |at| (at != EMPTY).then(|| all[at as usize].suffix), job)?;
            }
            Ok(())
        })?;
        paths.sum_up();
        for visited in paths.visited.iter().filter(|visited| visited.node != EMPTY) {
            let length = all[visited.node as usize].length;
            let weight = spans.per_palindrome * spans.between(length - 1, length);
            batch.push(self.first_palindrome() + visited.node as usize, visited.count, weight)?;
        }
        Ok(())
    }

    /// The reaches of one string.
    fn reaches(
        &self,
        mut exits: Vec<Exit>,
        growth: Growth,
        spans: &Spans,
        job: &Job,
    ) -> Result<Vec<Reach>> {
        let exits = job.uninterruptible(exits.len(), move || {
            exits.sort_unstable();
            if growth == Growth::Flat {
                exits.dedup_by_key(|exit| exit.chain);
            }
            Ok(exits)
        })?;
        let mut reaches: Vec<Reach> = memory::with_capacity(exits.len())?;
        for exits in exits.rchunks(GRAIN) {
            for &Exit { chain, depth } in exits.iter().rev() {
                let above = self.tree.nodes[self.chains.tops[chain as usize] as usize].above;
                let weight = spans.per_strand * spans.between(above, depth.0);
                let shorter = reaches.last().filter(|last| last.chain == chain);
                let with_shorter = weight + shorter.map_or(0.0, |last| last.with_shorter);
                if weight > 0.0 {
                    reaches.push(Reach { chain, weight, with_shorter });
                }
            }
            job.check()?;
        }
        reaches.reverse();
        Ok(reaches)
    }

    /// Collects what `add_row` pushes for each string, and its palindromes.
    fn rows(
        &self,
        lengths: &Lengths,
        text: &Text,
        spans: &Spans,
        job: &Job,
        add_row: impl Fn(usize, &mut Paths, &mut Batch, &mut Vec<Exit>) -> Result<()> + Sync,
    ) -> Result<Rows> {
        let chains = self.chains.tops.len();
        job.begin("substrings", text.total() as u64);
        let runs = split_evenly(&text.offsets, usize::MAX, GRAIN / 8);
        let mut batches = job.map_with(runs, Paths::default, |paths, run| {
            let mut batch = Batch::default();
            for string in run.clone() {
                let before = batch.entries.len();
                let mut exits = Vec::new();
                add_row(string, paths, &mut batch, &mut exits)?;
                if chains > 0 {
                    let reaches = self.reaches(exits, lengths.growth, spans, job)?;
                    memory::push(&mut batch.reaches, reaches)?;
                }
                self.add_palindromes(text, string, spans, paths, &mut batch, job)?;
                memory::push(&mut batch.lengths, batch.entries.len() - before)?;
            }
            job.advance((text.offsets[run.end] - text.offsets[run.start]) as u64)?;
            Ok(batch)
        })?;

        let mut reaches = None;
        if chains > 0 {
            let mut rows = memory::with_capacity(text.len())?;
            batches.iter_mut().for_each(|batch| rows.append(&mut batch.reaches));
            let columns = match &self.layers {
                Some(layers) => Arc::clone(layers),
                None => Arc::new(Layers::new(&rows, chains, job)?),
            };
            reaches = Some(Reaches { rows, columns, growth: lengths.growth });
        }

        let offsets = offsets_of(batches.iter().flat_map(|batch| &batch.lengths).copied())?;
        let (mut entries, mut weights) =
            (memory::zeroed(offsets[text.len()])?, memory::zeroed(offsets[text.len()])?);
        let sizes = || batches.iter().map(|batch| batch.entries.len());
        let targets = memory::carve(&mut entries, sizes())
            .into_iter()
            .zip(memory::carve(&mut weights, sizes()));
        let cap = if lengths.growth == Growth::Flat { 1 } else { u32::MAX };
        job.map(batches.into_iter().zip(targets), |(batch, (entries, weights))| {
            for (entry, Entry { index, count }) in entries.iter_mut().zip(batch.entries) {
                *entry = Entry { index, count: count.min(cap) };
            }
            weights.copy_from_slice(&batch.weights);
            Ok(())
        })?;
        let width = self.first_palindrome() + self.palindromes.0.len();
        let counts = Sparse { offsets, entries, width };
        Ok(Rows { counts, weights: Weights::ByEntry(weights), reaches })
    }
}
