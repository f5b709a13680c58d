//! The exact nearest sets by weighted cosine: shared mass over the geometric mean of two masses.
//!
//! Most of an inverted index is the lists of common terms, which have little mass. Once a query
//! has `k` candidates, a better one must share a known mass with it. We leave the commonest terms
//! unread, up to a part of that mass, and look closely only at the sets that get the rest from
//! the other terms (MaxScore: Turtle and Flood, 1995).
//!
//! The sets are sorted by mass and cut into blocks. That makes the bound tight within a block,
//! keeps the counters in the first-level cache, and lets many queries use a block while it is warm.

use foldhash::HashMap;

use super::Edge;
use super::sets::{Sets, mass_of};
use crate::{Error, Job, Result, memory, simd};

const BLOCK: usize = 1 << 13;
/// How many counters are dismissed by one look at their largest.
const LANE: usize = 64;
/// A query's mass in a counter's units. As many terms may be read, each rounding up by at most 1.
const UNITS: usize = i16::MAX as usize / 2;
const AHEAD: usize = 8;
const QUERIES_AT_ONCE: usize = 1024;
/// The part of the needed mass that may stay unread.
const UNREAD: f64 = 0.33;
/// Keeps rounding from cutting off a tie.
const SLACK: f64 = 1.0 - 1e-9;

/// For each query the `k` targets of largest positive cosine, best first, ties by position.
pub fn nearest(
    queries: &Sets,
    targets: &Sets,
    masses: &[u32],
    k: usize,
    job: &Job,
) -> Result<Vec<Edge>> {
    let mut counts = memory::zeroed::<u32>(masses.len())?;
    targets.items.iter().for_each(|&term| counts[term as usize] += 1);
    let sorted = by_mass(targets, masses)?;
    job.begin("indexing", sorted.len() as u64);
    let blocks = job.map(sorted.chunks(BLOCK), |members| Block::new(members, targets, job))?;

    let sorted = by_mass(queries, masses)?;
    job.begin("searching", (sorted.len() * blocks.len()) as u64);
    let at_once = sorted.len().div_ceil(4 * job.threads()).clamp(64, QUERIES_AT_ONCE);
    let found = job.map_with(
        sorted.chunks(at_once),
        || Scratch::new(masses.len()),
        |scratch, batch| {
            let scratch = scratch.as_mut().map_err(|error| error.clone())?;
            let middle = batch[batch.len() / 2].0 as f64;
            let mut batch = batch
                .iter()
                .map(|&(mass, row)| {
                    Query::new(row, mass, queries.get(row as usize), masses, &counts)
                })
                .collect::<Result<Vec<_>>>()?;
            // Good candidates raise the bound, and they are likeliest among sets of like mass.
            let distance =
                |block: &Block| (block.roots[block.roots.len() / 2].powi(2) - middle).abs();
            let mut order: Vec<&Block> = blocks.iter().collect();
            order.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
            for block in order {
                for some in batch.chunks_mut(16) {
                    for query in &mut *some {
                        simd::vectorised(
                            #[inline(always)]
                            || query.search(block, k, scratch),
                        )?;
                    }
                    job.advance(some.len() as u64)?;
                }
            }
            memory::collect(batch.into_iter().map(|query| (query.row, query.best)))
        },
    )?;

    let mut lists = memory::filled(queries.len(), Vec::new())?;
    found.into_iter().flatten().for_each(|(row, best)| lists[row as usize] = best);
    let mut edges = memory::with_capacity(lists.iter().map(Vec::len).sum())?;
    for (row, best) in lists.into_iter().enumerate() {
        edges.extend(best.into_iter().map(|(cosine, target)| (row as u32, target, cosine)));
    }
    Ok(edges)
}

/// The mass and position of each set that is not empty, lightest first.
fn by_mass(sets: &Sets, masses: &[u32]) -> Result<Vec<(u64, u32)>> {
    let each = (0..sets.len()).map(|row| (mass_of(sets.get(row), masses), row as u32));
    let mut sorted = memory::collect(each)?;
    sorted.retain(|&(mass, _)| mass > 0);
    sorted.sort_unstable();
    Ok(sorted)
}

struct Block {
    rows: Vec<u32>,
    /// The square roots of the masses, ascending.
    roots: Vec<f64>,
    sets: Sets,
    /// Where each term's members start in `members`, and how many they are.
    lists: HashMap<u32, (usize, usize)>,
    members: Vec<u16>,
}

impl Block {
    fn new(rows: &[(u64, u32)], targets: &Sets, job: &Job) -> Result<Self> {
        let mut sets = Sets::new();
        let mut lists: HashMap<u32, (usize, usize)> = HashMap::default();
        for &(_, row) in rows {
            let set = targets.get(row as usize);
            sets.push(set)?;
            lists.try_reserve(set.len()).map_err(|_| Error::OutOfMemory { bytes: set.len() })?;
            set.iter().for_each(|&term| lists.entry(term).or_default().1 += 1);
            job.advance(1)?;
        }
        let mut start = 0;
        for list in lists.values_mut() {
            (*list, start) = ((start, 0), start + list.1);
        }
        let mut members = memory::zeroed(start)?;
        for member in 0..rows.len() {
            for term in sets.get(member) {
                let (start, filled) = lists.get_mut(term).expect("it was counted");
                members[*start + *filled] = member as u16;
                *filled += 1;
            }
            job.advance(0)?;
        }
        let roots = rows.iter().map(|&(mass, _)| (mass as f64).sqrt()).collect();
        Ok(Self { rows: rows.iter().map(|&(_, row)| row).collect(), roots, sets, lists, members })
    }
}

