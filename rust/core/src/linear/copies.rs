//! Clusters of nearly equal strings, in time linear in the text.
//!
//! A string's shingles go into a one-permutation MinHash (Li, Owen and Zhang, 2012). For each of its
//! bins the strings are sorted by that bin and the next, and only neighbours are compared. Nothing
//! depends on the order of the strings.

use std::ops::Range;

use crate::features::space::Strands;
use crate::sparse::GRAIN;
use crate::symbols::{Code, Unit};
use crate::{Job, Result, Strings, memory, simd, with_codes};

const BINS: usize = 64;
/// For the strings of each range of lengths, the information in a shingle, in bits. It is enough to
/// keep unrelated strings apart, and little enough to survive an edit. Copies meet in some range.
const SCALES: [(Range<usize>, f64); 3] =
    [(0..48, 17.0), (32..8000, 34.0), (5000..usize::MAX, 64.0)];
const LONGEST_SHINGLE: f64 = 64.0;

struct Sketch {
    /// 0 for a bin without a shingle.
    bins: [u16; BINS],
    string: u32,
    shingles: u32,
}

/// For each of `levels` in turn, each string's cluster, named by its first member.
///
/// A level is from 0, for the least that counts as a copy, to 1, for equal sets of shingles.
pub fn near_copies(strings: &Strings, unit: Unit, levels: &[f32], job: &Job) -> Result<Vec<u32>> {
    let (strands, count) = (Strands::new(strings, unit, job)?, strings.len());
    let entropy = with_codes!(&strands.corpus.codes, codes => entropy(codes, &strands))?;
    let mut parents = memory::with_capacity(levels.len() * count)?;
    levels.iter().for_each(|_| parents.extend(0..count as u32));
    job.begin("finding copies", (SCALES.len() * BINS) as u64);
    for (lengths, bits) in SCALES {
        let width = (bits / entropy).round().clamp(3.0, LONGEST_SHINGLE) as usize;
        let sketches = sketches(&strands, lengths, width, job)?;
        // A few bins at a time bound the memory of the links.
        for first in (0..BINS).step_by(16).filter(|_| sketches.len() > 1) {
            let bins = first..first + 16;
            let found = match sketches.len() < 1000 {
                true => bins.map(|bin| links(&sketches, bin)).collect(),
                false => job.map(bins, |bin| links(&sketches, bin)),
            };
            for (a, b, closeness) in found?.into_iter().flatten() {
                let forests = parents.chunks_mut(count).zip(levels);
                forests.filter(|(_, level)| closeness >= **level).for_each(|(p, _)| join(p, a, b));
            }
            job.advance(16)?;
        }
    }
    for forest in parents.chunks_mut(count.max(1)) {
        (0..count).for_each(|string| forest[string] = forest[forest[string] as usize]);
    }
    Ok(parents)
}

/// Of one symbol, in bits.
fn entropy<C: Code>(codes: &[C], strands: &Strands) -> Result<f64> {
    let mut counts = memory::zeroed::<u64>(strands.corpus.alphabet.len())?;
    codes.iter().for_each(|&code| counts[code.into() as usize] += 1);
    counts.truncate(strands.corpus.alphabet.symbols() as usize);
    let total = counts.iter().sum::<u64>() as f64;
    let shares = counts.iter().filter(|&&count| count > 0).map(|&count| count as f64 / total);
    Ok(shares.map(|share| -share * libm::log2(share)).sum::<f64>().max(0.1))
}

