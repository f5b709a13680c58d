//! Rows of typed cells, and each row as a tf-idf vector.

use std::sync::Arc;

use super::terms::{CLASSES, Term, Vocabulary, pairs_of, terms_of};
use super::words::{MAX_WORDS, Phrase, Word, words};
use crate::sparse::{Entry, Sparse};
use crate::symbols::offsets_of;
use crate::{Job, Result, Strings, memory, simd};

/// The length of a row's vector. The product of two rows fits 32 bits.
const LENGTH: f64 = 32_768.0;
const AT_ONCE: usize = 512;
const AHEAD: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Text,
    Number,
    Date,
    Code,
}

/// The distinct texts of each column, and the rows that are made of them. Text 0 is a missing cell.
pub struct Cells {
    /// The texts, end to end, and where each starts.
    pub texts: String,
    pub offsets: Vec<usize>,
    pub kinds: Vec<Kind>,
    /// An amount, or a date in days. NaN for other texts.
    pub values: Vec<f64>,
    /// How much it says that a row has each text.
    pub rarities: Vec<f64>,
    /// One for each column.
    pub weights: Vec<f64>,
    /// The number of a text, by row and column.
    pub numbers: Vec<u32>,
    /// By row, a number for the value of each column that must not differ, or 0 for none.
    pub keys: Vec<u32>,
}

impl Cells {
    pub fn rows(&self) -> usize {
        self.numbers.len() / self.weights.len()
    }

    pub(super) fn row(&self, row: usize) -> &[u32] {
        &self.numbers[row * self.weights.len()..][..self.weights.len()]
    }

    pub(super) fn row_keys(&self, row: usize) -> &[u32] {
        let width = self.keys.len() / self.rows();
        &self.keys[row * width..][..width]
    }

    pub(super) fn text(&self, index: usize) -> &str {
        &self.texts[self.offsets[index]..self.offsets[index + 1]]
    }

    /// How many cells have each text.
    pub(super) fn uses(&self) -> Result<Vec<u32>> {
        let mut uses = memory::zeroed::<u32>(self.kinds.len())?;
        self.numbers.iter().for_each(|&text| uses[text as usize] += 1);
        Ok(uses)
    }
}

/// The texts end to end, and where each starts.
pub fn joined(strings: &Strings) -> Result<(String, Vec<usize>)> {
    memory::ensure_room(strings.offsets()[strings.len()])?;
    let (mut texts, mut offsets) = (String::new(), memory::with_capacity(strings.len() + 1)?);
    offsets.push(0);
    for index in 0..strings.len() {
        texts.push_str(&String::from_utf8_lossy(strings.get(index)));
        offsets.push(texts.len());
    }
    Ok((texts, offsets))
}

pub(super) fn keys_agree(a: &[u32], b: &[u32]) -> bool {
    a.iter().zip(b).all(|(&a, &b)| a == b || a == 0 || b == 0)
}

/// Sums of squared weights, by class of term.
type Squares = [f64; CLASSES];

pub struct Table {
    pub(super) cells: Cells,
    vocabulary: Arc<Vocabulary>,
    /// The norm of the median cell. Longer cells are scaled down to it.
    cap: f64,
    /// Each text's terms. Those that the vocabulary lacks count only in its squares.
    terms: Sparse,
    text_squares: Vec<Squares>,
    words: Vec<Word>,
    word_offsets: Vec<usize>,
    vectors: Sparse,
    row_squares: Vec<Squares>,
}

impl Table {
    /// Learns from `cells` how rare each term is.
    pub fn fit(cells: Cells, job: &Job) -> Result<Self> {
        let vocabulary = Arc::new(Vocabulary::fit(&cells, job)?);
        Self::new(cells, vocabulary, None, job)
    }

    /// Other rows, with the rarities of these.
    pub fn encode(&self, cells: Cells, job: &Job) -> Result<Self> {
        Self::new(cells, self.vocabulary.clone(), Some(self.cap), job)
    }

