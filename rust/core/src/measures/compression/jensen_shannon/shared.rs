//! Strings as histograms of (segment, symbol) cells, over one segmentation of the columns' contexts.
//!
//! That is a fixed map into probability vectors, so the Gram engine does the rest.

use std::cmp::Reverse;
use std::f64::consts::LOG2_E;
use std::sync::Arc;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::measures::compression::block_sorting::predictor::Segmentation;
use crate::measures::compression::input::{read, translated};
use crate::measures::ngram::{Definition, HistogramIndex, NgramMeasure, Orders, Weighting};
use crate::pairwise::tiles;
use crate::sink::Sink;
use crate::sparse::{Entry, GRAIN, Sparse};
use crate::suffix::{LANES, Text, walk};
use crate::symbols::{ABSENT, Alphabet, Corpus, Unit, offsets_of};
use crate::{Error, Index, Job, Measure, Result, Strings, memory, message, parameter, with_codes};

#[derive(Clone)]
pub struct SharedSegments {
    on_histograms: NgramMeasure,
    segment_length: Option<usize>,
    unit: Unit,
    learned: Option<Arc<Learned>>,
}

#[derive(Serialize, Deserialize)]
struct Learned {
    alphabet: Alphabet,
    segments: Segmentation,
}

/// The cells of a string in ascending order, each as its segment and its code, with their counts.
type Histogram = Vec<([u32; 2], u32)>;

/// A number for each cell that some strings have.
type Cells = HashMap<[u32; 2], u32>;

impl SharedSegments {
    /// The Jensen-Shannon divergence of the histograms, in bits.
    pub fn divergence(segment_length: Option<usize>, unit: Unit) -> Result<Self> {
        Self::new(Definition::JsDivergence, LOG2_E, false, segment_length, unit)
    }

    /// The Jensen-Shannon kernel on the histograms, in nats.
    pub fn kernel(
        weighting: Weighting,
        normalize: bool,
        segment_length: Option<usize>,
        unit: Unit,
    ) -> Result<Self> {
        Self::new(
            Definition::JensenTsallis { q: 1.0, weighting },
            1.0,
            normalize,
            segment_length,
            unit,
        )
    }

    fn new(
        definition: Definition,
        scale: f64,
        normalize: bool,
        segment_length: Option<usize>,
        unit: Unit,
    ) -> Result<Self> {
        let on_histograms = NgramMeasure::new(
            definition,
            Orders { low: 1, high: 1, decay: scale },
            unit,
            normalize,
        )?;
        Ok(Self { on_histograms, segment_length, unit, learned: None })
    }

    /// The strings' histograms on the segments that were learned, or else on their own.
    fn columns(
        &self,
        strings: &Strings,
        job: &Job,
    ) -> Result<(Arc<Learned>, Alphabet, Cells, Sparse)> {
        let corpus = read(strings, self.unit, job)?;
        let segmentation = match &self.learned {
            Some(segmentation) => Arc::clone(segmentation),
            None => {
                job.begin("sorting contexts", 0);
                let mut segments = with_codes!(&corpus.codes, codes => {
                    Segmentation::new(Text { codes, offsets: &corpus.offsets }, self.segment_length, job)?
                });
                segments.index.payload = Vec::new();
                Arc::new(Learned { alphabet: corpus.alphabet.clone(), segments })
            }
        };
        let mut cells = Cells::default();
        let counts = numbered(
            segmentation.histograms(&corpus, strings, job)?,
            0,
            &mut cells,
            |_| None,
            job,
        )?;
        Ok((segmentation, corpus.alphabet, cells, counts))
    }

