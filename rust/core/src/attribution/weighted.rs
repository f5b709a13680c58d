//! The strings that a model keeps, as byte codes, each with its coefficient.

use crate::{Error, Result};

pub struct Weighted<'a> {
    codes: &'a [u8],
    offsets: &'a [usize],
    coefficients: &'a [f64],
}

impl<'a> Weighted<'a> {
    /// String `i` is `codes[offsets[i]..offsets[i + 1]]`.
    pub fn new(codes: &'a [u8], offsets: &'a [usize], coefficients: &'a [f64]) -> Result<Self> {
        let fits = offsets.len() == coefficients.len() + 1 && offsets.last() == Some(&codes.len());
        match fits && offsets.is_sorted() {
            true => Ok(Self { codes, offsets, coefficients }),
            false => Err(Error::Invalid("the offsets do not fit their strings".into())),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.coefficients.len()
    }

    pub(super) fn iter(&self) -> impl ExactSizeIterator<Item = (&'a [u8], f64)> {
        let codes = self.codes;
        let strings = self.offsets.windows(2).map(move |ends| &codes[ends[0]..ends[1]]);
        strings.zip(self.coefficients.iter().copied())
    }
}