    fn new(cells: Cells, vocabulary: Arc<Vocabulary>, cap: Option<f64>, job: &Job) -> Result<Self> {
        let (texts, width) = (cells.kinds.len(), vocabulary.len());
        job.begin("reading cells", 2 * texts as u64);
        let (word_offsets, words, _) = lists(texts, job, |text, found| {
            // One word too many marks a text as prose.
            for (start, word) in words(cells.text(text)).take(MAX_WORDS + 1) {
                let number = vocabulary.number(Term::Word(word));
                let common = vocabulary.is_common(number);
                memory::push(found, Word::new(start, word, vocabulary.weight(number), common))?;
            }
            Ok(())
        })?;
        let (offsets, entries, text_squares) = lists(texts, job, |text, found| {
            let mut terms = Vec::new();
            terms_of(&cells, text, &mut terms)?;
            weigh(&terms, &vocabulary, found)
        })?;
        let cap = cap.map_or_else(|| median_norm(&cells, &text_squares), Ok)?;
        let (terms, vectors) = (Sparse { offsets, entries, width }, Sparse::empty(0)?);
        let row_squares = Vec::new();
        let mut table = Self {
            cells,
            vocabulary,
            cap,
            terms,
            text_squares,
            words,
            word_offsets,
            vectors,
            row_squares,
        };
        job.begin("reading rows", table.cells.rows() as u64);
        let (offsets, entries, squares) =
            lists(table.cells.rows(), job, |row, found| table.vector(row, found))?;
        (table.vectors, table.row_squares) = (Sparse { offsets, entries, width }, squares);
        Ok(table)
    }

    fn vector(&self, row: usize, found: &mut Vec<Entry>) -> Result<Squares> {
        let class = |index: u32| self.vocabulary.classes[index as usize] as usize;
        let (mut weighted, mut squares) = (Vec::new(), Squares::default());
        let mut pairs = Vec::new();
        let pair_squares = weigh(&pairs_of(&self.cells, row), &self.vocabulary, &mut pairs)?;
        let cells = self.cells.row(row).iter().zip(&self.cells.weights).map(|(&text, &weight)| {
            (self.terms.list(text as usize), self.text_squares[text as usize], weight)
        });
        let least = self.cells.weights.iter().copied().fold(1.0, f64::min);
        for (terms, mut unseen, weight) in cells.chain([(&pairs[..], pair_squares, least)]) {
            let scale = weight.sqrt() * (self.cap / norm(&unseen)).min(1.0);
            memory::reserve(&mut weighted, terms.len())?;
            for entry in terms {
                unseen[class(entry.index)] -= f64::from(entry.count).powi(2);
                weighted.push((entry.index, scale * f64::from(entry.count)));
            }
            squares.iter_mut().zip(unseen).for_each(|(sum, own)| *sum += own * scale * scale);
        }
        weighted.sort_by_key(|&(index, _)| index);
        weighted.dedup_by(|later, first| {
            let same = later.0 == first.0;
            first.1 += if same { later.1 } else { 0.0 };
            same
        });
        weighted.iter().for_each(|&(index, weight)| squares[class(index)] += weight * weight);
        let scale = LENGTH / norm(&squares).max(1e-150);
        memory::reserve(found, weighted.len())?;
        let entry = |&(index, weight): &(u32, f64)| Entry { index, count: (weight * scale) as u32 };
        found.extend(weighted.iter().map(entry).filter(|entry| entry.count > 0));
        Ok(squares.map(|sum| sum * scale * scale))
    }

    pub fn vectors(&self) -> &Sparse {
        &self.vectors
    }