    /// The divergence of any number of histograms, in bits.
    pub fn among(&self, strings: &Strings, weights: &[f64], job: &Job) -> Result<f64> {
        let counts = self.columns(strings, job)?.3;
        let totals =
            counts.map(job, |s| counts.list(s).iter().map(|e| f64::from(e.count)).sum::<f64>())?;
        let postings = counts.transposed(job)?;
        // Summed as each mixture is, so that equal histograms have a ratio of exactly 1.
        let whole: f64 = weights.iter().sum();
        let terms = postings.map(job, |cell| {
            let shares = postings.list(cell).iter().map(|entry| {
                (
                    weights[entry.index as usize],
                    f64::from(entry.count) / totals[entry.index as usize],
                )
            });
            let largest = shares.clone().fold(0.0, |largest, (_, share)| share.max(largest));
            let mixture =
                shares.clone().map(|(w, share)| w * (share / largest)).sum::<f64>() / whole;
            shares.map(|(w, share)| w * share * libm::log2(share / largest / mixture)).sum::<f64>()
        })?;
        Ok(terms.iter().sum::<f64>().max(0.0) + 0.0)
    }

    /// Like [`Measure::with_learned`], for [`among`](Self::among).
    pub fn with_segmentation(&self, segmentation: &[u8]) -> Result<Self> {
        memory::ensure_room(6 * segmentation.len())?;
        let segmentation = postcard::from_bytes(segmentation).map_err(|_| {
            Error::Invalid("the learned state is from another measure or release".into())
        })?;
        Ok(Self { learned: Some(Arc::new(segmentation)), ..self.clone() })
    }
}

impl Learned {
    fn histograms(&self, corpus: &Corpus, strings: &Strings, job: &Job) -> Result<Vec<Histogram>> {
        if self.segments.index.len() == 0 && !corpus.is_empty() {
            return Err(Error::Invalid("No strings were fitted, so there are no segments.".into()));
        }
        let places = corpus.alphabet.places_in(&self.alphabet, strings)?;
        let mut order = memory::collect(0..corpus.len())?;
        order.sort_unstable_by_key(|&string| Reverse(corpus.range(string).len()));
        let affordable = job.working_memory() / job.threads() / (4 * corpus.longest() + 1);
        let lanes = corpus.len().div_ceil(job.threads()).min(affordable).clamp(1, LANES);
        let per_task = lanes * ((1 << 12) / (lanes * corpus.longest()).max(1) + 1);

        job.begin("segments", corpus.total() as u64);
        let found = job.map(order.chunks(per_task), |strings| {
            let mut histograms = Vec::new();
            for strings in strings.chunks(lanes) {
                let placed = strings.iter().map(|&string| translated(corpus, string, &places));
                let mut symbols: Vec<_> = placed.collect::<Result<_>>()?;
                self.replace_by_segments(&mut symbols, job)?;
                for (&string, segments) in strings.iter().zip(symbols) {
                    histograms.push(histogram(segments, corpus.string(string)?, job)?);
                    job.advance(corpus.range(string).len() as u64)?;
                }
            }
            Ok(histograms)
        })?;
        let mut histograms = memory::filled(corpus.len(), Vec::new())?;
        order
            .iter()
            .zip(found.into_iter().flatten())
            .for_each(|(&at, found)| histograms[at] = found);
        Ok(histograms)
    }

    /// Walks strings of places side by side. The longest comes first.
    fn replace_by_segments(&self, strings: &mut [Vec<u32>], job: &Job) -> Result<()> {
        let strings: Vec<_> = strings
            .iter_mut()
            .map(|s| std::cell::Cell::from_mut(&mut s[..]).as_slice_of_cells())
            .collect();
        let (mut ranks, mut done) = ([0; LANES], 0);
        for lanes in (1..=strings.len()).rev() {
            let end = strings[lanes - 1].len();
            walk::<false>(
                &mut ranks[..lanes],
                end - done,
                job,
                #[inline(always)]
                |lane, time| (&self.segments.index, strings[lane][done + time].get()),
                #[inline(always)]
                |lane, time, step| strings[lane][done + time].set(self.segments.segment(step.rank)),
            )?;
            done = end;
        }
        Ok(())
    }
}

fn histogram(segments: Vec<u32>, codes: Vec<u32>, job: &Job) -> Result<Histogram> {
    job.uninterruptible(codes.len() / 16, move || {
        let packed = |(segment, code)| u64::from(segment) << 32 | u64::from(code);
        let mut cells = memory::collect(segments.into_iter().zip(codes).map(packed))?;
        cells.sort_unstable();
        let runs = || cells.chunk_by(|a, b| a == b);
        let mut histogram = memory::with_capacity(runs().count())?;
        histogram
            .extend(runs().map(|run| ([(run[0] >> 32) as u32, run[0] as u32], run.len() as u32)));
        Ok(histogram)
    })
}

