//! A smaller model: only the weights that move the training strings' scores most.

use std::cmp::Ordering;
use std::sync::Arc;

use bytemuck::Zeroable;

use super::model::{Model, Posting, Terms, Vectors};
use crate::features::space::{Coordinate, Family, Node, Part, Space, Tally, Trie};
use crate::symbols::strand_order;
use crate::symbols::{Alphabet, Unit};
use crate::{Job, Result, memory};

/// A weight's importance is known to the first 16 bits of its float.
type Rank = u16;

/// One trie of the model, and the number of its first slot.
struct Source<'a> {
    model: &'a Model,
    family: &'a Family,
    trie: &'a Trie,
    first_slot: usize,
    is_dna: bool,
    terms: Terms,
    weights: Vec<f64>,
}

impl Source<'_> {
    /// Passes `take` the level, the output, the weight and the rank of each weight of a node.
    fn weights(
        &mut self,
        node: usize,
        job: &Job,
        mut take: impl FnMut(u32, usize, f32, Rank),
    ) -> Result<()> {
        let (model, tally) = (self.model, self.trie.nodes[node].tally);
        let idf = if model.idf { model.space.idf(tally) } else { 1.0 };
        let is_palindrome = match self.family.unit {
            Unit::DnaCanonical => match self.against_reverse_complement(node) {
                Ordering::Greater => return Ok(()),
                order => order.is_eq(),
            },
            _ => false,
        };
        let factor =
            if is_palindrome { (self.family.palindrome_weight as f32).sqrt() } else { 1.0 };
        let private = tally.private_count().map(|count| count >> u32::from(is_palindrome));
        let private = private.map(|count| self.family.coordinate.of(count));
        let levels = match private {
            Some((_, levels)) => levels,
            None if !tally.is_shared() => 0,
            None if self.family.coordinate == Coordinate::Levels => {
                model.space.levels[tally.link as usize]
            }
            None => 1,
        };
        for level in 0..levels {
            match private {
                Some((value, _)) => {
                    let depth = self.trie.starts.partition_point(|&start| start <= node) - 1;
                    let slot = self.first_slot + depth;
                    model.collect_private(
                        tally.link,
                        slot,
                        value * idf * factor,
                        &mut self.terms,
                    )?;
                }
                None => model.collect_column(tally.link + level, 1.0, &mut self.terms)?,
            }
            self.weights.fill(0.0);
            model.add_up(&mut self.terms, &mut self.weights, job)?;
            let reach = idf * (tally.strings() as f32 / (level + 1) as f32).sqrt();
            for (output, &weight) in self.weights.iter().enumerate() {
                let rank = ((weight as f32).abs() * reach).to_bits() >> 16;
                take(level, output, weight as f32, rank as Rank);
            }
            if level % (1 << 12) == 1 << 11 || self.weights.len() > 1 << 10 {
                job.check()?;
            }
        }
        if node.is_multiple_of(1 << 12) { job.advance(1 << 12) } else { Ok(()) }
    }

    /// As the reader sorts an n-gram of bases. Token lists have no second strand.
    fn against_reverse_complement(&self, mut node: usize) -> Ordering {
        let (nodes, mut backwards) = (&self.trie.nodes, Vec::new());
        while self.is_dna && node > 0 {
            backwards.push(nodes[node].symbol);
            let after = nodes[..node].partition_point(|parent| parent.first_child as usize <= node);
            node = after.saturating_sub(1);
        }
        if self.is_dna { strand_order(backwards.into_iter().rev()) } else { Ordering::Less }
    }

    /// The best rank at or below each node. Adds to `bytes` what each rank would take.
    fn survey(&mut self, bytes: &mut [usize], job: &Job) -> Result<Vec<Rank>> {
        let mut best = memory::zeroed::<Rank>(self.trie.nodes.len())?;
        let mut by_level: Vec<Rank> = Vec::new();
        for node in (1..best.len() - 1).rev() {
            by_level.clear();
            self.weights(node, job, |level, output, _, rank| {
                bytes[usize::from(rank)] += size_of::<i16>() + varint_size(output);
                by_level.resize(level as usize + 1, 0);
                by_level[level as usize] = by_level[level as usize].max(rank);
            })?;
            // A column is kept if a higher level of its n-gram is.
            let mut own = 0;
            for &rank in by_level.iter().rev() {
                own = own.max(rank);
                bytes[usize::from(own)] += 1 + varint_size(self.model.outputs);
            }
            best[node] = self.trie.children(node).map(|c| best[c as usize]).fold(own, Rank::max);
            let Node { symbol, tally, .. } = self.trie.nodes[node];
            let stored = [symbol, self.trie.children(node).len() as u32, tally.strings()];
            bytes[usize::from(best[node])] += varint_size(2 * by_level.len())
                + stored.iter().map(|&number| varint_size(number as usize)).sum::<usize>();
        }
        Ok(best)
    }

    fn keep(&mut self, best: &[Rank], least: Rank, kept: &mut Kept, job: &Job) -> Result<Trie> {
        let is_kept = |node: usize| node == 0 || best[node] >= least;
        let (mut nodes, mut starts, mut next_child) = (Vec::new(), Vec::new(), 1);
        let mut cells = Vec::new();
        for node in 0..best.len() - 1 {
            let ended = self.trie.starts[starts.len()..].iter().take_while(|&&start| start == node);
            starts.extend(ended.map(|_| nodes.len()).collect::<Vec<_>>());
            if !is_kept(node) {
                continue;
            }
            cells.clear();
            self.weights(node, job, |level, output, value, rank| {
                if rank >= least {
                    cells.push((level, Posting { index: output as u32, value }));
                }
            })?;
            let old = self.trie.nodes[node];
            let tally = match cells.is_empty() {
                true => Tally::UNKNOWN,
                false => Tally::shared(old.tally.strings(), kept.push(&cells)?),
            };
            memory::push(&mut nodes, Node { symbol: old.symbol, first_child: next_child, tally })?;
            next_child += self.trie.children(node).filter(|&c| is_kept(c as usize)).count() as u32;
        }
        starts.resize(self.trie.starts.len(), nodes.len());
        memory::push(&mut nodes, Node { first_child: next_child, ..Node::zeroed() })?;
        Ok(Trie { nodes, starts })
    }
}

