//! Copying the lower triangle of a matrix onto the upper one, at the speed of memory.

use super::Float;
use crate::{Job, Result, memory, simd};

/// Square blocks of this side go through a buffer, so that both reads and writes are along rows.
const SIDE: usize = 128;
/// The padding keeps the buffer's rows out of each other's cache sets.
const STRIDE: usize = SIDE + 16;
const GROUP: usize = 8;

pub fn lower_to_upper<T: Float>(rows: Vec<&mut [T]>, job: &Job) -> Result<()> {
    let size = rows.len();
    let (mut lower, mut upper) = (memory::with_capacity(size)?, memory::with_capacity(size)?);
    for (index, row) in rows.into_iter().enumerate() {
        // Each row keeps its whole diagonal block in `upper`, to be mirrored within its band.
        let (left, right) = row.split_at_mut(index / SIDE * SIDE);
        lower.push(&*left);
        upper.push(right);
    }
    job.begin("mirroring", (size * size.div_ceil(SIDE) / 2) as u64);
    let buffer = || vec![T::zeroed(); if size > SIDE { SIDE * STRIDE } else { 0 }];
    job.map_with(upper.chunks_mut(SIDE).enumerate(), buffer, |buffer, (band, targets)| {
        for row in 0..targets.len() {
            let (above, below) = targets.split_at_mut(row);
            above.iter_mut().zip(&*below[0]).for_each(|(target, &cell)| target[row] = cell);
        }
        let first = band * SIDE;
        for start in (first + SIDE..size).step_by(SIDE) {
            simd::vectorised(
                #[inline(always)]
                || mirror_block(&lower[start..], first, targets, start - first, buffer),
            );
            job.advance(SIDE as u64)?;
        }
        Ok(())
    })
    .map(drop)
}

/// Copies the block of `sources` that starts at column `first` into `targets` from column `at` on.
#[inline(always)]
fn mirror_block<T: Float>(
    sources: &[&[T]],
    first: usize,
    targets: &mut [&mut [T]],
    at: usize,
    buffer: &mut [T],
) {
    let height = sources.len().min(SIDE);
    let prefetch = |row: &[T], from: usize| {
        (0..=SIDE).step_by(64 / size_of::<T>()).for_each(|cell| simd::prefetch(row, from + cell))
    };
    for top in (0..height).step_by(GROUP) {
        let group: [&[T; SIDE]; GROUP] = std::array::from_fn(|row| {
            sources[(top + row).min(height - 1)][first..]
                .first_chunk()
                .expect("left of the diagonal block")
        });
        for (step, columns) in
            buffer.as_chunks_mut::<STRIDE>().0.as_chunks_mut::<{ SIDE / GROUP }>().0[..GROUP]
                .iter_mut()
                .enumerate()
        {
            // Neither the next rows to read nor those to write are where the processor would look.
            if let Some(row) = sources.get(top + GROUP + step) {
                prefetch(row, first);
            }
            prefetch(targets[top + step], at);
            for (offset, transposed) in columns.iter_mut().enumerate() {
                let column = step * (SIDE / GROUP) + offset;
                transposed[top..top + GROUP].copy_from_slice(&group.map(|row| row[column]));
            }
        }
    }
    for (target, transposed) in targets.iter_mut().zip(buffer.chunks(STRIDE)) {
        target[at..at + height].copy_from_slice(&transposed[..height]);
    }
}