/// Numbers the cells: as `known` does, or else in `new`, from `first` on.
fn numbered(
    histograms: Vec<Histogram>,
    first: usize,
    new: &mut Cells,
    known: impl Fn([u32; 2]) -> Option<u32>,
    job: &Job,
) -> Result<Sparse> {
    let offsets = offsets_of(histograms.iter().map(Vec::len))?;
    let mut entries = memory::with_capacity(offsets[histograms.len()])?;
    job.begin("collecting counts", entries.capacity() as u64);
    job.check()?;
    for (cell, count) in histograms.into_iter().flatten() {
        if new.len() == new.capacity() {
            let bytes = 32 * new.len();
            if bytes > 1 << 20 {
                memory::ensure_room(bytes)?;
            }
            new.try_reserve(1).map_err(|_| Error::OutOfMemory { bytes })?;
        }
        let next = u32::try_from(first + new.len()).map_err(|_| {
            Error::Invalid(message![
                "The strings have over 2³² distinct cells. Raise ",
                parameter("segment_length"),
                "."
            ])
        })?;
        let index = known(cell).unwrap_or_else(|| *new.entry(cell).or_insert(next));
        entries.push(Entry { index, count });
        if entries.len() % GRAIN == 0 {
            job.advance(GRAIN as u64)?;
        }
    }
    Ok(Sparse { offsets, entries, width: first + new.len() })
}

impl Measure for SharedSegments {
    fn index(&self, columns: &Strings, job: &Job) -> Result<Box<dyn Index>> {
        let (segmentation, alphabet, cells, counts) = self.columns(columns, job)?;
        let engine = HistogramIndex::new(self.on_histograms.clone(), counts.into(), job)?;
        Ok(Box::new(SharedSegmentsIndex { unit: self.unit, segmentation, alphabet, cells, engine }))
    }

    fn pair(&self, strings: &Strings, job: &Job) -> Result<f64> {
        match strings.get(0) == strings.get(1) {
            true => Ok(self.diag(&strings.slice(0..1)?, job)?[0]),
            false => tiles::pair(self, strings, job),
        }
    }

    fn diag(&self, strings: &Strings, job: &Job) -> Result<Vec<f64>> {
        HistogramIndex::diag(&self.on_histograms, self.columns(strings, job)?.3.into(), job)
    }

    fn with_learned(&self, segmentation: &[u8]) -> Result<Box<dyn Measure>> {
        Ok(Box::new(self.with_segmentation(segmentation)?))
    }
}

struct SharedSegmentsIndex {
    unit: Unit,
    segmentation: Arc<Learned>,
    alphabet: Alphabet,
    cells: Cells,
    engine: HistogramIndex,
}

impl Index for SharedSegmentsIndex {
    fn fill(&self, rows: Option<&Strings>, sink: &dyn Sink, job: &Job) -> Result<()> {
        let Some(rows) = rows else { return self.engine.fill(None, sink, job) };
        let corpus = read(rows, self.unit, job)?;
        if self.cells.is_empty() {
            return Ok(());
        }
        let codes = corpus.alphabet.codes_in(&self.alphabet, rows)?;
        let known = |[segment, code]: [u32; 2]| match codes[code as usize] {
            ABSENT => None,
            code => self.cells.get(&[segment, code]).copied(),
        };
        let histograms = self.segmentation.histograms(&corpus, rows, job)?;
        let counts = numbered(histograms, self.cells.len(), &mut Cells::default(), known, job)?;
        self.engine.fill(Some(counts.into()), sink, job)
    }

    fn learned_state(&self, _job: &Job) -> Result<Option<Vec<u8>>> {
        memory::ensure_room(24 * self.segmentation.segments.index.len())?;
        Ok(Some(postcard::to_allocvec(&*self.segmentation).expect("every length is known")))
    }
}