    pub(super) fn phrase(&self, text: usize) -> Phrase<'_> {
        let words = &self.words[self.word_offsets[text]..self.word_offsets[text + 1]];
        Phrase { text: self.cells.text(text), words }
    }

    /// The cosine of two texts, and the share of the smaller that the other has.
    pub(super) fn text_cosine(&self, s: usize, other: &Self, t: usize) -> (f64, f64) {
        let mut shared = 0;
        products(self.terms.list(s), other.terms.list(t), |_, product| shared += product);
        let (x, y) = (norm(&self.text_squares[s]), norm(&other.text_squares[t]));
        let least = x.min(y).max(1.0);
        (shared as f64 / (x * y).max(1.0), (shared as f64 / (least * least)).min(1.0))
    }

    /// The cosine of each pair of rows. It is quickest where the pairs of one row `a` are together.
    pub fn cosines(&self, a: &[u32], other: &Self, b: &[u32], job: &Job) -> Result<Vec<f64>> {
        let mut cosines = memory::zeroed::<f64>(a.len())?;
        job.begin("ranking", a.len() as u64);
        job.map_with(
            cosines.chunks_mut(AT_ONCE).zip(a.chunks(AT_ONCE).zip(b.chunks(AT_ONCE))),
            || memory::zeroed::<u16>(self.vectors.width),
            |dense, (cosines, (a, b))| {
                let dense = dense.as_mut().map_err(|error| error.clone())?;
                let mut pair = 0;
                for run in a.chunk_by(|a, b| a == b) {
                    let own = self.vectors.list(run[0] as usize);
                    own.iter().for_each(|entry| dense[entry.index as usize] = entry.count as u16);
                    for _ in run {
                        if let Some(&ahead) = b.get(pair + AHEAD) {
                            let terms = other.vectors.list(ahead as usize);
                            (0..4).for_each(|line| simd::prefetch(terms, 8 * line));
                        }
                        let terms = other.vectors.list(b[pair] as usize).iter();
                        let product = |e: &Entry| u32::from(dense[e.index as usize]) * e.count;
                        cosines[pair] = f64::from(terms.map(product).sum::<u32>()) / LENGTH.powi(2);
                        pair += 1;
                    }
                    own.iter().for_each(|entry| dense[entry.index as usize] = 0);
                    job.advance(run.len() as u64)?;
                }
                Ok(())
            },
        )?;
        Ok(cosines)
    }

    /// The cosine of two rows in each class of terms, and NaN where one row has no such term.
    pub fn class_cosines(&self, a: usize, other: &Self, b: usize) -> [f64; CLASSES] {
        let mut shared = [0; CLASSES];
        products(self.vectors.list(a), other.vectors.list(b), |index, product| {
            shared[self.vocabulary.classes[index as usize] as usize] += product;
        });
        let (x, y) = (self.row_squares[a], other.row_squares[b]);
        std::array::from_fn(|class| shared[class] as f64 / (x[class] * y[class]).sqrt())
    }
}

/// Puts the known `terms` in `found`, in ascending order.
fn weigh(terms: &[Term], vocabulary: &Vocabulary, found: &mut Vec<Entry>) -> Result<Squares> {
    let mut squares = Squares::default();
    memory::reserve(found, terms.len())?;
    for &term in terms {
        let number = vocabulary.number(term);
        let count = vocabulary.weight(number);
        squares[term.class() as usize] += f64::from(count).powi(2);
        found.extend(number.map(|index| Entry { index, count }));
    }
    found.sort_unstable_by_key(|entry| entry.index);
    Ok(squares)
}

fn norm(squares: &Squares) -> f64 {
    squares.iter().sum::<f64>().sqrt()
}

fn median_norm(cells: &Cells, squares: &[Squares]) -> Result<f64> {
    let each = cells.numbers.iter().map(|&text| norm(&squares[text as usize]));
    let mut norms = memory::collect(each)?;
    norms.retain(|&norm| norm > 0.0);
    let middle = norms.len() / 2;
    Ok(if norms.is_empty() { 1.0 } else { *norms.select_nth_unstable_by(middle, f64::total_cmp).1 })
}

/// Passes on the product of each term that two ascending lists share.
fn products(x: &[Entry], y: &[Entry], mut each: impl FnMut(u32, u64)) {
    let (mut i, mut j) = (0, 0);
    while i < x.len() && j < y.len() {
        let (s, t) = (x[i], y[j]);
        if s.index == t.index {
            each(s.index, u64::from(s.count) * u64::from(t.count));
        }
        i += usize::from(s.index <= t.index);
        j += usize::from(t.index <= s.index);
    }
}

/// Makes `count` lists in parallel. Returns their offsets, their items, and a value for each.
pub(super) fn lists<T: Copy + Send, V: Send>(
    count: usize,
    job: &Job,
    fill: impl Fn(usize, &mut Vec<T>) -> Result<V> + Sync,
) -> Result<(Vec<usize>, Vec<T>, Vec<V>)> {
    let parts = job.map((0..count).step_by(AT_ONCE), |start| {
        let (mut items, mut list, mut about) = (Vec::new(), Vec::new(), Vec::new());
        for index in start..count.min(start + AT_ONCE) {
            list.clear();
            let value = fill(index, &mut list)?;
            about.push((list.len(), value));
            memory::reserve(&mut items, list.len())?;
            items.extend_from_slice(&list);
            job.advance(1)?;
        }
        items.shrink_to_fit();
        Ok((items, about))
    })?;
    let offsets = offsets_of(parts.iter().flat_map(|part| &part.1).map(|about| about.0))?;
    let (mut items, mut values) =
        (memory::with_capacity(offsets[count])?, memory::with_capacity(count)?);
    for (some, about) in parts {
        items.extend(some);
        values.extend(about.into_iter().map(|about| about.1));
        job.check()?;
    }
    Ok((offsets, items, values))
}
