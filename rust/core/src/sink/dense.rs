use std::sync::Mutex;

use super::{BAND, Sink, Sums, Tile, bands, mirror};
use crate::{Job, Result, memory, simd};

/// An element type of results.
pub trait Float: bytemuck::Pod + From<u16> + Send + Sync {
    fn round(value: f64) -> Self;
}

impl Float for f32 {
    #[inline(always)]
    fn round(value: f64) -> Self {
        value as f32
    }
}

impl Float for f64 {
    #[inline(always)]
    fn round(value: f64) -> Self {
        value
    }
}

/// Fills a row-major array.
pub struct Dense<'a, T> {
    bands: Vec<Mutex<&'a mut [T]>>,
    width: usize,
    on_disk: bool,
}

impl<'a, T: Float> Dense<'a, T> {
    pub fn new(cells: &'a mut [T], width: usize) -> Self {
        let bands = cells.chunks_mut(BAND * width.max(1)).map(Mutex::new).collect();
        Self { bands, width, on_disk: false }
    }

    /// Says that the array is a mapped file too large to stay in memory.
    pub fn on_disk(self, on_disk: bool) -> Self {
        Self { on_disk, ..self }
    }
}

impl<T: Float> Sink for Dense<'_, T> {
    fn put(&self, tile: &Tile) -> Result<()> {
        for (band, rows) in bands(&tile.rows).filter(|_| !tile.columns.is_empty()) {
            let mut cells = self.bands[band].lock().unwrap();
            simd::vectorised(
                #[inline(always)]
                || {
                    for row in rows {
                        let target = &mut cells[row % BAND * self.width..][tile.columns.clone()];
                        for (cell, &value) in target.iter_mut().zip(tile.row(row)) {
                            *cell = T::round(value);
                        }
                    }
                },
            );
        }
        Ok(())
    }

    fn put_sums(&self, sums: &Sums) -> Result<()> {
        let mut cells = self.bands[sums.row / BAND].lock().unwrap();
        let cells = &mut cells[sums.row % BAND * self.width + sums.first..];
        simd::vectorised(
            #[inline(always)]
            || sums.write(cells),
        );
        Ok(())
    }

    fn put_mirrored(&self, tile: &Tile) -> Result<()> {
        for (band, columns) in bands(&tile.columns) {
            let mut cells = self.bands[band].lock().unwrap();
            for column in columns {
                let target = &mut cells[column % BAND * self.width..][tile.rows.clone()];
                let source = tile.values[column - tile.columns.start..].iter().step_by(tile.stride);
                for (cell, &value) in target.iter_mut().zip(source) {
                    *cell = T::round(value);
                }
            }
        }
        Ok(())
    }

    fn put_symmetric(&self, _: &Tile) -> Result<()> {
        Ok(())
    }

    fn complete_symmetric(&self, job: &Job) -> Result<()> {
        let mut bands: Vec<_> = self.bands.iter().map(|band| band.lock().unwrap()).collect();
        let mut rows = memory::with_capacity(self.width)?;
        rows.extend(bands.iter_mut().flat_map(|band| band.chunks_mut(self.width)));
        mirror::lower_to_upper(rows, job)
    }

    fn wants_whole_rows(&self) -> bool {
        self.on_disk
    }
}
