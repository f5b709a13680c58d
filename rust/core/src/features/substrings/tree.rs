//! The suffix tree that a suffix array implies: its nodes are the LCP intervals.
//!
//! All substrings on the edge into a node occur at the same places, so one feature stands for them.

use std::ops::Range;
use std::sync::OnceLock;

use super::chains::{Chains, Exit};
use crate::sparse::GRAIN;
use crate::suffix::SuffixArray;
use crate::symbols::{Alphabet, Codes, Corpus, offsets_of};
use crate::{Job, Result, memory, simd};

#[derive(Clone, Copy)]
pub struct Node {
    pub parent: u32,
    /// The length of the node's substring.
    pub depth: u32,
    /// The parent's depth, kept here because the parent is seldom in the cache.
    pub above: u32,
    /// The ranks of the suffixes that start with it.
    start: u32,
    end: u32,
}

impl Node {
    pub fn occurrences(&self) -> u32 {
        self.end - self.start
    }
}

/// Where a match ends: on the edge into a node, or into the leaf of one suffix.
#[derive(Clone, Copy)]
pub enum Locus {
    Node(u32),
    Leaf { rank: u32 },
}

pub struct Tree {
    /// Children before parents, and so the root last.
    pub nodes: Vec<Node>,
    /// The parent of each suffix's leaf, by rank.
    pub leaf_parents: Vec<u32>,
    /// Where each suffix starts, by rank.
    pub positions: Vec<u32>,
    pub ranks: Vec<u32>,
    /// The stretches that the tree is of.
    pub corpus: Corpus,
    search: OnceLock<Search>,
}

/// What backward search needs besides the tree.
struct Search {
    /// The first rank of each symbol's suffixes.
    buckets: Vec<usize>,
    /// One more than the rank of each suffix less its first symbol, or 0. It ascends in a bucket.
    next: Vec<u32>,
    /// The first node that ends at each rank or later.
    first_ending: Vec<u32>,
}

impl Tree {
    pub fn new(codes: Vec<u32>, offsets: Vec<usize>, job: &Job) -> Result<Self> {
        // Sorting reads only the codes.
        let corpus = Corpus { alphabet: Alphabet::Dna, codes: Codes::Wide(codes), offsets };
        let SuffixArray { positions, lcp, .. } = SuffixArray::new(&corpus, job)?;
        job.begin("suffix tree", 2 * positions.len() as u64);
        let (nodes, leaf_parents) = intervals(&lcp, job)?;
        let mut ranks = lcp;
        for (block, positions) in positions.chunks(GRAIN).enumerate() {
            (block * GRAIN..)
                .zip(positions)
                .for_each(|(rank, &position)| ranks[position as usize] = rank as u32);
            job.advance(positions.len() as u64)?;
        }
        Ok(Self { nodes, leaf_parents, positions, ranks, corpus, search: OnceLock::new() })
    }

    pub fn root(&self) -> u32 {
        self.nodes.len() as u32 - 1
    }

