//! Sampling the mutual source of El-Yaniv, Fine and Tishby.

use super::automaton::{Automaton, Context, Successor};
use crate::measures::compression::input::read;
use crate::symbols::{Codes, Corpus, Unit};
use crate::{Job, Result, Strings, memory};

#[derive(Debug, Clone, Copy)]
pub struct Sampler {
    /// All strings use one context of at most this length. Without it, each uses its own longest.
    pub order: Option<usize>,
    pub seed: u64,
}

impl Sampler {
    /// A corpus of one string of `length` symbols.
    pub fn sample(
        &self,
        strings: &Strings,
        weights: &[f64],
        length: usize,
        job: &Job,
    ) -> Result<Corpus> {
        let corpus = read(strings, Unit::Char, job)?;
        let codes = widened(&corpus)?;
        job.begin("sampling", 0);
        let sample = self.draw(&sorted(&codes, weights)?, length, job)?;
        Ok(Corpus {
            alphabet: corpus.alphabet,
            codes: Codes::Wide(sample),
            offsets: vec![0, length],
        })
    }

    /// `sources` are [`sorted`].
    pub(super) fn draw(
        &self,
        sources: &[(&[u32], f64)],
        length: usize,
        job: &Job,
    ) -> Result<Vec<u32>> {
        let mut sample = memory::with_capacity(length)?;
        let per_symbol =
            sources.iter().map(|&(codes, weight)| (codes, weight / codes.len() as f64));
        let sources = memory::collect(per_symbol)?;
        let mut automata = Vec::new();
        for group in sources.chunks(if self.order.is_some() { sources.len() } else { 1 }) {
            let automaton = Automaton::new(group, self.order.unwrap_or(usize::MAX), job)?;
            memory::push(&mut automata, (automaton, Context::default()))?;
            job.check()?;
        }

        let mut uniforms = SplitMix64(self.seed);
        let stride = ((1 << 14) / automata.len()).max(1);
        while sample.len() < length {
            let symbols = std::iter::repeat_with(|| next_symbol(&mut automata, uniforms.next()));
            sample.extend(symbols.take(stride.min(length - sample.len())));
            job.check()?;
        }
        Ok(sample)
    }
}

pub(super) fn widened(corpus: &Corpus) -> Result<Vec<Vec<u32>>> {
    let mut strings = memory::with_capacity(corpus.len())?;
    for string in 0..corpus.len() {
        strings.push(corpus.string(string)?);
    }
    Ok(strings)
}

/// Strings with their weights, in an order that does not depend on the one they came in.
pub(super) fn sorted<'a>(
    strings: &'a [Vec<u32>],
    weights: &[f64],
) -> Result<Vec<(&'a [u32], f64)>> {
    let mut sources = memory::collect(strings.iter().zip(weights).map(|(s, &w)| (&s[..], w)))?;
    sources.sort_unstable_by(|a, b| a.0.cmp(b.0).then(a.1.total_cmp(&b.1)));
    Ok(sources)
}

/// Takes the smallest symbol whose running total, over all automata, exceeds `uniform` of the whole.
#[inline(always)]
fn next_symbol(automata: &mut [(Automaton, Context)], uniform: f64) -> u32 {
    let last = |successors: &[Successor]| successors[successors.len() - 1];
    if let [(automaton, context)] = automata {
        let successors = automaton.successors(*context);
        let goal = uniform * last(successors).running_total;
        let passed =
            successors[..successors.len() - 1].partition_point(|s| s.running_total <= goal);
        *context = automaton.through(*context, &successors[passed]);
        return successors[passed].symbol;
    }
    let lists = || automata.iter().map(|(automaton, context)| automaton.successors(*context));
    let total_up_to = |symbol: u32| -> f64 {
        let own = |list: &[Successor]| {
            list[..list.partition_point(|s| s.symbol <= symbol)].last().copied()
        };
        lists().filter_map(own).map(|successor| successor.running_total).sum()
    };
    let (mut low, mut high) = lists().fold((u32::MAX, 0), |(low, high), list| {
        (low.min(list[0].symbol), high.max(last(list).symbol))
    });
    let goal = uniform * total_up_to(high);
    while low < high {
        let middle = low.midpoint(high);
        if total_up_to(middle) > goal { high = middle } else { low = middle + 1 }
    }
    automata.iter_mut().for_each(|(automaton, context)| *context = automaton.after(*context, low));
    low
}

/// The generator of Steele, Lea and Flood. Samples are results, so it can never change.
struct SplitMix64(u64);

impl SplitMix64 {
    /// Uniform in [0, 1).
    #[inline(always)]
    fn next(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((mixed ^ mixed >> 31) >> 11) as f64 / (1u64 << 53) as f64
    }
}
