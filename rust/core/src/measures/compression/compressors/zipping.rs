//! The divergence of Benedetto, Caglioti and Loreto.
//!
//! The end of the row is the probe. Its cost after the column is set against its cost after the
//! rest of the row.

use super::sizes::{Sizer, Texts};
use super::{Choice, Compressed};
use crate::pairwise::tiles::{self, Tiling, mean_length};
use crate::sink::Sink;
use crate::symbols::Unit;
use crate::{Error, Index, Job, Measure, Result, Strings, message, setting};

#[derive(Clone)]
pub struct Zipping {
    pub compressor: Choice,
    /// In bytes. If not given, a tenth of the row, from 1 to 4,096.
    pub probe_length: Option<usize>,
    pub unit: Unit,
}

impl Zipping {
    fn probe_length(&self, row_length: usize) -> usize {
        self.probe_length.unwrap_or((row_length / 10).clamp(1, 4096))
    }

    /// The most bytes that are compressed at once, among strings of up to this length.
    fn span(&self, longest: usize) -> usize {
        longest.saturating_add(self.probe_length(longest))
    }

    fn split<'a>(&self, row: &'a [u8]) -> (&'a [u8], &'a [u8]) {
        row.split_at(row.len() - self.probe_length(row.len()))
    }

    /// Why the first string that is too short to be a row is so.
    fn refusal(&self, rows: &Compressed, strings: &Strings) -> Option<Error> {
        let mut lengths = rows.texts.lengths().enumerate();
        let (row, length) = lengths.find(|&(_, length)| length <= self.probe_length(length))?;
        let (name, probe) = (strings.label(row), self.probe_length(length));
        Some(Error::Invalid(message![
            name,
            format!(" has length {length} in bytes, which leaves nothing before a probe of "),
            setting("probe_length", probe),
            if length > 1 { ". Remove it, or shorten the probe." } else { ". Remove it." }
        ]))
    }
}

impl Measure for Zipping {
    fn index(&self, strings: &Strings, job: &Job) -> Result<Box<dyn Index>> {
        let columns =
            Compressed::new(strings, &self.compressor, self.unit, |bytes| self.span(bytes), job)?;
        let refusal_as_rows = self.refusal(&columns, strings);
        Ok(Box::new(ZippingIndex { measure: self.clone(), columns, refusal_as_rows }))
    }

    fn pair(&self, strings: &Strings, job: &Job) -> Result<f64> {
        let span = self.span(Texts::new(strings, self.unit, job)?.longest().1);
        tiles::pair(
            &Self { compressor: self.compressor.settled(span), ..self.clone() },
            strings,
            job,
        )
    }

    fn diag(&self, strings: &Strings, job: &Job) -> Result<Vec<f64>> {
        tiles::diag(self, strings, self.compressor.compressor().is_serial(), job)
    }

    fn with_learned(&self, learned_state: &[u8]) -> Result<Box<dyn Measure>> {
        Ok(Box::new(Self { compressor: Choice::from_state(learned_state), ..self.clone() }))
    }
}

struct ZippingIndex {
    measure: Zipping,
    columns: Compressed,
    refusal_as_rows: Option<Error>,
}

impl Index for ZippingIndex {
    fn fill(&self, strings: Option<&Strings>, sink: &dyn Sink, job: &Job) -> Result<()> {
        let (measure, columns) = (&self.measure, &self.columns);
        let new_rows = columns.rows(strings, job)?;
        let refusal = match new_rows.as_ref().zip(strings) {
            Some((rows, strings)) => measure.refusal(rows, strings),
            None => self.refusal_as_rows.clone(),
        };
        refusal.map_or(Ok(()), Err)?;
        let (rows, compressor) =
            (&new_rows.as_ref().unwrap_or(columns).texts, columns.compressor());
        if let ((at, row @ 1..), (_, column @ 1..)) = (rows.longest(), columns.texts.longest()) {
            let bytes = row.max(column + measure.probe_length(row));
            columns.choice.check_reach(bytes, strings.map(|rows| rows.label(at)), job)?;
        }

        let alone = columns.alone(job)?;
        let own_costs = rows.each(compressor, job, |sizer, row| {
            let (head, probe) = measure.split(rows.get(row));
            let before = sizer.alone(head, job)?.size;
            match new_rows {
                None => Ok(alone[row].size - before),
                Some(_) => Ok(sizer.size_with(probe, job)? - before),
            }
        })?;
        let work = measure
            .probe_length(mean_length(&rows.offsets))
            .max(mean_length(&columns.texts.offsets) / 8);
        let tiling = Tiling {
            serial: compressor.is_serial(),
            ..Tiling::square(0..rows.len(), columns.texts.len(), work, 4, job)
        };
        tiling.fill(
            sink,
            job,
            || Sizer::new(compressor),
            |sizer, down, across, values| {
                for (j, column) in across.clone().enumerate() {
                    sizer.start(columns.texts.get(column), &alone[column], job)?;
                    for (i, row) in down.clone().enumerate() {
                        let probe = measure.split(rows.get(row)).1;
                        let cost = sizer.size_with(probe, job)? - alone[column].size;
                        values[i * across.len() + j] =
                            8.0 * (cost - own_costs[row]) / probe.len() as f64;
                    }
                    job.check()?;
                }
                Ok(())
            },
        )
    }

    fn prepare(&self, job: &Job) -> Result<()> {
        self.columns.alone(job).map(drop)
    }

    fn learned_state(&self, _: &Job) -> Result<Option<Vec<u8>>> {
        Ok(self.columns.choice.learned_state())
    }
}