    /// Calls `visit` with each node of at least `least_depth` that some suffixes at `positions`
    /// pass through, and with how many do. Nodes come in ascending order. Those on chains are left
    /// out, and the suffixes' ways off them go in `exits`.
    pub fn count_passes(
        &self,
        positions: Range<usize>,
        least_depth: usize,
        chains: &Chains,
        exits: &mut Vec<Exit>,
        job: &Job,
        mut visit: impl FnMut(u32, Node, u32) -> Result<()>,
    ) -> Result<()> {
        let mut starts = memory::with_capacity(positions.len())?;
        for ranks in self.ranks[positions].chunks(GRAIN) {
            starts.extend(ranks.iter().map(|&rank| self.leaf_parents[rank as usize]));
            job.check()?;
        }
        for starts in starts.chunks_mut(GRAIN).filter(|_| !chains.tops.is_empty()) {
            for start in starts {
                chains.leave(*start, self.nodes[*start as usize].depth, 1, exits)?;
                *start = chains.contracted(*start);
            }
            job.check()?;
        }
        let starts = job.uninterruptible(starts.len(), move || {
            starts.sort_unstable();
            Ok(starts)
        })?;
        // A subtree's numbers are consecutive, so these are ancestors of the last node, nearest last.
        let mut waiting: Vec<(u32, u32)> = Vec::new();
        let mut starts = &starts[..];
        for step in 1usize.. {
            let id = match (starts.first(), waiting.last()) {
                (Some(&start), Some(&(ancestor, _))) => start.min(ancestor),
                (Some(&id), None) | (None, Some(&(id, _))) => id,
                (None, None) => break,
            };
            let mut count = waiting.pop_if(|last| last.0 == id).map_or(0, |(_, count)| count);
            while let [first, rest @ ..] = starts
                && *first == id
            {
                simd::prefetch(&self.nodes, rest.get(24).map_or(0, |&ahead| ahead as usize));
                (starts, count) = (rest, count + 1);
            }
            let node = self.nodes[id as usize];
            if node.depth as usize >= least_depth {
                if chains.of(id).is_none() {
                    visit(id, node, count)?;
                }
                chains.leave(node.parent, node.above, count, exits)?;
                let parent = chains.contracted(node.parent);
                match waiting.last_mut() {
                    Some((ancestor, below)) if *ancestor == parent => *below += count,
                    _ => memory::push(&mut waiting, (parent, count))?,
                }
            }
            if step.is_multiple_of(GRAIN) {
                job.check()?;
            }
        }
        Ok(())
    }

    pub fn prepare(&self, symbols: usize, job: &Job) -> Result<()> {
        if self.search.get().is_none() {
            // Not `get_or_init`: a failed or forked call must leave no lock behind.
            let _ = self.search.set(Search::new(self, symbols, job)?);
        }
        Ok(())
    }

    /// Calls `found` with the longest match at each position of `query`, from the last to the first.
    ///
    /// This is backward search (Ohlebusch, Gog and Kügel, 2010): prefix the match by a symbol, and
    /// while that fails, shorten the match to its parent node. It needs [`prepare`](Self::prepare).
    pub fn matches(
        &self,
        query: &[u32],
        mut found: impl FnMut(Locus, u32) -> Result<()>,
    ) -> Result<()> {
        let search = self.search.get().expect("the tree was prepared");
        let (mut locus, mut length) = (Locus::Node(self.root()), 0);
        for &symbol in query.iter().rev() {
            let bucket = search.buckets[symbol as usize]..search.buckets[symbol as usize + 1];
            loop {
                let (ranks, parent) = match locus {
                    Locus::Leaf { rank } => (rank..rank + 1, self.leaf_parents[rank as usize]),
                    Locus::Node(node) => {
                        let node = self.nodes[node as usize];
                        (node.start..node.end, node.parent)
                    }
                };
                let longer = if length == 0 {
                    bucket.clone()
                } else {
                    search.prefixed(bucket.clone(), ranks)
                };
                if !longer.is_empty() {
                    (locus, length) = (self.locus(search, longer), length + 1);
                    found(locus, length)?;
                    break;
                } else if length == 0 {
                    break;
                }
                (locus, length) = (Locus::Node(parent), self.nodes[parent as usize].depth);
            }
        }
        Ok(())
    }

    fn locus(&self, search: &Search, ranks: Range<usize>) -> Locus {
        if ranks.len() == 1 {
            return Locus::Leaf { rank: ranks.start as u32 };
        }
        let first = search.first_ending[ranks.end];
        let ending_here = &self.nodes[first as usize..search.first_ending[ranks.end + 1] as usize];
        Locus::Node(
            first + ending_here.partition_point(|node| node.start as usize > ranks.start) as u32,
        )
    }
}

