//! The sizes at which the Gram engine cuts its work or changes its method.

/// They decide speed alone. Tests shrink them, so that a small input crosses every switch.
#[derive(Debug, Clone, Copy)]
pub struct Sizes {
    /// The most rows that one task takes.
    pub panel: usize,
    /// The most columns whose sums a task holds at once. Whole tiles of 512.
    pub slab: usize,
    /// The bit columns that a panel adds up before it moves on. A power of two, 64 to 8,192.
    pub block: usize,
    /// Strings with fewer symbols in all are counted in one table, or sorted in one part.
    pub least_partitioned: usize,
    /// The windows in a bucket, roughly.
    pub bucket: usize,
}

impl Default for Sizes {
    fn default() -> Self {
        Self {
            panel: 512,
            slab: 1 << 14,
            block: 1 << 12,
            least_partitioned: 1 << 17,
            bucket: 1 << 14,
        }
    }
}
