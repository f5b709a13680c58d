//! The training strings as the sparse rows of a matrix X.

use std::sync::Arc;

use super::vectors::{Row, Table};
use crate::features::space::{ColumnsByClass, Family, Input, Privacy, Reader, Space};
use crate::sparse::GRAIN;
use crate::{Error, Job, Result, Strings, memory, message, setting, simd, split_evenly};

/// The mean row is that of about this many. Any mean serves, as the intercept makes up for it.
const ROWS_IN_THE_MEAN: usize = 256;

/// How many of a string's n-grams the training strings have, and how many it has in all.
#[derive(Debug, Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Evidence {
    pub known: f64,
    pub total: f64,
}

/// Strings in the columns of a design.
pub struct Rows(Vec<Stored>);

struct Stored {
    columns: Vec<u32>,
    /// Without and with idf. One that was not asked for is empty.
    weighed: [Weighed; 2],
    evidence: Evidence,
}

#[derive(Default)]
struct Weighed {
    /// A value for each column.
    values: Vec<f32>,
    /// The squared norm over the columns, and over the n-grams that have none.
    shared: f64,
    private: f64,
}

impl Rows {
    fn new(
        space: &Space,
        solid: usize,
        input: &Input,
        of: &Strings,
        idf: [bool; 2],
        job: &Job,
    ) -> Result<Self> {
        job.begin("counting", of.len() as u64);
        let runs = split_evenly(of.offsets(), usize::MAX, GRAIN / 4);
        let runs = job.map_with(runs, Reader::default, |reader, run| {
            let mut rows = memory::with_capacity(run.len())?;
            for string in run {
                reader.read(space, input, string, job)?;
                rows.push(Stored::new(space, solid, reader, idf)?);
            }
            job.advance(rows.len() as u64).map(|()| rows)
        })?;
        let mut rows = memory::with_capacity(of.len())?;
        rows.extend(runs.into_iter().flatten());
        Ok(Self(rows))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// As if each string were new: an n-gram is known if the model would have it without that string.
    pub fn evidence(&self) -> Result<Vec<Evidence>> {
        memory::collect(self.0.iter().map(|row| row.evidence))
    }

    pub fn entries(&self) -> usize {
        self.0.iter().map(|row| row.columns.len()).sum()
    }

    #[inline(always)]
    pub(super) fn row(&self, row: usize, idf: bool) -> Row<'_> {
        let Stored { columns, weighed, .. } = &self.0[row];
        Row { columns, values: &weighed[usize::from(idf)].values }
    }

    fn squares(&self, row: usize, idf: bool) -> (f64, f64) {
        let weighed = &self.0[row].weighed[usize::from(idf)];
        (weighed.shared, weighed.private)
    }
}

impl Stored {
    fn new(space: &Space, solid: usize, reader: &mut Reader, wanted: [bool; 2]) -> Result<Self> {
        let (mut columns, mut evidence) =
            (memory::with_capacity(reader.grams.len())?, Evidence::default());
        for (_, slot, grams) in reader.features() {
            let coordinate = space.parts[slot.part].family.coordinate;
            let (mut known, mut total) = (0, 0);
            for gram in grams {
                total += gram.count;
                if gram.tally.is_shared() {
                    known += if (gram.tally.link as usize) < solid { gram.count } else { 0 };
                    let filled = space.columns_of(gram.tally.link, coordinate.of(gram.count).1);
                    filled.into_iter().try_for_each(|column| memory::push(&mut columns, column))?;
                }
            }
            evidence.known += f64::from(known);
            evidence.total += f64::from(total);
        }
        columns.shrink_to_fit();
        let mut weighed = [Weighed::default(), Weighed::default()];
        for idf in [false, true].into_iter().filter(|&idf| wanted[usize::from(idf)]) {
            reader.weigh(space, idf);
            let mut values = memory::with_capacity(columns.len())?;
            let (mut shared, mut private) = (0.0, 0.0);
            for (_, slot, grams) in reader.features() {
                let family = &space.parts[slot.part].family;
                for gram in grams {
                    let (value, levels) = family.coordinate.of(gram.count);
                    let value = value * gram.factor * slot.scale;
                    let square = f64::from(value) * f64::from(value);
                    if gram.tally.is_shared() {
                        for _ in space.columns_of(gram.tally.link, levels) {
                            values.push(value);
                            shared += square;
                        }
                    } else {
                        private += square * f64::from(levels);
                    }
                }
            }
            if shared + private >= 1e30 || (shared + private).is_nan() {
                return Err(Error::Invalid(message![
                    "the kernel's values are too large to learn from. Pass ",
                    setting("normalize", true),
                    "."
                ]));
            }
            weighed[usize::from(idf)] = Weighed { values, shared, private };
        }
        Ok(Self { columns, weighed, evidence })
    }
}

/// The mean row, and what the solver needs of each row to work as if it had been subtracted.
pub(super) struct Centre {
    /// Every `step`th row is in the mean.
    pub step: usize,
    pub squared_norm: f64,
    pub rows: Vec<Centred>,
    /// The mean squared distance from the centre.
    pub spread: f64,
}

#[derive(Clone, Copy, bytemuck::Zeroable)]
pub(super) struct Centred {
    pub private: f64,
    pub with_centre: f64,
    pub squared_distance: f64,
}

