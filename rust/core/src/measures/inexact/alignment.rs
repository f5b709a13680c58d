//! The local alignment kernel (Saigo et al., 2004): a sum over all alignments, one lane a column.
//!
//! The sums grow exponentially. One scale for a whole row of the table would lose an alignment
//! that starts beside a stronger one and overtakes it later. So pairs are tried in plain floats,
//! and those that overflow are done again with an exponent in every cell.

use super::blosum::BLOSUM62;
use super::kernel::{Codes, Kernel, Pace, transposed};
use super::numbers::{Line, Numbers, Plain, Scaled, Wide};
use super::sequences::{Need, PADDING, sought};
use crate::symbols::{ABSENT, Corpus, RESIDUES, Symbol};
use crate::{Error, Job, Result, Strings, memory, message, parameter, setting, simd};

/// The columns of the table that are filled together, within the first-level cache.
const STRIP: usize = 64;
/// The largest `beta · score`, in magnitude, for which plain floats lose nothing by underflow.
const PLAIN_POWER: f64 = 200.0;
/// The same for any use, so that exponents fit 64 bits.
const MAX_POWER: f64 = 1e7;

/// The score of aligning two symbols.
#[derive(Debug, Clone)]
pub enum Substitution {
    Identity {
        matched: f64,
        mismatched: f64,
    },
    /// A square, symmetric table. A name is a symbol's UTF-8, or 255 and an integer's digits.
    Table {
        names: Vec<Vec<u8>>,
        scores: Vec<f64>,
    },
}

#[derive(Debug, Clone)]
pub struct LocalAlignment {
    pub beta: f64,
    pub gap_open: f64,
    pub gap_extend: f64,
    pub substitution: Substitution,
}

impl Substitution {
    /// Anything but a standard residue scores -1 against all.
    pub fn blosum62() -> Self {
        let score = |a: usize, b: usize| BLOSUM62.get(a).and_then(|row| row.get(b)).unwrap_or(&-1);
        let all = 0..RESIDUES.len();
        let scores = all.clone().flat_map(|a| all.clone().map(move |b| f64::from(*score(a, b))));
        Self::Table {
            names: RESIDUES.map(|residue| vec![residue]).into(),
            scores: scores.collect(),
        }
    }

    fn scores(&self) -> Vec<f64> {
        match self {
            Self::Identity { matched, mismatched } => vec![*matched, *mismatched],
            Self::Table { scores, .. } => scores.clone(),
        }
    }

    /// The table's row for each code of `corpus`, if there is a table.
    pub(super) fn codes(&self, corpus: &Corpus, strings: &Strings) -> Result<Option<Vec<u32>>> {
        let Self::Table { names, .. } = self else { return Ok(None) };
        let name = |code: u32| match corpus.alphabet.symbol(code) {
            Symbol::Char(value) => {
                char::from_u32(value).map(String::from).unwrap_or_default().into()
            }
            Symbol::Byte(byte) => vec![byte],
            Symbol::Word(word) | Symbol::ByteWord(word) => word.to_vec(),
            Symbol::Integer(value) => [&[255], value.to_string().as_bytes()].concat(),
        };
        let rows: foldhash::HashMap<_, _> = names.iter().zip(0..).collect();
        let row = |code| rows.get(&name(code)).copied().unwrap_or(ABSENT);
        let codes = memory::collect((0..corpus.alphabet.len() as u32).map(row))?;
        for string in (0..corpus.len()).take_while(|_| codes.contains(&ABSENT)) {
            let symbols = corpus.string(string)?;
            if let Some(at) = symbols.iter().position(|&code| codes[code as usize] == ABSENT) {
                let shown = match corpus.alphabet.symbol(symbols[at]) {
                    Symbol::Integer(value) => value.to_string(),
                    Symbol::Byte(byte) => format!("b'{}'", byte.escape_ascii()),
                    _ => format!("{:?}", String::from_utf8_lossy(&name(symbols[at]))),
                };
                return Err(Error::Invalid(message![
                    strings.label(string),
                    format!(" has {shown} at index {at}, for which "),
                    parameter("substitution"),
                    " has no scores. Add its pairs to a mapping, or pass the two scores \
                     (match, mismatch)."
                ]));
            }
        }
        Ok(Some(codes))
    }
}

impl LocalAlignment {
    fn largest_power(&self) -> f64 {
        let scores = self.substitution.scores().into_iter().chain([self.gap_open, self.gap_extend]);
        self.beta * scores.map(f64::abs).fold(0.0, f64::max)
    }

