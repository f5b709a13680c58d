//! A sparse row against a table that has several lanes for each column: `x·w` and `w += x·v`.
//!
//! A lane's sum is made in the same order at every width, so lanes can be grouped at will.

use crate::{Job, Result, memory, simd};

const AHEAD: usize = 48;

#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub columns: &'a [u32],
    pub values: &'a [f32],
}

/// Zeroed lanes for each column, which never straddle two cache lines.
pub struct Table<const W: usize> {
    cells: Vec<f32>,
    columns: usize,
}

impl<const W: usize> Table<W> {
    /// It has one more column, which takes what belongs to any column past the end.
    pub fn new(columns: usize, job: &Job) -> Result<Self> {
        Ok(Self { cells: memory::zeroed_and_mapped((columns + 1) * W + 16, job)?, columns })
    }

    #[inline(always)]
    pub fn lanes(&mut self) -> &mut [[f32; W]] {
        let skipped = self.cells.as_ptr().align_offset(64).min(16);
        &mut self.cells[skipped..].as_chunks_mut().0[..=self.columns]
    }
}

impl<'a> Row<'a> {
    pub const EMPTY: Self = Self { columns: &[], values: &[] };

    /// The row from a little way in, whose columns are worth fetching early.
    #[inline(always)]
    fn ahead(self) -> Self {
        let skipped = AHEAD.min(self.columns.len());
        Self { columns: &self.columns[skipped..], values: &self.values[skipped..] }
    }

    #[inline(always)]
    fn fours(self) -> (impl Iterator<Item = (&'a [u32; 4], &'a [f32; 4])>, Self) {
        let ((columns, last_columns), (values, last_values)) =
            (self.columns.as_chunks(), self.values.as_chunks());
        (columns.iter().zip(values), Self { columns: last_columns, values: last_values })
    }

    #[inline(always)]
    pub fn dot<const W: usize>(self, table: &[[f32; W]]) -> [f64; W] {
        let last = table.len().checked_sub(1).expect("a table has its spare column");
        // `min` is a cheaper bounds check than a branch.
        let lanes = |column: u32| table[(column as usize).min(last)];
        let mut ahead = if is_cached(table) { Self::EMPTY } else { self.ahead() }.fours().0;
        let mut total = [0.0; W];
        // Single precision is only trusted for a stretch.
        for (columns, values) in self.columns.chunks(512).zip(self.values.chunks(512)) {
            let (fours, rest) = Row { columns, values }.fours();
            let [mut a, mut b, mut c, mut d] = [[0.0; W]; 4];
            for (columns, values) in fours {
                if let Some((ahead, _)) = ahead.next() {
                    ahead.iter().for_each(|&column| simd::prefetch(table, column as usize));
                }
                a = plus(a, lanes(columns[0]), values[0]);
                b = plus(b, lanes(columns[1]), values[1]);
                c = plus(c, lanes(columns[2]), values[2]);
                d = plus(d, lanes(columns[3]), values[3]);
            }
            for (&column, &value) in rest.columns.iter().zip(rest.values) {
                a = plus(a, lanes(column), value);
            }
            let sums = plus(plus(a, b, 1.0), plus(c, d, 1.0), 1.0);
            (0..W).for_each(|lane| total[lane] += f64::from(sums[lane]));
        }
        total
    }

    /// Adds the row times `factors`, and meanwhile fetches the row that is needed `next`.
    #[inline(always)]
    pub fn add_to<const W: usize>(self, table: &mut [[f32; W]], factors: [f32; W], next: Row) {
        let last = table.len().checked_sub(1).expect("a table has its spare column");
        let (fours, rest) = self.fours();
        for (at, (columns, values)) in fours.enumerate() {
            simd::prefetch(next.columns, next.columns.len().min(4 * at));
            simd::prefetch(next.values, next.values.len().min(4 * at));
            for (&column, &value) in columns.iter().zip(values) {
                let cell = &mut table[(column as usize).min(last)];
                *cell = plus(*cell, factors, value);
            }
        }
        for (&column, &value) in rest.columns.iter().zip(rest.values) {
            let cell = &mut table[(column as usize).min(last)];
            *cell = plus(*cell, factors, value);
        }
    }
}

#[inline(always)]
fn plus<const W: usize>(mut sums: [f32; W], lanes: [f32; W], value: f32) -> [f32; W] {
    for lane in 0..W {
        sums[lane] += lanes[lane] * value;
    }
    sums
}

#[inline(always)]
fn is_cached<const W: usize>(table: &[[f32; W]]) -> bool {
    size_of_val(table) < 2 << 20
}
