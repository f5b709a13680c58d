//! From dual coefficients to the weights of a model.
//!
//! A weight has 16 bits, and those of one column share a power of two, just as a file holds them.

use std::sync::{Arc, Mutex};

use bytemuck::Zeroable;

use super::design::Design;
use super::model::{LANES, Model, Posting, Vectors};
use super::vectors::{Row, Table};
use crate::symbols::offsets_of;
use crate::{Error, Job, Result, memory, simd};

/// The commonest columns have a weight for every output, up to so many weights in all.
const MOST_DENSE: usize = 1 << 24;
/// Any other column keeps the weights that reach this share of its largest.
const LEAST_SHARE: f32 = 1.0 / 16.0;

impl Model {
    /// `duals` has `outputs` numbers for each row of the design.
    pub fn new(design: &Design, duals: &[f32], idf: bool, job: &Job) -> Result<Self> {
        Self::with_dense_limit(design, duals, idf, MOST_DENSE, job)
    }

    /// [`new`](Self::new), for tests that want sparse columns in a small model.
    pub fn with_dense_limit(
        design: &Design,
        duals: &[f32],
        idf: bool,
        most_dense: usize,
        job: &Job,
    ) -> Result<Self> {
        let outputs = duals.len() / design.rows.len();
        design.centre(idf)?;
        if outputs == 0 || outputs * design.rows.len() != duals.len() {
            return Err(Error::Invalid("the coefficients do not fit their design".into()));
        }
        let frequent = design.by_class.up_to(most_dense / outputs);
        let mut vectors = Vectors::zeroed(frequent, outputs)?;
        let table = Mutex::new(&mut vectors);
        let block = Block { design, duals, idf, outputs, frequent, table: &table };
        job.begin("weights", outputs.div_ceil(LANES) as u64);
        job.map((0..outputs).step_by(LANES), |first| {
            match outputs {
                1 => block.multiply::<1>(first, job)?,
                2..=4 => block.multiply::<4>(first, job)?,
                _ => block.multiply::<LANES>(first, job)?,
            }
            job.advance(1)
        })?;
        let (offsets, postings) = block.rare(job)?;
        let (space, scales) = (Arc::clone(&design.space), Vec::new());
        let is_format_1 = false;
        Self { space, idf, outputs, frequent, vectors, offsets, postings, scales, is_format_1 }
            .rounded(job)
    }

    /// With each weight as a file will hold it.
    pub(super) fn rounded(mut self, job: &Job) -> Result<Self> {
        for (row, vector) in self.vectors.rows_mut().enumerate() {
            let unit = Unit::of(vector.iter().copied());
            vector.iter_mut().for_each(|weight| *weight = unit.value(unit.steps(*weight)));
            if row % (1 << 16) == 0 {
                job.check()?;
            }
        }
        for ends in self.offsets.windows(2) {
            let postings = &mut self.postings[ends[0] as usize..ends[1] as usize];
            let unit = Unit::of(postings.iter().map(|posting| posting.value));
            postings.iter_mut().for_each(|p| p.value = unit.value(unit.steps(p.value)));
        }
        Ok(self)
    }
}

/// The power of two that a column's weights are multiples of, as the exponent of an `f32`.
#[derive(Clone, Copy)]
pub(super) struct Unit(pub u8);

impl Unit {
    pub fn of(weights: impl Iterator<Item = f32>) -> Self {
        let largest = weights.map(|weight| weight.abs().to_bits()).max().unwrap_or(0);
        Self(((largest >> 23) as u8).saturating_sub(14).max(1))
    }

    #[inline(always)]
    pub fn steps(self, weight: f32) -> i16 {
        let steps = (weight / self.value(1)).clamp(-32767.0, 32767.0);
        (steps + 0.5f32.copysign(steps)) as i16
    }

    #[inline(always)]
    pub fn value(self, steps: i16) -> f32 {
        f32::from(steps) * f32::from_bits(u32::from(self.0) << 23)
    }
}

/// `Xᵀ·duals` in the frequent columns, for some outputs.
struct Block<'a, 'b> {
    design: &'a Design,
    duals: &'a [f32],
    idf: bool,
    outputs: usize,
    frequent: usize,
    table: &'a Mutex<&'b mut Vectors>,
}

impl Block<'_, '_> {
    fn multiply<const W: usize>(&self, first: usize, job: &Job) -> Result<()> {
        let (mut sums, width) = (Table::<W>::new(self.frequent, job)?, W.min(self.outputs - first));
        let sums = sums.lanes();
        for (row, duals) in self.duals.chunks(self.outputs).enumerate() {
            let mut factors = [0.0; W];
            factors[..width].copy_from_slice(&duals[first..][..width]);
            if factors != [0.0; W] {
                let row = self.design.rows.row(row, self.idf);
                simd::vectorised(
                    #[inline(always)]
                    || row.add_to(sums, factors, Row::EMPTY),
                );
                job.check()?;
            }
        }
        let mut table = self.table.lock().unwrap();
        for (vector, sums) in table.rows_mut().zip(&sums[..self.frequent]) {
            vector[first..][..width].copy_from_slice(&sums[..width]);
        }
        Ok(())
    }

