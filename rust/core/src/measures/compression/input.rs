//! Reading the strings of a compression measure, and relating the rows' alphabet to the columns'.

use std::ops::Range;

pub(super) use crate::runtime::cached;
use crate::suffix::LANES;
use crate::symbols::{Code, Codes, Corpus, DNA_BREAK, Unit, offsets_of, other_strand};
use crate::{Error, Job, Kind, Result, Strings, memory, message, split_evenly, with_codes};

/// Reads `strings`, refusing one without symbols.
pub fn read(strings: &Strings, unit: Unit, job: &Job) -> Result<Corpus> {
    let corpus = Corpus::new(strings, unit, job)?;
    match (0..corpus.len()).find(|&string| corpus.range(string).is_empty()) {
        None if unit == Unit::DnaCanonical && strings.kind() != Kind::Tokens => {
            both_strands(&corpus, job)
        }
        None => Ok(corpus),
        Some(string) => Err(Error::Invalid(message![
            strings.label(string),
            if strings.get(string).is_empty() { " is empty" } else { " has no words" },
            ", and a rate per symbol needs at least one symbol. Remove it."
        ])),
    }
}

/// Each sequence as its two strands with a break between them. The one that sorts first comes first.
fn both_strands(corpus: &Corpus, job: &Job) -> Result<Corpus> {
    let offsets = offsets_of((0..corpus.len()).map(|string| 2 * corpus.range(string).len() + 1))?;
    let mut codes = memory::with_capacity(offsets[corpus.len()])?;
    for string in 0..corpus.len() {
        let forward = corpus.string(string)?;
        let mut strands = [other_strand(&forward)?, forward];
        strands.sort();
        let both = strands[0].iter().chain(&[DNA_BREAK]).chain(&strands[1]);
        codes.extend(both.map(|&code| code as u8));
        job.check()?;
    }
    Ok(Corpus { alphabet: corpus.alphabet.clone(), codes: Codes::Narrow(codes), offsets })
}

/// The rows of a matrix: new strings, or the columns themselves.
pub(super) struct Rows<'a> {
    new: Option<Corpus>,
    columns: &'a Corpus,
    /// The place of each of the rows' codes in the columns' alphabet.
    pub places: Vec<u32>,
}

impl<'a> Rows<'a> {
    pub fn new(rows: Option<&Strings>, columns: &'a Corpus, unit: Unit, job: &Job) -> Result<Self> {
        let Some(rows) = rows else {
            return Ok(Self { new: None, columns, places: own_places(columns.alphabet.len())? });
        };
        let corpus = read(rows, unit, job)?;
        let places = match columns.is_empty() {
            true => memory::zeroed(corpus.alphabet.len())?,
            false => corpus.alphabet.places_in(&columns.alphabet, rows)?,
        };
        Ok(Self { new: Some(corpus), columns, places })
    }

    pub fn are_columns(&self) -> bool {
        self.new.is_none()
    }

    /// Whether searching an index of each column is quicker than a joint sort, by rough nanoseconds.
    pub fn prefer_search(&self, columns: &Corpus, indexed: bool, job: &Job) -> bool {
        let (symbols, threads) = ((self.total() + columns.total()) as f64, job.threads() as f64);
        let joint = symbols * (45.0 + 8.0 * columns.len().div_ceil(64) as f64 / threads);
        let indexing = if indexed { 0 } else { columns.total() };
        let walks = self.total() as f64 * columns.len().max(LANES / 4) as f64;
        !self.are_columns() && (45.0 * walks + 40.0 * indexing as f64) / threads < joint
    }

    /// The places of one row's symbols.
    pub fn placed(&self, row: usize) -> Result<Vec<u32>> {
        translated(self, row, &self.places)
    }

    /// The codes of the rows' and of the columns' symbols in the union of the two alphabets.
    pub fn united(&self) -> Result<(Vec<u32>, Vec<u32>)> {
        let mut of_rows = memory::with_capacity(self.places.len())?;
        let mut of_columns = memory::with_capacity(self.columns.alphabet.len())?;
        let mut absent = 0;
        for &place in &self.places {
            of_columns.extend((of_columns.len() as u32..place / 2).map(|code| code + absent));
            of_rows.push(place / 2 + absent);
            absent += 1 - place % 2;
        }
        let rest = of_columns.len() as u32..self.columns.alphabet.len() as u32;
        of_columns.extend(rest.map(|code| code + absent));
        Ok((of_rows, of_columns))
    }
}

