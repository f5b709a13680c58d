//! What pairs of strings share along [chains](super::chains), which the Gram engine never sees.
//!
//! A suffix's *reach* is the weight of a chain from its top to where the suffix leaves. Two
//! suffixes share the smaller of their reaches. `Spectrum` adds that up over all pairs of suffixes,
//! `Intersection` pairs off the farthest of each string, then the next and so on, and `Presence`
//! has only the farthest.

use std::ops::Range;
use std::sync::Arc;

use super::Growth;
use crate::sparse::GRAIN;
use crate::symbols::offsets_of;
use crate::{Job, Result, memory, simd};

/// A layer has a value for every string if at least one in this many is in it.
const SPARSEST_DENSE: usize = 3;
/// Past this many reaches on a chain, one search among them is quicker than a pass for each.
const MOST_PASSES: usize = 12;

/// A string's reaches are in the order of their chains, the farthest first.
#[derive(Clone, Copy)]
pub struct Reach {
    pub chain: u32,
    pub weight: f64,
    /// The total weight of this reach and those after it on the chain.
    pub with_shorter: f64,
}

fn by_chain(reaches: &[Reach]) -> impl Iterator<Item = &[Reach]> {
    reaches.chunk_by(|a, b| a.chain == b.chain)
}

/// The reaches of the columns. Layer `k` of a chain has the `k`th farthest of each string.
pub struct Layers {
    /// Where each chain's layers start.
    chains: Vec<usize>,
    /// Where each layer starts in `weights`, and in `strings`, where a dense one has nothing.
    weight_starts: Vec<usize>,
    string_starts: Vec<usize>,
    weights: Vec<f64>,
    strings: Vec<u32>,
}

impl Layers {
    pub fn new(columns: &[Vec<Reach>], chains: usize, job: &Job) -> Result<Self> {
        let mut heights = memory::zeroed::<usize>(chains)?;
        each_reach(columns, job, |_, chain, layer, _| {
            heights[chain] = heights[chain].max(layer + 1);
        })?;
        let chains = offsets_of(heights)?;
        let mut sizes = memory::zeroed::<usize>(chains[chains.len() - 1])?;
        each_reach(columns, job, |_, chain, layer, _| sizes[chains[chain] + layer] += 1)?;

        let listed = |&size: &usize| (size * SPARSEST_DENSE < columns.len()).then_some(size);
        let weight_starts =
            offsets_of(sizes.iter().map(|size| listed(size).unwrap_or(columns.len())))?;
        let string_starts = offsets_of(sizes.iter().map(|size| listed(size).unwrap_or(0)))?;
        let mut weights = memory::zeroed(weight_starts[sizes.len()])?;
        let mut strings = memory::zeroed(string_starts[sizes.len()])?;
        let mut filled = sizes;
        filled.fill(0);
        each_reach(columns, job, |string, chain, layer, weight| {
            let layer = chains[chain] + layer;
            if string_starts[layer] == string_starts[layer + 1] {
                weights[weight_starts[layer] + string] = weight;
            } else {
                weights[weight_starts[layer] + filled[layer]] = weight;
                strings[string_starts[layer] + filled[layer]] = string as u32;
                filled[layer] += 1;
            }
        })?;
        Ok(Self { chains, weight_starts, string_starts, weights, strings })
    }

    /// Adds `shared` of each weight in a layer to `sums`, which start at string `first`.
    #[inline(always)]
    fn add(&self, layer: usize, first: usize, sums: &mut [f64], shared: impl Fn(f64) -> f64) {
        let weights = &self.weights[self.weight_starts[layer]..self.weight_starts[layer + 1]];
        let strings = &self.strings[self.string_starts[layer]..self.string_starts[layer + 1]];
        if strings.is_empty() {
            for (sum, &weight) in sums.iter_mut().zip(&weights[first..]) {
                *sum += shared(weight);
            }
            return;
        }
        let before = match first {
            0 => 0,
            _ => strings.partition_point(|&string| (string as usize) < first),
        };
        for (&string, &weight) in strings[before..].iter().zip(&weights[before..]) {
            let Some(sum) = sums.get_mut(string as usize - first) else { break };
            *sum += shared(weight);
        }
    }
}

/// Calls `visit` with the string, chain, layer and weight of each reach.
fn each_reach(
    columns: &[Vec<Reach>],
    job: &Job,
    mut visit: impl FnMut(usize, usize, usize, f64),
) -> Result<()> {
    let mut steps = 0usize;
    for (string, reaches) in columns.iter().enumerate() {
        for (layer, reach) in by_chain(reaches).flat_map(|chain| chain.iter().enumerate()) {
            visit(string, reach.chain as usize, layer, reach.weight);
            steps += 1;
            if steps.is_multiple_of(GRAIN) {
                job.check()?;
            }
        }
    }
    Ok(())
}

/// The reaches of some rows, and those of the columns.
pub struct Reaches {
    pub(super) rows: Vec<Vec<Reach>>,
    pub(super) columns: Arc<Layers>,
    pub(super) growth: Growth,
}

impl Reaches {
    /// Adds what `row` shares along chains with each of `columns` to the engine's sums.
    pub fn add(&self, row: usize, columns: Range<usize>, sums: &mut [f64]) {
        let (all, first, sums) = (&*self.columns, columns.start, &mut sums[..columns.len()]);
        // Unlike `f64::min`, this is one instruction.
        let smaller = |own: f64| move |other: f64| if own < other { own } else { other };
        simd::vectorised(
            #[inline(always)]
            || {
                for reaches in by_chain(&self.rows[row]) {
                    let chain = reaches[0].chain as usize;
                    let layers = all.chains[chain]..all.chains[chain + 1];
                    if self.growth != Growth::Quadratic {
                        for (layer, reach) in layers.zip(reaches) {
                            all.add(layer, first, sums, smaller(reach.weight));
                        }
                    } else if reaches.len() <= MOST_PASSES {
                        for layer in layers {
                            for reach in reaches {
                                all.add(layer, first, sums, smaller(reach.weight));
                            }
                        }
                    } else {
                        for layer in layers {
                            all.add(layer, first, sums, |other| shared_with_all(reaches, other));
                        }
                    }
                }
            },
        );
    }
}

#[inline(always)]
fn shared_with_all(reaches: &[Reach], other: f64) -> f64 {
    let farther = reaches.partition_point(|reach| reach.weight >= other);
    farther as f64 * other + reaches.get(farther).map_or(0.0, |reach| reach.with_shorter)
}
