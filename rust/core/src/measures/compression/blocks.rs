//! Blocks of rows and columns that are small enough to be sorted together.

use std::ops::Range;

use super::input::Rows;
use crate::suffix::{MAX_SORTED, Text};
use crate::symbols::{Code, Corpus};
use crate::{Job, Result, memory, with_codes};

/// Fewer symbols are not worth a second thread, nor a second block.
pub const SMALL: usize = 1 << 13;

/// The two sides of a matrix in the union of their alphabets.
pub struct United<'a> {
    pub rows: &'a Corpus,
    pub columns: &'a Corpus,
    /// Whether the rows are the columns, which a sort then needs only once.
    pub same: bool,
    /// The code in the union of each of the rows' codes, and of the columns'.
    tables: [Vec<u32>; 2],
}

/// The strings of a block: its rows and then, unless they are the same strings, its columns.
pub struct Joined<C> {
    codes: Vec<C>,
    offsets: Vec<usize>,
    pub first_column: usize,
}

impl<C> Joined<C> {
    pub fn text(&self) -> Text<'_, C> {
        Text { codes: &self.codes, offsets: &self.offsets }
    }
}

impl<'a> United<'a> {
    /// `columns` are those of `rows`, or cut from them.
    pub fn new(rows: &'a Rows, columns: &'a Corpus) -> Result<Self> {
        let same = std::ptr::eq(&**rows, columns);
        Ok(Self { rows, columns, same, tables: rows.united()?.into() })
    }

    pub fn alphabet(&self) -> usize {
        self.tables
            .iter()
            .filter_map(|table| table.last())
            .max()
            .map_or(0, |&last| last as usize + 1)
    }

    /// Whether bytes hold the codes, with one value left for the sort.
    pub fn is_narrow(&self) -> bool {
        self.alphabet() < 256
    }

    /// Cuts the rows and the columns so that any two blocks fit the working memory and have at most
    /// `most` strings. If the rows are the columns, they are cut alike.
    pub fn blocks(&self, bytes_a_symbol: usize, most: usize, job: &Job) -> [Vec<Range<usize>>; 2] {
        let room = (job.working_memory() / bytes_a_symbol).clamp(SMALL, MAX_SORTED - most);
        let (rows, columns) = (self.rows, self.columns);
        if self.same && rows.total() <= room && rows.len() <= most {
            return [(); 2].map(|()| cut(&rows.offsets, room, most));
        }
        // A side that needs less than half leaves the rest to the other.
        [(rows, columns), (columns, rows)]
            .map(|(side, other)| cut(&side.offsets, room - other.total().min(room / 2), most / 2))
    }

    pub fn join<C: Code>(&self, rows: &Range<usize>, columns: &Range<usize>) -> Result<Joined<C>> {
        fn extend<C: Code, S: Code>(codes: &mut Vec<C>, source: &[S], table: &[u32]) {
            codes.extend(source.iter().map(|&code| C::narrow(table[code.into() as usize])));
        }
        let shared = self.same && rows == columns;
        let sides = &[(self.rows, rows), (self.columns, columns)][..2 - usize::from(shared)];
        let span = |&(corpus, strings): &(&Corpus, &Range<usize>)| {
            corpus.offsets[strings.start]..corpus.offsets[strings.end]
        };
        let mut codes = memory::with_capacity(sides.iter().map(|side| span(side).len()).sum())?;
        let mut offsets = vec![0];
        for (side @ (corpus, strings), table) in sides.iter().zip(&self.tables) {
            let ends = &corpus.offsets[strings.start + 1..=strings.end];
            offsets.extend(ends.iter().map(|end| end - span(side).start + codes.len()));
            with_codes!(&corpus.codes, source => extend(&mut codes, &source[span(side)], table));
        }
        Ok(Joined { codes, offsets, first_column: if shared { 0 } else { rows.len() } })
    }
}

/// Runs of at most `symbols` symbols, or one string, and at most `count` strings.
fn cut(offsets: &[usize], symbols: usize, count: usize) -> Vec<Range<usize>> {
    let (mut blocks, mut start) = (Vec::new(), 0);
    while start + 1 < offsets.len() {
        let fitting = offsets[start + 1..].partition_point(|&end| end - offsets[start] <= symbols);
        blocks.push(start..start + fitting.clamp(1, count));
        start += fitting.clamp(1, count);
    }
    blocks
}

/// Evaluates an expression with `$united` bound to some rows and columns in one alphabet, and `$code`
/// to the smallest type that holds it.
macro_rules! with_united {
    ($rows:expr, $columns:expr, $united:ident: $code:ident => $body:expr) => {{
        let $united = &$crate::measures::compression::blocks::United::new($rows, $columns)?;
        if $united.is_narrow() {
            type $code = u8;
            $body
        } else {
            type $code = u32;
            $body
        }
    }};
}
pub(super) use with_united;