/// The nodes and each leaf's parent, by one pass with a stack of the intervals still open.
fn intervals(lcp: &[u32], job: &Job) -> Result<(Vec<Node>, Vec<u32>)> {
    struct Open {
        /// Nodes are numbered as they open, and renumbered at the end in the order that they closed.
        number: u32,
        depth: u32,
        start: u32,
    }
    let mut nodes: Vec<Node> = memory::with_capacity(lcp.len() * 2 / 3)?;
    let mut leaf_parents = memory::with_capacity(lcp.len())?;
    let mut closed_as = memory::zeroed::<u32>(lcp.len() + 1)?;
    let (mut open, mut opened) = (vec![Open { number: 0, depth: 0, start: 0 }], 1);
    for rank in 0..lcp.len() as u32 {
        let depth = lcp.get(rank as usize + 1).copied().unwrap_or(0);
        let top = |open: &[Open]| open.len() - 1;
        if depth > open[top(&open)].depth {
            memory::push(&mut open, Open { number: opened, depth, start: rank })?;
            opened += 1;
        }
        leaf_parents.push(open[top(&open)].number);
        while let Some(closing) = open.pop_if(|last| last.depth > depth) {
            if depth > open[top(&open)].depth {
                open.push(Open { number: opened, depth, start: closing.start });
                opened += 1;
            }
            closed_as[closing.number as usize] = nodes.len() as u32;
            let Open { number: parent, depth: above, .. } = open[top(&open)];
            memory::push(
                &mut nodes,
                Node { parent, depth: closing.depth, above, start: closing.start, end: rank + 1 },
            )?;
        }
        if rank as usize % GRAIN == GRAIN - 1 {
            job.advance(GRAIN as u64)?;
        }
    }
    closed_as[0] = nodes.len() as u32;
    memory::push(
        &mut nodes,
        Node { parent: 0, depth: 0, above: 0, start: 0, end: lcp.len() as u32 },
    )?;
    job.map(nodes.chunks_mut(GRAIN), |nodes| {
        nodes.iter_mut().for_each(|node| node.parent = closed_as[node.parent as usize]);
        Ok(())
    })?;
    job.map(leaf_parents.chunks_mut(GRAIN), |parents| {
        parents.iter_mut().for_each(|parent| *parent = closed_as[*parent as usize]);
        Ok(())
    })?;
    Ok((nodes, leaf_parents))
}

impl Search {
    fn new(tree: &Tree, symbols: usize, job: &Job) -> Result<Self> {
        job.begin("search index", 0);
        let Codes::Wide(codes) = &tree.corpus.codes else {
            unreachable!("a tree keeps wide codes")
        };
        let mut sizes = memory::zeroed(symbols)?;
        for codes in codes.chunks(16 * GRAIN) {
            codes.iter().for_each(|&code| sizes[code as usize] += 1);
            job.check()?;
        }
        let mut next = memory::zeroed(codes.len())?;
        job.map(next.chunks_mut(GRAIN).zip(tree.positions.chunks(GRAIN)), |(next, positions)| {
            for (next, &position) in next.iter_mut().zip(positions) {
                *next = tree.ranks.get(position as usize + 1).map_or(0, |rank| rank + 1);
            }
            Ok(())
        })?;
        for &end in tree.corpus.offsets.iter().filter(|&&end| end > 0) {
            next[tree.ranks[end - 1] as usize] = 0;
        }
        let mut first_ending = memory::with_capacity(codes.len() + 2)?;
        for (index, node) in tree.nodes.iter().enumerate() {
            first_ending.resize(node.end as usize + 1, index as u32);
            if index % GRAIN == 0 {
                job.check()?;
            }
        }
        first_ending.push(tree.nodes.len() as u32);
        Ok(Self { buckets: offsets_of(sizes)?, next, first_ending })
    }

    /// The suffixes of `bucket` that go on as one of `ranks`.
    fn prefixed(&self, bucket: Range<usize>, ranks: Range<u32>) -> Range<usize> {
        let start =
            bucket.start + self.next[bucket.clone()].partition_point(|&next| next <= ranks.start);
        let candidates = &self.next[start..bucket.end.min(start + ranks.len())];
        start..start + candidates.partition_point(|&next| next <= ranks.end)
    }
}
