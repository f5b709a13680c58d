//! The n-grams that strings share, found without a dictionary.
//!
//! Most long n-grams are in one string only, and naming them all would take most of the time and
//! memory. Here the windows are partitioned by hash, in as many passes as the working memory asks
//! for. Each bucket is then numbered within the cache, and leaves nothing behind but what its
//! n-grams add to pairs: [`PairSums`] for few strings, [`postings`] for many.

mod counter;
mod keys;
mod numbering;
mod partition;
mod places;
mod postings;
mod sieve;
mod sums;

pub use counter::StringCounter;
pub use keys::{Keying, diversity};
pub use partition::Windows;
pub use places::shared_windows;
pub use postings::{Wanted, own_sums, postings};
pub use sieve::{Prefix, Sieve};
pub use sums::PairSums;

use crate::gram::IntegerTerm;

/// A count kernel at one order, in whole numbers.
#[derive(Debug, Clone, Copy)]
pub struct IntegerKernel {
    pub term: IntegerTerm,
    /// Counts above this make no difference.
    pub cap: u32,
}

impl IntegerKernel {
    #[inline(always)]
    pub fn of(self, a: u32, b: u32) -> u64 {
        self.term.of(a.min(self.cap), b.min(self.cap))
    }
}
