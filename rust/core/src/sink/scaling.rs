//! Whole-number sums that become values only on their way into a sink.

/// Makes equal strings exactly 1 and keeps others from passing it, which rounding alone would not.
#[inline(always)]
pub(crate) fn cosine(value: f64, row_inverse_norm: f64, column_inverse_norm: f64) -> f64 {
    let cosine = value * (row_inverse_norm * column_inverse_norm);
    if cosine >= 1.0 - 4.0 * f64::EPSILON { 1.0 } else { cosine }
}

/// What a count kernel makes of its sums.
#[derive(Debug, Clone, Copy)]
pub struct Scaling<'a> {
    pub weight: f64,
    /// Those of the rows and of the columns, if the kernel is normalised.
    pub inverse_norms: Option<(&'a [f64], &'a [f64])>,
}

/// The sums of one row with the columns from `first` on.
#[derive(Debug, Clone, Copy)]
pub struct Sums<'a> {
    pub row: usize,
    pub first: usize,
    pub sums: &'a [u16],
    pub scaling: Scaling<'a>,
}

impl Sums<'_> {
    /// Writes as many values as `cells` has room for.
    #[inline(always)]
    pub(super) fn write<T: super::Float>(&self, cells: &mut [T]) {
        let (weight, cells) = (self.scaling.weight, cells.iter_mut().zip(self.sums));
        match self.scaling.inverse_norms {
            None if weight == 1.0 => cells.for_each(|(cell, &sum)| *cell = sum.into()),
            None => cells.for_each(|(cell, &sum)| *cell = T::round(weight * f64::from(sum))),
            Some((rows, columns)) => {
                let own = rows[self.row];
                for ((cell, &sum), &other) in cells.zip(&columns[self.first..]) {
                    *cell = T::round(cosine(weight * f64::from(sum), own, other));
                }
            }
        }
    }
}