fn sketches(
    strands: &Strands,
    lengths: Range<usize>,
    width: usize,
    job: &Job,
) -> Result<Vec<Sketch>> {
    let (corpus, per_string) = (&strands.corpus, strands.per_string);
    let length = |string: usize| corpus.range(string * per_string).len();
    let count = corpus.len() / per_string;
    let at_once = (count * 4 * GRAIN / corpus.total().max(1)).max(1);
    let runs = job.map((0..count).step_by(at_once), |first| {
        let mut sketches = Vec::new();
        for string in first..count.min(first + at_once) {
            if length(string) < width || !lengths.contains(&length(string)) {
                continue;
            }
            let mut least = [u64::MAX; BINS];
            for strand in string * per_string..(string + 1) * per_string {
                let (range, broken) = (corpus.range(strand), strands.break_code);
                with_codes!(&corpus.codes, codes => hash(&codes[range], broken, width, &mut least));
            }
            let bins = least.map(|hash| if hash == u64::MAX { 0 } else { (hash >> 8) as u16 | 1 });
            let shingles = (length(string) + 1 - width) as u32;
            memory::push(&mut sketches, Sketch { bins, string: string as u32, shingles })?;
        }
        Ok(sketches)
    })?;
    let mut all = memory::with_capacity(runs.iter().map(Vec::len).sum())?;
    all.extend(runs.into_iter().flatten());
    all.sort_unstable_by(|a, b| (&a.bins, a.shingles).cmp(&(&b.bins, b.shingles)));
    Ok(all)
}

fn hash<C: Code>(codes: &[C], broken: Option<u32>, width: usize, least: &mut [u64; BINS]) {
    const BASE: u64 = 0x9E37_79B9_7F4A_7C15;
    let (oldest, value) = (BASE.wrapping_pow(width as u32), |code: C| u64::from(code.into()) + 1);
    for stretch in codes.split(|&code| Some(code.into()) == broken) {
        let mut rolling = 0u64;
        for (at, &code) in stretch.iter().enumerate() {
            let leaving = at.checked_sub(width).map_or(0, |at| value(stretch[at]));
            rolling = rolling.wrapping_mul(BASE).wrapping_add(value(code));
            rolling = rolling.wrapping_sub(leaving.wrapping_mul(oldest));
            if at + 1 >= width {
                let mixed = (rolling ^ rolling >> 32).wrapping_mul(0xD6E8_FEB8_6659_FD93);
                let mixed = mixed ^ mixed >> 32;
                let bin = &mut least[mixed as usize % BINS];
                *bin = mixed.min(*bin);
            }
        }
    }
}

/// The neighbours in one bin that are copies, and how close they are.
fn links(sketches: &[Sketch], bin: usize) -> Result<Vec<(u32, u32, f32)>> {
    let mut keys = memory::with_capacity(sketches.len())?;
    for (at, Sketch { bins, .. }) in (0u64..).zip(sketches).filter(|(_, s)| s.bins[bin] != 0) {
        let next = (1..BINS).map(|step| bins[(bin + step) % BINS]).find(|&next| next != 0);
        keys.push(u64::from(bins[bin]) << 48 | u64::from(next.unwrap_or(0)) << 32 | at);
    }
    keys.sort_unstable();
    let mut links = Vec::new();
    for pair in keys.windows(2).filter(|pair| pair[0] >> 48 == pair[1] >> 48) {
        let [a, b] = [pair[0], pair[1]].map(|key| &sketches[key as u32 as usize]);
        let closeness = simd::vectorised(
            #[inline(always)]
            || closeness(a, b),
        );
        if closeness >= 0.0 {
            memory::push(&mut links, (a.string, b.string, closeness))?;
        }
    }
    Ok(links)
}

#[inline(always)]
fn closeness(a: &Sketch, b: &Sketch) -> f32 {
    let (mut common, mut either) = (0u16, 0u16);
    for (&a, &b) in a.bins.iter().zip(&b.bins) {
        common += u16::from((a == b) & (a != 0));
        either += u16::from(a | b != 0);
    }
    // Short strings share a phrase by chance, so they need a higher Jaccard index.
    let least = (2.6 / (a.shingles.min(b.shingles) as f32).sqrt()).clamp(0.2, 0.55);
    (f32::from(common) / f32::from(either) - least) / (1.0 - least)
}

/// Union-find with path halving. A parent always comes before its child.
fn join(parents: &mut [u32], a: u32, b: u32) {
    let [a, b] = [a, b].map(|mut node| {
        while parents[node as usize] != node {
            parents[node as usize] = parents[parents[node as usize] as usize];
            node = parents[node as usize];
        }
        node
    });
    parents[a.max(b) as usize] = a.min(b);
}
