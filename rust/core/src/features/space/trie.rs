//! The trie of all features of one shape, built by one radix pass for each depth.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::{Privacy, Strands};
use crate::sparse::GRAIN;
use crate::symbols::{Code, offsets_of};
use crate::{Error, Job, Result, memory, simd, with_codes};

/// Which training strings have an n-gram.
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Tally {
    /// How many do, copies counting once. Format 1 also has [`PRIVATE`] and the only one's count.
    size: u32,
    /// The first column, or that only string.
    pub link: u32,
}

const PRIVATE: u32 = 1 << 31;
/// In a link that is not yet a column: without one of its texts, the n-gram would have no weight.
pub(super) const FRAGILE: u32 = 1 << 31;

impl Tally {
    pub const UNKNOWN: Self = Self { size: 0, link: 0 };

    pub fn shared(strings: u32, first_column: u32) -> Self {
        Self { size: strings, link: first_column }
    }

    /// Whether it has columns.
    #[inline(always)]
    pub fn is_shared(self) -> bool {
        self.size as i32 > 0
    }

    /// In a model of format 1, the count in the only string that has it, which is `link`.
    #[inline(always)]
    pub fn private_count(self) -> Option<u32> {
        self.size.checked_sub(PRIVATE)
    }

    #[inline(always)]
    pub fn strings(self) -> u32 {
        if self.size >= PRIVATE { 1 } else { self.size }
    }
}

#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Node {
    pub symbol: u32,
    /// The children, in order of their symbols, end where those of the next node start.
    pub first_child: u32,
    pub tally: Tally,
}

/// The root, the nodes of each depth in turn, and one more to end the last node's children.
pub struct Trie {
    pub nodes: Vec<Node>,
    /// The nodes of depth `d + 1` are `starts[d]..starts[d + 1]`.
    pub starts: Vec<usize>,
}

/// A place where a feature starts.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Item {
    position: u32,
    strand: u32,
}

/// Below this many items, comparing is quicker than counting.
const FEWEST_TO_COUNT: usize = 40;

impl Trie {
    /// Without `privacy`, it keeps every n-gram.
    pub fn new(
        strands: &Strands,
        offsets: &[u32],
        privacy: Option<Privacy>,
        job: &Job,
    ) -> Result<Self> {
        let corpus = &strands.corpus;
        let mut order = memory::collect(0..corpus.len() as u32)?;
        if let Some(Privacy { texts, .. }) = privacy {
            order.sort_by_key(|&strand| texts[strand as usize / strands.per_string]);
        }
        let mut items = memory::with_capacity(corpus.total())?;
        for strand in order {
            let item = |position| Item { position: position as u32, strand };
            items.extend(corpus.range(strand as usize).map(item));
            if strand % 1024 == 0 {
                job.check()?;
            }
        }
        let mut trie = Self { nodes: vec![Node::zeroed()], starts: vec![1] };
        // The items of each node of the deepest level, in runs that are a task each.
        let mut runs = vec![Vec::from_iter(std::iter::once(0..items.len() as u32))];
        for (length, &offset) in (1..).zip(offsets) {
            runs =
                trie.deepen(&Depth { strands, privacy, length }, offset, &mut items, runs, job)?;
        }
        let end = trie.nodes.len() as u32;
        memory::push(&mut trie.nodes, Node::zeroed())?;
        let last_level = trie.starts[offsets.len() - 1];
        trie.nodes[last_level..].iter_mut().for_each(|node| node.first_child = end);
        Ok(trie)
    }

