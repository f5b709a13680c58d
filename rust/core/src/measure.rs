//! What every measure offers.

use crate::sink::Sink;
use crate::{Error, Job, Result, Strings};

/// A function of two strings, with its parameters.
///
/// Some measures learn from their columns: a vocabulary, an alphabet, a segmentation. What an index
/// learned is its [`learned_state`](Index::learned_state), and a measure
/// [given](Self::with_learned) that state learns nothing more. It serves `pair`, `diag`, and any
/// block of the columns on another machine.
pub trait Measure: Send + Sync {
    /// Reads the columns of a matrix.
    fn index(&self, columns: &Strings, job: &Job) -> Result<Box<dyn Index>>;

    /// The value of `strings[0]`, as the row, and `strings[1]`, as the column.
    fn pair(&self, strings: &Strings, job: &Job) -> Result<f64>;

    /// The value of each string with itself.
    fn diag(&self, strings: &Strings, job: &Job) -> Result<Vec<f64>>;

    /// This measure with what it learns fixed. The bytes are only good within one release.
    fn with_learned(&self, _learned_state: &[u8]) -> Result<Box<dyn Measure>> {
        Err(Error::Invalid("this measure learns nothing".into()))
    }
}

/// The columns of a matrix, ready for any number of rows from any number of threads.
pub trait Index: Send + Sync {
    /// Gives `sink` every cell of the matrix exactly once. Without `rows`, the columns are the rows.
    fn fill(&self, rows: Option<&Strings>, sink: &dyn Sink, job: &Job) -> Result<()>;

    /// Builds now whatever the first few new rows would otherwise wait for.
    fn prepare(&self, _job: &Job) -> Result<()> {
        Ok(())
    }

    /// What was learned from the columns, if the measure learns.
    fn learned_state(&self, _job: &Job) -> Result<Option<Vec<u8>>> {
        Ok(None)
    }
}