struct Scratch {
    /// For each member of a block, its shared mass so far, in the query's units and rounded up.
    shared: Box<[i16; BLOCK]>,
    /// The masses of the query's terms, and 0 for all others.
    masses: Vec<u32>,
}

impl Scratch {
    fn new(terms: usize) -> Result<Self> {
        Ok(Self { shared: Box::new([0; BLOCK]), masses: memory::zeroed(terms)? })
    }
}

struct Term {
    number: u32,
    mass: u32,
    units: i16,
}

struct Query {
    row: u32,
    root: f64,
    /// The mass that a counter's 1 stands for.
    unit: f64,
    /// Those that cost the most to read for their mass come first.
    terms: Vec<Term>,
    best: Vec<(f64, u32)>,
}

impl Query {
    fn new(row: u32, mass: u64, set: &[u32], masses: &[u32], counts: &[u32]) -> Result<Self> {
        let unit = mass.div_ceil(UNITS as u64);
        let mut terms = memory::collect(set.iter().map(|&number| {
            let mass = masses[number as usize];
            Term { number, mass, units: u64::from(mass).div_ceil(unit) as i16 }
        }))?;
        terms.retain(|term| counts[term.number as usize] > 0);
        let cost = |a: &Term, b: &Term| u64::from(counts[a.number as usize]) * u64::from(b.mass);
        terms.sort_unstable_by(|a, b| cost(b, a).cmp(&cost(a, b)));
        Ok(Self { row, root: (mass as f64).sqrt(), unit: unit as f64, terms, best: Vec::new() })
    }

    /// The shared mass needed to be among the best, for each unit of a target's root.
    fn bar(&self, k: usize) -> f64 {
        self.best.get(k - 1).map_or(0.0, |&(cosine, _)| cosine * self.root * SLACK)
    }

    #[inline(always)]
    fn search(&mut self, block: &Block, k: usize, scratch: &mut Scratch) -> Result<()> {
        let mut bar = self.bar(k);
        let needed = bar * block.roots[0];
        if needed > self.root * self.root || bar > block.roots[block.roots.len() - 1] {
            return Ok(());
        }
        let (mut unread, mut read) = (0.0, &self.terms[..]);
        while let [term, rest @ ..] = read
            && (unread + f64::from(term.mass) <= UNREAD * needed || read.len() > UNITS)
        {
            (unread, read) = (unread + f64::from(term.mass), rest);
        }

        let Scratch { shared, masses } = scratch;
        // Finding some lists before reading any lets their cache misses overlap.
        for terms in read.chunks(AHEAD) {
            let mut lists = [&block.members[..0]; AHEAD];
            for (list, term) in lists.iter_mut().zip(terms) {
                if let Some(&(start, count)) = block.lists.get(&term.number) {
                    *list = &block.members[start..][..count];
                    (0..3).for_each(|line| simd::prefetch(list, count.min(32 * line)));
                }
            }
            lists.iter().zip(terms).for_each(|(list, term)| add(list, term.units, shared));
        }

        self.terms.iter().for_each(|term| masses[term.number as usize] = term.mass);
        let per_unit = 1.0 / self.unit;
        for (lane, roots) in block.roots.chunks(LANE).enumerate() {
            let counters = &mut shared.as_chunks_mut::<LANE>().0[lane];
            let enough =
                (((bar * roots[0] - unread) * per_unit) as i16).max(i16::from(unread == 0.0));
            if counters.iter().fold(0, |most, &counter| counter.max(most)) >= enough {
                let mut promising =
                    (0..LANE).fold(0u64, |bits, i| bits | u64::from(counters[i] >= enough) << i);
                promising &= u64::MAX >> (LANE - roots.len());
                while promising != 0 {
                    let member = lane * LANE + promising.trailing_zeros() as usize;
                    promising &= promising - 1;
                    let mass = mass_of(block.sets.get(member), masses) as f64;
                    if mass > 0.0 && mass >= bar * block.roots[member] {
                        self.offer(
                            mass / (self.root * block.roots[member]),
                            block.rows[member],
                            k,
                        )?;
                        bar = self.bar(k);
                    }
                }
            }
            *counters = [0; LANE];
        }
        self.terms.iter().for_each(|term| masses[term.number as usize] = 0);
        Ok(())
    }

    fn offer(&mut self, cosine: f64, row: u32, k: usize) -> Result<()> {
        let place = self.best.partition_point(|&(c, r)| c > cosine || (c == cosine && r < row));
        if place < k {
            self.best.truncate(k - 1);
            memory::reserve(&mut self.best, 1)?;
            self.best.insert(place, (cosine, row));
        }
        Ok(())
    }
}

#[inline(never)]
fn add(members: &[u16], units: i16, shared: &mut [i16; BLOCK]) {
    let (eights, others) = members.as_chunks::<8>();
    let mut add = |member: u16| shared[usize::from(member) % BLOCK] += units;
    eights.iter().for_each(|&eight| eight.into_iter().for_each(&mut add));
    others.iter().copied().for_each(add);
}