    fn deepen(
        &mut self,
        depth: &Depth,
        offset: u32,
        mut items: &mut [Item],
        runs: Vec<Vec<Range<u32>>>,
        job: &Job,
    ) -> Result<Vec<Vec<Range<u32>>>> {
        let first_parent = self.nodes.len() - runs.iter().map(Vec::len).sum::<usize>();
        let (strands, mut taken) = (depth.strands, 0);
        let spans = runs.iter().map(|groups| {
            let (start, end) = (groups[0].start as usize, groups[groups.len() - 1].end as usize);
            let piece = items.split_off_mut(..end - taken).expect("runs follow each other");
            &mut piece[start - std::mem::replace(&mut taken, end)..]
        });
        let spans: Vec<_> = spans.collect();
        let parents = memory::carve(&mut self.nodes[first_parent..], runs.iter().map(Vec::len));
        let tasks = runs.iter().zip(spans).zip(parents);
        let levels =
            job.map_with(tasks, Sorter::default, |sorter, ((groups, items), parents)| {
                with_codes!(&strands.corpus.codes, codes => {
                    sorter.fetch(codes, strands, offset, items, job)
                })?;
                sorter.split(depth, groups, items, parents, job)
            })?;

        let bases = offsets_of(levels.iter().map(|(children, _)| children.len()))?;
        let (start, added) = (self.nodes.len(), bases[levels.len()]);
        if start + added >= u32::MAX as usize {
            return Err(Error::OutOfMemory { bytes: added * size_of::<Node>() });
        }
        let parents = memory::carve(&mut self.nodes[first_parent..], runs.iter().map(Vec::len));
        for (parents, base) in parents.into_iter().zip(bases) {
            parents.iter_mut().for_each(|node| node.first_child += (start + base) as u32);
        }
        memory::reserve(&mut self.nodes, added + 1)?;
        let mut next = Vec::new();
        for (children, runs) in levels {
            self.nodes.extend_from_slice(&children);
            next.extend(runs);
            job.check()?;
        }
        self.starts.push(self.nodes.len());
        Ok(next)
    }

    pub fn depths_mut(&mut self) -> impl Iterator<Item = &mut [Node]> {
        let lengths = self.starts.windows(2).map(|ends| ends[1] - ends[0]);
        memory::carve(&mut self.nodes[1..], lengths).into_iter()
    }

    #[inline(always)]
    pub fn children(&self, node: usize) -> Range<u32> {
        self.nodes[node].first_child..self.nodes[node + 1].first_child
    }
}

type Level = (Vec<Node>, Vec<Vec<Range<u32>>>);

#[derive(Default)]
struct Sorter {
    /// For each item its next symbol, or one past the alphabet if its feature ends here.
    symbols: Vec<u32>,
    keys: Vec<u64>,
    spare: Vec<Item>,
    ends: Vec<u32>,
}

impl Sorter {
    fn fetch<C: Code>(
        &mut self,
        codes: &[C],
        strands: &Strands,
        offset: u32,
        items: &[Item],
        job: &Job,
    ) -> Result<()> {
        let (ends, none) = (&strands.corpus.offsets[1..], strands.corpus.alphabet.len() as u32);
        let broken = strands.break_code.unwrap_or(none);
        self.symbols.clear();
        memory::reserve(&mut self.symbols, items.len())?;
        for chunk in items.chunks(4 * GRAIN) {
            self.symbols.extend(chunk.iter().enumerate().map(|(at, item)| {
                if let Some(ahead) = chunk.get(at + 24) {
                    simd::prefetch(codes, ahead.position as usize + offset as usize);
                    simd::prefetch(ends, ahead.strand as usize);
                }
                let position = item.position as usize + offset as usize;
                match position < ends[item.strand as usize] {
                    true if codes[position].into() != broken => codes[position].into(),
                    _ => none,
                }
            }));
            job.advance(chunk.len() as u64)?;
        }
        Ok(())
    }