    pub(super) fn check(&self) -> Result<()> {
        let power = self.largest_power();
        if self.beta > 0.0 && power <= MAX_POWER {
            return Ok(());
        }
        Err(Error::Invalid(message![
            setting("beta", self.beta),
            format!(" times the largest score or gap cost is {power:e}, "),
            format!("and must be above 0 and at most {MAX_POWER:e}. Lower it or the scores.")
        ]))
    }

    pub(super) fn factors(&self) -> Factors {
        let factor = |score: f64| Scaled::exp(self.beta * score);
        Factors {
            beta: self.beta,
            open: factor(-self.gap_open),
            extend: factor(-self.gap_extend),
            pairs: self.substitution.scores().into_iter().map(factor).collect(),
            symbols: match &self.substitution {
                Substitution::Identity { .. } => None,
                Substitution::Table { names, .. } => Some(names.len()),
            },
            try_plain: self.largest_power() <= PLAIN_POWER,
        }
    }
}

/// `exp(beta · score)` of every step that an alignment can take.
pub struct Factors {
    beta: f64,
    open: Scaled,
    extend: Scaled,
    /// A table of `symbols` rows, or else the factors of a match and of a mismatch.
    pairs: Vec<Scaled>,
    symbols: Option<usize>,
    try_plain: bool,
}

/// Some columns, ready to be aligned with rows in one kind of number.
struct Aligner<'a, N, const L: usize> {
    factors: &'a Factors,
    codes: Vec<[u32; L]>,
    /// The factor at each position of each symbol of the table, or else of a mismatch.
    profile: Vec<N>,
    /// For each position of the row, what the last strip hands to the next.
    edge: Vec<[N; 2]>,
}

impl<'a, N: Numbers<L>, const L: usize> Aligner<'a, N, L> {
    fn new(factors: &'a Factors, columns: &[Codes], job: &Job) -> Result<Self> {
        let codes = transposed::<L>(columns)?;
        let symbols = factors.symbols.unwrap_or(0);
        let (mut profile, mut pace) =
            (memory::with_capacity(symbols * codes.len())?, Pace::new(job));
        for row in factors.pairs.chunks(symbols.max(1)).take(symbols) {
            let row: Vec<_> = row.iter().chain([&Scaled::ZERO]).map(|&f| N::scalar(f)).collect();
            let factor = |codes: &[u32; L]| N::from_lanes(|l| row[symbols.min(codes[l] as usize)]);
            profile.extend(codes.iter().map(factor));
            pace.step(codes.len())?;
        }
        if factors.symbols.is_none() {
            let (none, mismatched) = (N::splat(Scaled::ZERO), N::splat(factors.pairs[1]));
            profile = memory::collect(
                codes.iter().map(|codes| none.where_found(PADDING, codes, mismatched)),
            )?;
        }
        Ok(Self { factors, codes, profile, edge: Vec::new() })
    }

    /// The logarithm of each lane's sum over its alignments with `row`.
    fn logarithms(&mut self, row: Codes, pace: &mut Pace) -> Result<[f64; L]> {
        let (zero, one) = (N::splat(Scaled::ZERO), N::splat(Scaled::ONE));
        self.edge.clear();
        memory::reserve(&mut self.edge, row.len())?;
        self.edge.resize(row.len(), [one, zero]);
        let Self { factors, codes, profile, edge } = self;
        let total = match factors.symbols {
            Some(_) => simd::vectorised(
                #[inline(always)]
                || {
                    let along = |symbol: u32, start: usize, end: usize| {
                        profile[symbol as usize * codes.len()..][start..end].iter().copied()
                    };
                    sum_alignments(factors, row, codes.len(), along, edge, pace)
                },
            ),
            None => simd::vectorised(
                #[inline(always)]
                || {
                    let matched = N::splat(factors.pairs[0]);
                    let along = |symbol: u32, start: usize, end: usize| {
                        codes[start..end].iter().zip(&profile[start..end]).map(
                            #[inline(always)]
                            move |(codes, &other)| {
                                matched.where_found(sought(symbol), codes, other)
                            },
                        )
                    };
                    sum_alignments(factors, row, codes.len(), along, edge, pace)
                },
            ),
        }?;
        Ok(std::array::from_fn(|lane| total.ln_1p(lane)))
    }
}

