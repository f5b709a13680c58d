//! The explicit feature map of a count kernel over the vocabulary of some strings.

use super::{CountKernel, NgramMeasure, Normalization, dictionary};
use crate::features::count::{Vocabulary, assemble, count, count_known};
use crate::sparse::GRAIN;
use crate::symbols::{Alphabet, Codes, Corpus, offsets_of};
use crate::{Error, Job, Result, Strings, memory, message, setting};

/// The most symbols in all n-grams that are spelled out at once.
pub(super) const MAX_SPELLED: usize = 2_000_000_000;

/// Columns go by n, then by the order of the symbols, then for `Intersection` by level.
pub struct FeatureMap {
    measure: NgramMeasure,
    alphabet: Alphabet,
    vocabularies: Vec<Vocabulary>,
    /// The n-grams in column order, each as its order's index and its id there.
    sorted: Vec<(u32, u32)>,
    /// For each n-gram, in the order of the vocabularies.
    columns: Vec<Columns>,
    width: usize,
}

#[derive(Clone, Copy, bytemuck::Zeroable)]
struct Columns {
    first: usize,
    /// How many it has: its largest count for `Intersection`, else 1.
    levels: u32,
    order: u32,
}

/// A compressed sparse row matrix with ascending columns.
pub struct Features {
    pub offsets: Vec<usize>,
    pub columns: Vec<i64>,
    pub values: Vec<f64>,
}