    /// Sorts each group by its next symbol, and makes a child of each stretch of equal ones.
    fn split(
        &mut self,
        depth: &Depth,
        groups: &[Range<u32>],
        items: &mut [Item],
        parents: &mut [Node],
        job: &Job,
    ) -> Result<Level> {
        let (none, first) = (depth.strands.corpus.alphabet.len() as u32, groups[0].start);
        let (mut children, mut runs) = (Vec::new(), Vec::<Vec<Range<u32>>>::new());
        for (group, parent) in groups.iter().zip(parents) {
            parent.first_child = children.len() as u32;
            let span = (group.start - first) as usize..(group.end - first) as usize;
            if !self.symbols[span.clone()].is_sorted() {
                self.sort(span.clone(), items, none, job)?;
            }
            let mut start = group.start;
            for same in self.symbols[span].chunk_by(|a, b| a == b).take_while(|s| s[0] != none) {
                let tally = depth.tally(&items[(start - first) as usize..][..same.len()]);
                let group = start..start + same.len() as u32;
                start = group.end;
                let Some(tally) = tally else { continue };
                memory::push(&mut children, Node { symbol: same[0], first_child: 0, tally })?;
                match runs.last_mut() {
                    Some(run) if group.end - run[0].start < GRAIN as u32 => {
                        memory::push(run, group)?
                    }
                    _ => runs.push(vec![group]),
                }
            }
        }
        Ok((children, runs))
    }

    /// Stable, so that a group's items stay in the order of their texts.
    fn sort(&mut self, span: Range<usize>, items: &mut [Item], none: u32, job: &Job) -> Result<()> {
        let (symbols, items) = (&mut self.symbols[span.clone()], &mut items[span]);
        self.spare.clear();
        memory::reserve(&mut self.spare, items.len())?;
        self.spare.extend_from_slice(items);
        if items.len() < FEWEST_TO_COUNT.max(none as usize / 6) {
            self.keys.clear();
            memory::reserve(&mut self.keys, items.len())?;
            self.keys.extend((0..).zip(&*symbols).map(|(at, &s)| u64::from(s) << 32 | at));
            self.keys.sort_unstable();
            for ((symbol, item), &key) in symbols.iter_mut().zip(items).zip(&self.keys) {
                (*symbol, *item) = ((key >> 32) as u32, self.spare[key as u32 as usize]);
            }
            return Ok(());
        }
        self.ends.clear();
        memory::reserve(&mut self.ends, none as usize + 1)?;
        self.ends.resize(none as usize + 1, 0);
        symbols.iter().for_each(|&symbol| self.ends[symbol as usize] += 1);
        let mut next = 0;
        self.ends.iter_mut().for_each(|end| next += std::mem::replace(end, next));
        for (symbols, spare) in symbols.chunks(4 * GRAIN).zip(self.spare.chunks(4 * GRAIN)) {
            for (&symbol, &item) in symbols.iter().zip(spare) {
                let end = &mut self.ends[symbol as usize];
                items[*end as usize] = item;
                *end += 1;
            }
            if symbols.len() == 4 * GRAIN {
                job.check()?;
            }
        }
        let mut start = 0;
        for (symbol, &end) in (0..).zip(&self.ends) {
            if end > start {
                symbols[start as usize..end as usize].fill(symbol);
            }
            start = end;
        }
        Ok(())
    }
}

/// The n-grams of one length.
struct Depth<'a> {
    strands: &'a Strands,
    privacy: Option<Privacy<'a>>,
    length: usize,
}

impl Depth<'_> {
    /// The tally of one n-gram's items, if it is kept. Its link is its largest count in one string.
    #[inline(always)]
    fn tally(&self, items: &[Item]) -> Option<Tally> {
        let shift = self.strands.per_string.ilog2();
        let text_of = |string: u32| self.privacy.map_or(string, |p| p.texts[string as usize]);
        let first = items[0].strand >> shift;
        let (mut string, mut text) = (first, text_of(first));
        let (mut texts, mut count, mut largest) = (1, 0, 0);
        for item in items {
            let last = std::mem::replace(&mut string, item.strand >> shift);
            texts += u32::from(std::mem::replace(&mut text, text_of(string)) != text);
            count = count * u32::from(string == last) + 1;
            largest = largest.max(count);
        }
        let alphabet = &self.strands.corpus.alphabet;
        let is_exempt =
            self.privacy.is_none_or(|p| p.exempts(first, self.length, largest, alphabet));
        let needed = 2 - u32::from(is_exempt);
        let link = if texts == needed { largest | FRAGILE } else { largest };
        (texts >= needed).then(|| Tally::shared(texts, link))
    }
}