impl std::ops::Deref for Rows<'_> {
    type Target = Corpus;

    fn deref(&self) -> &Corpus {
        self.new.as_ref().unwrap_or(self.columns)
    }
}

/// The places of an alphabet's codes in that alphabet.
pub(super) fn own_places(alphabet: usize) -> Result<Vec<u32>> {
    memory::collect((0..alphabet as u32).map(|code| 2 * code + 1))
}

/// One string with each code looked up in `table`.
pub(super) fn translated(corpus: &Corpus, string: usize, table: &[u32]) -> Result<Vec<u32>> {
    fn look_up<C: Code>(codes: &[C], table: &[u32]) -> Result<Vec<u32>> {
        memory::collect(codes.iter().map(|&code| table[code.into() as usize]))
    }
    with_codes!(&corpus.codes, codes => look_up(&codes[corpus.range(string)], table))
}

/// `corpus` with each string cut to its first `length` symbols.
pub(super) fn truncated(corpus: &Corpus, length: usize) -> Result<Corpus> {
    fn cut<C: Code>(codes: &[C], from: &[usize], to: &[usize]) -> Result<Vec<C>> {
        let mut kept = memory::with_capacity(to[to.len() - 1])?;
        for (&start, ends) in from.iter().zip(to.windows(2)) {
            kept.extend_from_slice(&codes[start..][..ends[1] - ends[0]]);
        }
        Ok(kept)
    }
    let lengths = (0..corpus.len()).map(|string| corpus.range(string).len().min(length));
    let offsets = offsets_of(lengths)?;
    let codes = match &corpus.codes {
        Codes::Narrow(codes) => Codes::Narrow(cut(codes, &corpus.offsets, &offsets)?),
        Codes::Wide(codes) => Codes::Wide(cut(codes, &corpus.offsets, &offsets)?),
    };
    Ok(Corpus { alphabet: corpus.alphabet.clone(), codes, offsets })
}

/// Runs of the given strings that are each worth a task, the longest first.
pub(super) fn runs(offsets: &[usize], strings: Range<usize>, job: &Job) -> Vec<Range<usize>> {
    let runs = split_evenly(&offsets[strings.start..=strings.end], 32 * job.threads(), 1 << 14);
    let shifted = runs.into_iter().map(|run| strings.start + run.start..strings.start + run.end);
    let mut runs: Vec<_> = shifted.collect();
    runs.sort_by_key(|run| std::cmp::Reverse(offsets[run.end] - offsets[run.start]));
    runs
}

/// `work` on one run of strings, which count as progress by their symbols.
pub(super) fn over_run<T>(
    offsets: &[usize],
    run: Range<usize>,
    job: &Job,
    work: impl Fn(usize) -> Result<T>,
) -> Result<(usize, Vec<T>)> {
    let mut results = memory::with_capacity(run.len())?;
    for string in run.clone() {
        results.push(work(string)?);
        job.advance((offsets[string + 1] - offsets[string]) as u64)?;
    }
    Ok((run.start, results))
}

/// The results of [`over_run`], in the order of the strings.
pub(super) fn in_order<T>(mut runs: Vec<(usize, Vec<T>)>) -> Result<Vec<T>> {
    runs.sort_by_key(|&(start, _)| start);
    let mut all = memory::with_capacity(runs.iter().map(|(_, results)| results.len()).sum())?;
    all.extend(runs.into_iter().flat_map(|(_, results)| results));
    Ok(all)
}

/// A phase that runs `work` on each of `strings`, in parallel.
pub(super) fn per_string<T: Send>(
    phase: &'static str,
    offsets: &[usize],
    strings: Range<usize>,
    job: &Job,
    work: impl Fn(usize) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    job.begin(phase, (offsets[strings.end] - offsets[strings.start]) as u64);
    in_order(job.map(runs(offsets, strings, job), |run| over_run(offsets, run, job, &work))?)
}