/// The sum over all alignments but the empty one. `along` gives a symbol's factors in a strip.
#[inline(always)]
fn sum_alignments<N: Numbers<L>, const L: usize, I: Iterator<Item = N>>(
    factors: &Factors,
    row: Codes,
    width: usize,
    along: impl Fn(u32, usize, usize) -> I,
    edge: &mut [[N; 2]],
    pace: &mut Pace,
) -> Result<N> {
    let (zero, one) = (N::splat(Scaled::ZERO), N::splat(Scaled::ONE));
    let (open, extend) = (N::splat(factors.open), N::splat(factors.extend));
    let mut total = zero;
    for start in (0..width).step_by(STRIP) {
        let end = width.min(start + STRIP);
        // At each cell of the row above: all alignments that a next pair may follow, the empty one
        // included, and those that go on by skipping this row's symbol.
        let mut above = [[one, zero]; STRIP];
        let mut corner = one;
        for (&symbol, edge) in row.iter().zip(&mut *edge) {
            let [left, mut skipping_column] = *edge;
            let (mut diagonal, mut any) = (std::mem::replace(&mut corner, left), left);
            for (cell, factor) in above.iter_mut().zip(along(symbol, start, end)) {
                let [up, skipping_row] = *cell;
                let ending = factor.times(diagonal);
                let in_column = ending.plus(skipping_row);
                any = in_column.plus(one).plus(skipping_column);
                *cell = [any, open.times(ending).plus(extend.times(skipping_row))];
                skipping_column = open.times(in_column).plus(extend.times(skipping_column));
                total = total.plus(ending);
                diagonal = up;
            }
            *edge = [any, skipping_column];
            pace.step(end - start)?;
        }
    }
    Ok(total)
}

impl Factors {
    fn block_of<const L: usize, A: Copy>(
        &self,
        rows: &[Codes],
        columns: &[Codes],
        values: &mut [f64],
        job: &Job,
    ) -> Result<()> {
        let plain = self.try_plain.then(|| Aligner::<Plain<L, A>, L>::new(self, columns, job));
        let (mut plain, mut wide, mut pace) = (plain.transpose()?, None, Pace::new(job));
        for (row, values) in rows.iter().zip(values.chunks_mut(columns.len())) {
            let mut logarithms = match &mut plain {
                Some(plain) => plain.logarithms(row, &mut pace)?,
                None => [f64::NAN; L],
            };
            let failed = (0..columns.len()).filter(|&lane| !logarithms[lane].is_finite());
            let failed: Vec<_> = failed.collect();
            if failed.len() > L / 4 {
                let wide = match &mut wide {
                    Some(wide) => wide,
                    None => wide.insert(Aligner::<Wide<L, A>, L>::new(self, columns, job)?),
                };
                logarithms = wide.logarithms(row, &mut pace)?;
            } else {
                for lane in failed {
                    let mut alone = Aligner::<Wide<1, ()>, 1>::new(self, &[columns[lane]], job)?;
                    [logarithms[lane]] = alone.logarithms(row, &mut pace)?;
                }
            }
            values.iter_mut().zip(logarithms).for_each(|(value, ln)| *value = ln / self.beta);
        }
        Ok(())
    }
}

impl Kernel for Factors {
    fn lanes(&self) -> usize {
        // With narrower vectors, the sums of more lanes would not fit the registers.
        if simd::level() == simd::Level::Avx512 { 16 } else { 8 }
    }

    fn block(
        &self,
        rows: &[Codes],
        columns: &[Codes],
        values: &mut [f64],
        job: &Job,
    ) -> Result<()> {
        match columns.len() {
            1 => self.block_of::<1, ()>(rows, columns, values, job),
            ..=8 => self.block_of::<8, Line>(rows, columns, values, job),
            _ => self.block_of::<16, Line>(rows, columns, values, job),
        }
    }

    fn cost(&self, row: f64, column: f64) -> f64 {
        // Long strings tend to overflow.
        let is_plain = self.try_plain && row.min(column) < 5e3;
        20.0 + row * column * if is_plain { 0.4 } else { 2.2 }
    }

    fn cost_alone(&self) -> f64 {
        8.0
    }

    fn lane_bytes(&self, row: usize, column: usize) -> usize {
        24 * (2 * row + column * self.symbols.unwrap_or(1))
    }

    fn need(&self) -> Need {
        Need { symbols: 1, in_a_row: false }
    }

    fn is_psd(&self) -> bool {
        false
    }
}
