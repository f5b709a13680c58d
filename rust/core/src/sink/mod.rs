//! Where the cells of a matrix go: into a dense array, or through a filter that keeps the best.

mod dense;
mod mirror;
mod scaling;
mod selection;

pub use dense::{Dense, Float};
pub use scaling::{Normalization, Scaling, Sums};
pub(crate) use selection::Shortlist;
pub use selection::{Keep, Selected, Selection};

use std::ops::Range;

use crate::{Job, Result};

/// A rectangle of a matrix.
#[derive(Debug, Clone)]
pub struct Tile<'a> {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
    /// Row `rows.start + i` begins at `values[i * stride]`.
    pub values: &'a [f64],
    pub stride: usize,
}

impl<'a> Tile<'a> {
    /// A tile whose rows follow each other without a gap.
    pub fn new(rows: Range<usize>, columns: Range<usize>, values: &'a [f64]) -> Self {
        Self { stride: columns.len(), rows, columns, values }
    }

    #[inline(always)]
    fn row(&self, row: usize) -> &'a [f64] {
        &self.values[(row - self.rows.start) * self.stride..][..self.columns.len()]
    }
}

/// Takes tiles in any order, from any thread.
pub trait Sink: Sync {
    fn put(&self, tile: &Tile) -> Result<()>;

    /// Takes a piece of a row that is still in whole numbers.
    fn put_sums(&self, sums: &Sums) -> Result<()>;

    /// Takes the transpose of `tile`, as the other half of a symmetric matrix.
    fn put_mirrored(&self, tile: &Tile) -> Result<()>;

    /// Like [`put_mirrored`](Self::put_mirrored), for a tile below the diagonal that was also
    /// [`put`](Self::put). The sink may wait for [`complete_symmetric`](Self::complete_symmetric).
    fn put_symmetric(&self, tile: &Tile) -> Result<()> {
        self.put_mirrored(tile)
    }

    /// Ends a matrix all of whose cells below the diagonal went to [`put_symmetric`](Self::put_symmetric).
    fn complete_symmetric(&self, _job: &Job) -> Result<()> {
        Ok(())
    }

    /// Whether scattered writes are so dear, as on disk, that both halves should be computed.
    fn wants_whole_rows(&self) -> bool {
        false
    }

    /// This sink, if it only keeps the best cells, so that a producer may skip hopeless ones.
    fn selection(&self) -> Option<&Selection> {
        None
    }
}

/// Rows are locked in bands of this many.
const BAND: usize = 64;

/// The parts of `rows` that lie in one band each.
fn bands(rows: &Range<usize>) -> impl Iterator<Item = (usize, Range<usize>)> {
    let (start, end) = (rows.start, rows.end);
    let touched = if start < end { start / BAND..end.div_ceil(BAND) } else { 0..0 };
    touched.map(move |band| (band, start.max(band * BAND)..end.min((band + 1) * BAND)))
}
