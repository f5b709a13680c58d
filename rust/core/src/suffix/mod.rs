//! Generalised suffix arrays over any alphabet.
//!
//! A suffix ends where its string ends. A proper prefix sorts first, and equal suffixes sort in the
//! order of their strings. No symbol is reserved.

mod lcp;
mod owners;
mod search;
mod sort;
#[cfg(test)]
pub(crate) mod tests;

pub use lcp::{capped_lcp_array, common_prefix, lcp_array};
pub use owners::Owners;
pub(crate) use search::{LANES, SearchIndex, Step, walk};
pub use sort::{MAX_SORTED, sort};

use crate::symbols::{Code, Corpus};
use crate::{Job, Result, with_codes};

/// Strings laid end to end: string `i` is `codes[offsets[i]..offsets[i + 1]]`, and `offsets[0]` is 0.
#[derive(Debug, Clone, Copy)]
pub struct Text<'a, C> {
    pub codes: &'a [C],
    pub offsets: &'a [usize],
}

/// All non-empty suffixes of a corpus, in order.
#[derive(Debug, Clone)]
pub struct SuffixArray {
    /// Where each suffix starts in the corpus's codes.
    pub positions: Vec<u32>,
    /// The length of the prefix that each suffix shares with the one before it; 0 for the first.
    pub lcp: Vec<u32>,
    /// The string of each position.
    pub owners: Owners,
}

impl SuffixArray {
    /// Takes linear time and 9 bytes a symbol, or 12 with an alphabet of more than 255.
    ///
    /// ```
    /// use gramian_core::{Job, Strings, suffix::SuffixArray, symbols::{Corpus, Unit}};
    /// let job = Job::default();
    /// let corpus = Corpus::new(&Strings::from_texts(["aba", "ab"])?, Unit::Char, &job)?;
    /// let suffixes = SuffixArray::new(&corpus, &job)?;
    /// assert_eq!(suffixes.positions, [2, 3, 0, 4, 1]); // a, ab, aba, b, ba
    /// assert_eq!(suffixes.lcp, [0, 1, 2, 0, 1]);
    /// assert_eq!(suffixes.string(1), 1);
    /// # Ok::<(), gramian_core::Error>(())
    /// ```
    pub fn new(corpus: &Corpus, job: &Job) -> Result<Self> {
        with_codes!(&corpus.codes, codes => {
            let text = Text { codes, offsets: &corpus.offsets };
            job.begin("sorting suffixes", 0);
            let positions = sort(text, job)?;
            job.begin("common prefixes", positions.len() as u64);
            let owners = Owners::new(text.offsets)?;
            let lcp = lcp_array(codes, &owners, &positions, job)?;
            Ok(Self { positions, lcp, owners })
        })
    }

    /// The string of the suffix with this rank.
    #[inline(always)]
    pub fn string(&self, rank: usize) -> usize {
        self.owners.of(self.positions[rank])
    }
}

/// The Burrows-Wheeler transform of one string, without its sentinel, and where that would stand.
pub fn burrows_wheeler<C: Code>(codes: &[C], job: &Job) -> Result<(usize, Vec<u32>)> {
    let mut positions = sort(Text { codes, offsets: &[0, codes.len()] }, job)?;
    let Some(whole) = positions.iter().position(|&position| position == 0) else {
        return Ok((0, positions));
    };
    // The empty suffix comes first, and nothing precedes the whole string.
    positions.copy_within(..whole, 1);
    positions[0] = codes.len() as u32;
    job.map(positions.chunks_mut(CHUNK), |chunk| {
        chunk.iter_mut().for_each(|entry| *entry = codes[*entry as usize - 1].into());
        Ok(())
    })?;
    Ok((whole + 1, positions))
}

/// Ranks in one task of a parallel pass, and between two checks for cancellation.
const CHUNK: usize = 1 << 16;