impl FeatureMap {
    pub fn new(measure: &NgramMeasure, strings: &Strings, job: &Job) -> Result<Self> {
        let (text, alphabet) = measure.text(strings, job)?;
        let orders = measure.orders.up_to(text.longest());
        measure.orders.check_weight(*orders.end())?;
        job.begin("counting", (orders.clone().count() * text.total()) as u64);
        let (mut vocabularies, mut sorted, mut columns) = (Vec::new(), Vec::new(), Vec::new());
        let (mut width, mut spelled) = (0, 0usize);
        for (order, n) in (0..).zip(orders) {
            let (vocabulary, tally) = count(&text, n, job)?;
            spelled = spelled.saturating_add(n.saturating_mul(vocabulary.len()));
            check_spelled(spelled, measure)?;
            let base = columns.len();
            memory::reserve(&mut columns, vocabulary.len())?;
            columns.resize(base + vocabulary.len(), Columns { first: 0, levels: 1, order });
            if is_unary(measure) {
                let cap = measure.recipe.definition.count_cap();
                for entries in assemble(vec![tally], cap, None, job)?.entries.chunks(GRAIN) {
                    for entry in entries {
                        let levels = &mut columns[base + entry.index as usize].levels;
                        *levels = entry.count.max(*levels);
                    }
                    job.check()?;
                }
            }
            for id in in_symbol_order(&vocabulary, n, job)? {
                memory::push(&mut sorted, (order, id))?;
                columns[base + id as usize].first = width;
                width += columns[base + id as usize].levels as usize;
            }
            vocabularies.push(vocabulary);
        }
        Ok(Self { measure: measure.clone(), alphabet, vocabularies, sorted, columns, width })
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// The n-grams in column order, and how many columns each has.
    pub fn names(&self, job: &Job) -> Result<(Corpus, Vec<u32>)> {
        let bases = offsets_of(self.vocabularies.iter().map(Vocabulary::len))?;
        let levels =
            |&(order, id): &(u32, u32)| self.columns[bases[order as usize] + id as usize].levels;
        let mut names = Speller::default();
        for &(order, id) in &self.sorted {
            names.push(
                &self.vocabularies[order as usize],
                id,
                self.measure.orders.low + order as usize,
                job,
            )?;
        }
        Ok((names.finish(self.alphabet.clone()), memory::collect(self.sorted.iter().map(levels))?))
    }

    pub fn features(&self, strings: &Strings, job: &Job) -> Result<Features> {
        let measure = &self.measure;
        let (text, alphabet) = measure.text(strings, job)?;
        let known = text.recoded(&alphabet, &self.alphabet, strings, job)?;
        let orders = (measure.orders.low..).zip(&self.vocabularies);
        let tallies = orders.clone().map(|(n, vocabulary)| count_known(&known, n, vocabulary, job));
        let counts = assemble(
            tallies.collect::<Result<_>>()?,
            measure.recipe.definition.count_cap(),
            None,
            job,
        )?;
        let roots: Vec<f64> = orders.map(|(n, _)| measure.weight(n).sqrt()).collect();
        let own_values = match measure.normalizes() {
            true => dictionary::own_values(measure, &text, alphabet, job)?,
            false => memory::filled(text.len(), 1.0)?,
        };

        let unary = is_unary(measure);
        let length = |string| {
            let levels = counts
                .list(string)
                .iter()
                .map(|e| self.columns[e.index as usize].levels.min(e.count));
            levels.map(|levels| levels as usize).sum()
        };
        let offsets = offsets_of(counts.map(job, length)?)?;
        let (mut columns, mut values) =
            (memory::zeroed(offsets[text.len()])?, memory::zeroed(offsets[text.len()])?);
        let runs = counts.runs();
        let sizes = || runs.iter().map(|run| offsets[run.end] - offsets[run.start]);
        let targets = memory::carve(&mut columns, sizes())
            .into_iter()
            .zip(memory::carve(&mut values, sizes()));
        job.map(runs.iter().zip(targets), |(run, (columns, values))| {
            let mut cells = columns.iter_mut().zip(values);
            for string in run.clone() {
                let place = |entry: &crate::sparse::Entry| {
                    (self.columns[entry.index as usize], entry.count)
                };
                let mut row = memory::collect(counts.list(string).iter().map(place))?;
                row.sort_unstable_by_key(|(place, _)| place.first);
                for (Columns { first, levels, order }, count) in row {
                    let unit =
                        roots[order as usize] * Normalization::Cosine.norm(own_values[string]);
                    for (level, (column, value)) in (0..levels.min(count)).zip(&mut cells) {
                        *column = first as i64 + i64::from(level);
                        *value =
                            if unary { unit } else { unit * measure.recipe.term.coordinate(count) };
                    }
                }
            }
            Ok(())
        })?;
        Ok(Features { offsets, columns, values })
    }
}

fn is_unary(measure: &NgramMeasure) -> bool {
    measure.recipe.definition.count_kernel().is_some_and(CountKernel::is_unary)
}

pub(super) fn check_spelled(symbols: usize, measure: &NgramMeasure) -> Result<()> {
    if symbols <= MAX_SPELLED {
        return Ok(());
    }
    Err(Error::Invalid(message![
        setting("n", measure.orders),
        format!(" gives n-grams of more than {MAX_SPELLED} symbols in all, too many to list. "),
        "Lower the upper end of n."
    ]))
}

fn in_symbol_order(vocabulary: &Vocabulary, n: usize, job: &Job) -> Result<Vec<u32>> {
    let mut spelled = Speller::default();
    (0..vocabulary.len() as u32).try_for_each(|id| spelled.push(vocabulary, id, n, job))?;
    let mut ids = memory::collect(0..vocabulary.len() as u32)?;
    let size = ids.len();
    job.uninterruptible(size, move || {
        ids.sort_unstable_by_key(|&id| &spelled.codes[id as usize * n..][..n]);
        Ok(ids)
    })
}

/// Collects the symbols of n-grams.
#[derive(Default)]
pub(super) struct Speller {
    codes: Vec<u32>,
    ends: Vec<usize>,
}

impl Speller {
    pub fn push(&mut self, vocabulary: &Vocabulary, id: u32, n: usize, job: &Job) -> Result<()> {
        memory::reserve(&mut self.codes, n)?;
        vocabulary.spell(id, &mut self.codes);
        if self.codes.len() % GRAIN < n {
            job.check()?;
        }
        memory::push(&mut self.ends, self.codes.len())
    }

    pub fn symbols(&self) -> usize {
        self.codes.len()
    }

    pub fn finish(mut self, alphabet: Alphabet) -> Corpus {
        self.ends.insert(0, 0);
        Corpus { alphabet, codes: Codes::Wide(self.codes), offsets: self.ends }
    }
}
