//! A sparse row against a table that has several lanes for each column: `x·w` and `w += x·v`.
//!
//! A lane's sum is made in the same order at every width, so lanes can be grouped at will.

use crate::{Job, Result, memory, simd};

const AHEAD: usize = 24;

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

impl Row<'_> {
    #[inline(always)]
    pub fn dot<const W: usize>(self, table: &[[f32; W]]) -> [f64; W] {
        let last = table.len().checked_sub(1).expect("a table has its spare column");
        // `min` is a cheaper bounds check than a branch.
        let add = |sum: &mut [f32; W], column: u32, value: f32| {
            let lanes = table[(column as usize).min(last)];
            (0..W).for_each(|lane| sum[lane] += lanes[lane] * value);
        };
        let mut total = [0.0; W];
        // Single precision is only trusted for a stretch.
        for start in (0..self.columns.len()).step_by(512) {
            let end = self.columns.len().min(start + 512);
            let (columns, last_columns) = self.columns[start..end].as_chunks::<4>();
            let (values, last_values) = self.values[start..end].as_chunks::<4>();
            let mut ahead =
                self.columns.get(start + AHEAD..).unwrap_or_default().as_chunks::<4>().0.iter();
            let [mut a, mut b, mut c, mut d] = [[0.0; W]; 4];
            for (columns, values) in columns.iter().zip(values) {
                if let Some(ahead) = ahead.next() {
                    ahead.iter().for_each(|&column| simd::prefetch(table, column as usize));
                }
                add(&mut a, columns[0], values[0]);
                add(&mut b, columns[1], values[1]);
                add(&mut c, columns[2], values[2]);
                add(&mut d, columns[3], values[3]);
            }
            for (&column, &value) in last_columns.iter().zip(last_values) {
                add(&mut a, column, value);
            }
            (0..W).for_each(|l| total[l] += f64::from((a[l] + b[l]) + (c[l] + d[l])));
        }
        total
    }

    /// Adds the row times `factors`, and meanwhile fetches the columns that are needed `next`.
    #[inline(always)]
    pub fn add_to<const W: usize>(self, table: &mut [[f32; W]], factors: [f32; W], next: &[u32]) {
        let last = table.len().checked_sub(1).expect("a table has its spare column");
        let mut next = next.iter();
        for (&column, &value) in self.columns.iter().zip(self.values) {
            if let Some(&next) = next.next() {
                simd::prefetch(table, (next as usize).min(last));
            }
            let cell = &mut table[(column as usize).min(last)];
            let mut lanes = *cell;
            (0..W).for_each(|lane| lanes[lane] += factors[lane] * value);
            *cell = lanes;
        }
    }
}