    /// The largest weights of each later column, and where those of each start.
    fn rare(&self, job: &Job) -> Result<(Vec<u32>, Vec<Posting>)> {
        let columns = self.design.space.columns - self.frequent;
        if columns == 0 {
            return Ok((vec![0], Vec::new()));
        }
        let (starts, rows) = transposed(self.design, self.idf, self.frequent, job)?;
        let step = ((1 << 20) / self.outputs).max(1);
        job.begin("weights", columns.div_ceil(step) as u64);
        let runs = job.map((0..columns).step_by(step), |first| {
            let (mut sizes, mut kept, mut sums) = (vec![], vec![], memory::zeroed(self.outputs)?);
            for ends in starts[first..=columns.min(first + step)].windows(2) {
                let (before, rows) = (kept.len(), &rows[ends[0] as usize..ends[1] as usize]);
                memory::reserve(&mut kept, self.outputs)?;
                simd::vectorised(
                    #[inline(always)]
                    || self.largest(rows, &mut sums, &mut kept),
                );
                memory::push(&mut sizes, kept.len() - before)?;
            }
            job.advance(1).map(|()| (sizes, kept))
        })?;
        let offsets = narrow(offsets_of(runs.iter().flat_map(|run| run.0.iter().copied()))?)?;
        let mut postings = memory::with_capacity(offsets[columns] as usize)?;
        postings.extend(runs.into_iter().flat_map(|run| run.1));
        Ok((offsets, postings))
    }

    #[inline(always)]
    fn largest(&self, rows: &[Posting], sums: &mut [f32], kept: &mut Vec<Posting>) {
        sums.fill(0.0);
        for &Posting { index, value } in rows {
            let duals = &self.duals[index as usize * self.outputs..][..self.outputs];
            sums.iter_mut().zip(duals).for_each(|(sum, dual)| *sum += dual * value);
        }
        let largest = sums.iter().map(|sum| sum.abs().to_bits()).max().unwrap_or(0);
        let least = f32::from_bits(largest) * LEAST_SHARE;
        let large = (0..).zip(&*sums).filter(|(_, sum)| sum.abs() > least);
        kept.extend(large.map(|(index, &value)| Posting { index, value }));
    }
}

fn narrow(offsets: Vec<usize>) -> Result<Vec<u32>> {
    match offsets[offsets.len() - 1] {
        total if total > u32::MAX as usize => {
            Err(Error::OutOfMemory { bytes: total * size_of::<Posting>() })
        }
        _ => memory::collect(offsets.into_iter().map(|start| start as u32)),
    }
}

/// The rows of each column from `frequent` on, with their values there.
fn transposed(
    design: &Design,
    idf: bool,
    frequent: usize,
    job: &Job,
) -> Result<(Vec<u32>, Vec<Posting>)> {
    let mut rare: Vec<Posting> = Vec::new();
    let mut each_row = |visit: &mut dyn FnMut(usize, &[Posting])| {
        (0..design.rows.len()).try_for_each(|row| {
            let Row { columns, values } = design.rows.row(row, idf);
            memory::reserve(&mut rare, columns.len())?;
            rare.resize(rare.len().max(columns.len()), Posting::zeroed());
            // Whether a column is rare is unpredictable, so this has no branch.
            let mut found = 0;
            for (&column, &value) in columns.iter().zip(values) {
                rare[found] = Posting { index: column.wrapping_sub(frequent as u32), value };
                found += usize::from(column as usize >= frequent);
            }
            visit(row, &rare[..found]);
            job.check()
        })
    };
    let mut sizes = memory::zeroed::<u32>(design.space.columns - frequent)?;
    each_row(&mut |_, rare| rare.iter().for_each(|entry| sizes[entry.index as usize] += 1))?;
    let offsets = narrow(offsets_of(sizes.iter().map(|&size| size as usize))?)?;
    let total = offsets[sizes.len()] as usize;
    let (mut cursors, mut postings) = (sizes, memory::zeroed_and_mapped(total, job)?);
    let columns = cursors.len();
    cursors.copy_from_slice(&offsets[..columns]);
    each_row(&mut |row, rare| {
        for &Posting { index, value } in rare {
            let cursor = &mut cursors[index as usize];
            postings[*cursor as usize] = Posting { index: row as u32, value };
            *cursor += 1;
        }
    })?;
    Ok((offsets, postings))
}