impl Centre {
    fn new(rows: &Rows, columns: usize, idf: bool, job: &Job) -> Result<Self> {
        let step = rows.len().div_ceil(ROWS_IN_THE_MEAN);
        let share = 1.0 / rows.len().div_ceil(step) as f64;
        let mut table = Table::<1>::new(columns, job)?;
        let mean = table.lanes();
        for row in (0..rows.len()).step_by(step) {
            rows.row(row, idf).add_to(mean, [share as f32], Row::EMPTY);
            job.check()?;
        }
        let mut centred = memory::zeroed::<Centred>(rows.len())?;
        let chunk = (rows.len() * 4 * GRAIN / rows.entries().max(1)).max(1);
        job.map(centred.chunks_mut(chunk).enumerate(), |(number, centred)| {
            for (row, centred) in (number * chunk..).zip(centred) {
                let (shared, private) = rows.squares(row, idf);
                let own_part = if row % step == 0 { private * share } else { 0.0 };
                let with_centre = rows.row(row, idf).dot(mean)[0] + own_part;
                let squared_distance = shared + private - 2.0 * with_centre;
                *centred = Centred { private, with_centre, squared_distance };
            }
            Ok(())
        })?;
        let squared_norm = share * centred.iter().step_by(step).map(|c| c.with_centre).sum::<f64>();
        for row in &mut centred {
            row.squared_distance = (row.squared_distance + squared_norm).max(0.0);
        }
        let spread = centred.iter().map(|c| c.squared_distance).sum::<f64>() / rows.len() as f64;
        Ok(Self { step, squared_norm, rows: centred, spread })
    }
}

pub struct Design {
    pub(super) space: Arc<Space>,
    pub(super) by_class: ColumnsByClass,
    pub rows: Rows,
    centres: [Option<Centre>; 2],
}

impl Design {
    /// `idf` says whether values are wanted without, and with, inverse document frequencies.
    pub fn new(
        families: Vec<Family>,
        strings: &Strings,
        privacy: Option<Privacy>,
        idf: [bool; 2],
        job: &Job,
    ) -> Result<Self> {
        if strings.is_empty() || families.is_empty() {
            return Err(Error::Invalid("X is empty. Pass strings to learn from.".into()));
        }
        if privacy.is_some_and(|p| [p.texts.len(), p.is_scarce.len()] != [strings.len(); 2]) {
            return Err(Error::Invalid("the copies do not fit their strings".into()));
        }
        let (space, by_class, input) = Space::learn(families, strings, privacy, job)?;
        let rows = Rows::new(&space, by_class.solid(), &input, strings, idf, job)?;
        let centre = |with: bool| {
            idf[usize::from(with)].then(|| Centre::new(&rows, space.columns, with, job)).transpose()
        };
        let centres = [centre(false)?, centre(true)?];
        Ok(Self { space: Arc::new(space), by_class, rows, centres })
    }

    pub(super) fn centre(&self, idf: bool) -> Result<&Centre> {
        let missing =
            || Error::Invalid(message![format!("this design was not made for idf={idf}")]);
        self.centres[usize::from(idf)].as_ref().ok_or_else(missing)
    }

    /// The mean squared distance of the rows from their mean, which sets the scale of a penalty.
    pub fn spread(&self, idf: bool) -> Result<f64> {
        let Centre { spread, squared_norm, .. } = *self.centre(idf)?;
        // Between equal rows, single precision leaves this much.
        Ok(if spread > 1e-5 * squared_norm { spread } else { 0.0 })
    }

    /// Pieces of training strings, to be scored by models that did not learn from those strings.
    pub fn read(&self, pieces: &Strings, job: &Job) -> Result<Rows> {
        let idf = self.centres.each_ref().map(Option::is_some);
        let input = Input::new(&self.space, pieces, job)?;
        Rows::new(&self.space, self.by_class.solid(), &input, pieces, idf, job)
    }

    /// The kernel matrix of the training strings, a row for each, against `others` or themselves.
    ///
    /// `as_new` leaves out what the model would lack without the string of the column.
    pub fn gram(
        &self,
        others: Option<&Rows>,
        as_new: bool,
        idf: bool,
        job: &Job,
    ) -> Result<Vec<f64>> {
        const W: usize = 16;
        self.centre(idf)?;
        let (own, width) = (&self.rows, others.unwrap_or(&self.rows).len());
        let mut matrix = memory::zeroed(own.len().saturating_mul(width))?;
        job.begin("pairs", own.len().div_ceil(W) as u64);
        job.map(matrix.chunks_mut((W * width).max(1)).enumerate(), |(block, cells)| {
            let mut table = Table::<W>::new(self.space.columns, job)?;
            let (table, rows) = (table.lanes(), block * W..own.len().min(block * W + W));
            for row in rows.clone() {
                let Row { columns, values } = own.row(row, idf);
                columns.iter().zip(values).for_each(|(&c, &v)| table[c as usize][row % W] = v);
                job.check()?;
            }
            if as_new {
                table[self.by_class.solid()..].fill([0.0; W]);
            }
            // The other half of a square is mirrored below.
            for column in 0..if others.is_some() { width } else { rows.end } {
                let sums = simd::vectorised(
                    #[inline(always)]
                    || others.unwrap_or(own).row(column, idf).dot(table),
                );
                rows.clone().for_each(|row| cells[row % W * width + column] = sums[row % W]);
                job.check()?;
            }
            job.advance(1)
        })?;
        for row in (0..own.len()).filter(|_| others.is_none()) {
            matrix[row * width + row] += if as_new { 0.0 } else { own.squares(row, idf).1 };
            (0..row).for_each(|column| matrix[column * width + row] = matrix[row * width + column]);
        }
        Ok(matrix)
    }
}