/// The bytes that a file takes for a number.
fn varint_size(number: usize) -> usize {
    number.max(1).ilog2() as usize / 7 + 1
}

struct Kept {
    offsets: Vec<u32>,
    postings: Vec<Posting>,
    levels: Vec<u32>,
}

impl Kept {
    /// Adds the columns of one n-gram, whose cells come by level. Returns the first.
    fn push(&mut self, cells: &[(u32, Posting)]) -> Result<u32> {
        let (first, levels) = (self.levels.len() as u32, cells[cells.len() - 1].0 + 1);
        let mut cells = cells.iter().peekable();
        for level in 0..levels {
            while let Some(&(_, posting)) = cells.next_if(|cell| cell.0 == level) {
                memory::push(&mut self.postings, posting)?;
            }
            memory::push(&mut self.offsets, self.postings.len() as u32)?;
            memory::push(&mut self.levels, levels - level)?;
        }
        Ok(first)
    }
}

impl Model {
    /// A model whose n-grams and weights take at most `budget` bytes.
    pub fn pruned(&self, budget: usize, job: &Job) -> Result<Self> {
        let (mut sources, mut first_slot) = (Vec::new(), 0);
        for Part { family, alphabet, tries } in &self.space.parts {
            let is_dna = matches!(alphabet, Alphabet::Dna);
            for trie in tries {
                let (terms, weights) = (Terms::default(), vec![0.0; self.outputs]);
                sources.push(Source {
                    model: self,
                    family,
                    trie,
                    first_slot,
                    is_dna,
                    terms,
                    weights,
                });
                first_slot += trie.starts.len() - 1;
            }
        }
        job.begin("pruning", sources.iter().map(|source| source.trie.nodes.len() as u64).sum());
        let mut bytes = vec![0; 1 << 16];
        let best = sources.iter_mut().map(|source| source.survey(&mut bytes, job));
        let best = best.collect::<Result<Vec<_>>>()?;
        let (mut least, mut size) = (Rank::MAX, 0);
        while least > 1 && size + bytes[usize::from(least - 1)] <= budget.min(u32::MAX as usize) {
            least -= 1;
            size += bytes[usize::from(least)];
        }

        let mut kept = Kept { offsets: vec![0], postings: Vec::new(), levels: Vec::new() };
        let (mut sources, mut parts) = (sources.into_iter().zip(best), Vec::new());
        for part in &self.space.parts {
            let own = sources.by_ref().take(part.tries.len());
            let tries = own.map(|(mut source, best)| source.keep(&best, least, &mut kept, job));
            let tries = tries.collect::<Result<_>>()?;
            parts.push(Part {
                family: part.family.clone(),
                alphabet: part.alphabet.clone(),
                tries,
            });
        }
        let Kept { offsets, postings, mut levels } = kept;
        levels.truncate(if self.space.levels.is_empty() { 0 } else { usize::MAX });
        let space = Arc::new(Space::new(parts, self.space.strings, offsets.len() - 1, levels)?);
        let (vectors, scales) = (Vectors::zeroed(0, self.outputs)?, Vec::new());
        let is_format_1 = false;
        Self { space, frequent: 0, vectors, offsets, postings, scales, is_format_1, ..*self }
            .rounded(job)
    }
}
