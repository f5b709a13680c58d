//! Which n-grams a model may keep: those from which no single text can be pieced together.

use crate::symbols::Alphabet;

/// An n-gram that one text has so often is its manner, and not its content.
const FREQUENT: u32 = 5;

#[derive(Clone, Copy)]
pub struct Privacy<'a> {
    /// For each string, a number that it shares with its copies, which count as one text.
    pub texts: &'a [u32],
    /// For each string, whether its label has too few texts for them to share their n-grams.
    pub is_scarce: &'a [bool],
}

impl Privacy<'_> {
    /// Whether an n-gram of `length` symbols is kept although only the text of `string` has it.
    ///
    /// Whatever is kept has all its prefixes kept. Longer n-grams than these would overlap, and so
    /// chain into the text.
    #[inline(always)]
    pub(super) fn exempts(self, string: u32, length: usize, count: u32, of: &Alphabet) -> bool {
        let of_letters = !matches!(of, Alphabet::Words { .. });
        count >= FREQUENT
            || length <= usize::from(of_letters) + usize::from(self.is_scarce[string as usize])
    }
}
