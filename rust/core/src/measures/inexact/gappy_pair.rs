//! The gappy pair kernel (Kuksa et al., 2008): a spectrum of (n-gram, gap, n-gram).

use super::cost;
use super::kernel::Size;
use super::sequences::{Need, Sequences, united_codes};
use crate::features::Orders;
use crate::features::patterns::{self, Pattern, Source, Words};
use crate::measures::ngram::{Counted, Definition, HistogramIndex, NgramMeasure};
use crate::pairwise::tiles;
use crate::sink::Sink;
use crate::sparse::Sparse;
use crate::symbols::{Alphabet, Corpus, Unit};
use crate::{Error, Index, Job, Measure, Result, Strings, memory, message, parameter, setting};

/// The bytes that a feature of a string takes, on its way into the index.
const ENTRY: f64 = 32.0;

#[derive(Debug, Clone, Copy)]
pub struct GappyPair {
    pub n: usize,
    pub max_gap: usize,
    pub unit: Unit,
    pub normalize: bool,
}

impl GappyPair {
    fn read(
        &self,
        strings: &Strings,
        columns: Option<&Alphabet>,
        job: &Job,
    ) -> Result<(Sequences, Alphabet)> {
        if self.n == 0 {
            return Err(Error::Invalid(message![setting("n", 0), " must be at least 1."]));
        }
        let corpus = Corpus::new(strings, self.unit, job)?;
        let codes = united_codes(&corpus.alphabet, columns, strings)?;
        let sequences = Sequences::new(&corpus, &codes, self.unit, job)?;
        let need = Need { symbols: self.n.saturating_mul(2), in_a_row: false };
        sequences.warn_of_short(need, strings, self.unit, job);
        Ok((sequences, corpus.alphabet))
    }

    /// A pattern for each gap that fits one of the strings.
    fn patterns(&self, strings: &Sequences, job: &Job) -> Result<Vec<Pattern>> {
        let n = self.n;
        let gaps = |length: usize| {
            let widest = length.checked_sub(n.saturating_mul(2));
            widest.map_or(0, |widest| widest.min(self.max_gap) + 1)
        };
        let (longest, strands) = (strings.longest(), f64::from(1 + u8::from(strings.both_strands)));
        let size = Size::of(strings.iter());
        let visits = strands * gaps(longest) as f64 * size.strings * (size.mean_length + 4.0);
        cost::check_call(visits * (4.0 + 2.0 * n as f64), job)?;
        let words = f64::from(strings.symbols).powf(2.0 * n as f64);
        let features = |length: usize| gaps(length) as f64 * words.min(strands * length as f64);
        let bytes = ENTRY * strings.iter().map(|codes| features(codes.len())).sum::<f64>()
            + 8.0 * gaps(longest) as f64 * (size.strings + 2.0 * n as f64);
        // The Gram engine sums in 64 bits.
        let own_value = gaps(longest) as f64 * (strands * longest as f64).powi(2);
        if own_value >= 2f64.powi(63) || (bytes > 1e9 && bytes > 4.0 * memory::available() as f64) {
            return Err(Error::Invalid(message![
                setting("n", n),
                " and ",
                setting("max_gap", self.max_gap),
                format!(" would count about {visits:.0e} pairs of n-grams "),
                format!("in up to {:.1} GB, which is too many. Lower ", bytes / 1e9),
                parameter("max_gap"),
                ", or pass shorter strings."
            ]));
        }
        let mut patterns = memory::with_capacity(gaps(longest))?;
        for gap in 0..gaps(longest) {
            let places = memory::collect((0..2 * n).map(|at| if at < n { at } else { at + gap }))?;
            patterns.push(Pattern { places, span: 2 * n + gap, solid: false });
        }
        Ok(patterns)
    }

    fn count(&self, strings: &Sequences, job: &Job) -> Result<(Sparse, Vec<Pattern>, Vec<Words>)> {
        let (patterns, list) = (self.patterns(strings, job)?, memory::collect(strings.iter())?);
        job.begin("gaps", patterns.len() as u64);
        let (counts, words) = patterns::count(source(&list, strings), &patterns, job)?;
        Ok((counts, patterns, words))
    }

    /// With both strands on both sides every match is found twice, which a weight of a half undoes.
    fn spectrum(&self, strings: &Sequences, normalize: bool) -> Result<NgramMeasure> {
        let decay = if strings.both_strands && !self.normalize { 0.5 } else { 1.0 };
        NgramMeasure::new(
            Definition::SPECTRUM,
            Orders { low: 1, high: 1, decay },
            Unit::Char,
            normalize,
        )
    }

    fn own_values(&self, strings: &Sequences, normalize: bool, job: &Job) -> Result<Vec<f64>> {
        let counts = self.count(strings, job)?.0.into();
        HistogramIndex::diag(&self.spectrum(strings, normalize)?, counts, job)
    }
}

fn source<'a>(strings: &'a [&[u32]], like: &Sequences) -> Source<'a> {
    Source { strings, symbols: like.symbols, both_strands: like.both_strands }
}

impl Measure for GappyPair {
    fn index(&self, columns: &Strings, job: &Job) -> Result<Box<dyn Index>> {
        let (sequences, alphabet) = self.read(columns, None, job)?;
        let (counts, patterns, words) = self.count(&sequences, job)?;
        let spectrum = self.spectrum(&sequences, self.normalize)?;
        let index = HistogramIndex::new(spectrum, counts.into(), job)?;
        let is_empty = columns.is_empty();
        Ok(Box::new(GappyPairIndex { measure: *self, alphabet, patterns, words, index, is_empty }))
    }

    fn pair(&self, strings: &Strings, job: &Job) -> Result<f64> {
        tiles::pair(self, strings, job)
    }

    fn diag(&self, strings: &Strings, job: &Job) -> Result<Vec<f64>> {
        self.own_values(&self.read(strings, None, job)?.0, self.normalize, job)
    }
}

struct GappyPairIndex {
    measure: GappyPair,
    alphabet: Alphabet,
    patterns: Vec<Pattern>,
    words: Vec<Words>,
    index: HistogramIndex,
    is_empty: bool,
}

impl Index for GappyPairIndex {
    fn fill(&self, rows: Option<&Strings>, sink: &dyn Sink, job: &Job) -> Result<()> {
        let Some(rows) = rows else { return self.index.fill(None, sink, job) };
        if rows.is_empty() || self.is_empty {
            return Ok(());
        }
        let (rows, _) = self.measure.read(rows, Some(&self.alphabet), job)?;
        // A row's norm also counts the pairs that no column has.
        let own_values = match self.measure.normalize {
            true => Some(self.measure.own_values(&rows, false, job)?),
            false => self.measure.patterns(&rows, job).map(|_| None)?,
        };
        let list = memory::collect(rows.iter())?;
        let source = Source { symbols: self.alphabet.symbols(), ..source(&list, &rows) };
        job.begin("gaps", self.patterns.len() as u64);
        let counts = patterns::count_known(source, &self.patterns, &self.words, job)?;
        self.index.fill(Some(Counted { own_values, ..counts.into() }), sink, job)
    }
}
