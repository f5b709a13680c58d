//! The normalised compression distance of Li, Chen, Li, Ma and Vitányi.

use std::ops::Range;

use super::sizes::{Alone, Sizer, Texts};
use super::{Choice, Compressed};
use crate::measures::compression::input::read;
use crate::pairwise::tiles::{self, Tiling, mean_length};
use crate::sink::Sink;
use crate::symbols::Unit;
use crate::{Index, Job, Measure, Result, Strings, memory};

/// The smaller string of a pair goes first, which makes the distance symmetric. Equal ones are at 0,
/// as is a pair that happens to come out shorter than either string alone.
#[derive(Clone)]
pub struct Ncd {
    pub compressor: Choice,
    pub unit: Unit,
}

impl Measure for Ncd {
    fn index(&self, columns: &Strings, job: &Job) -> Result<Box<dyn Index>> {
        Ok(Box::new(NcdIndex(Compressed::new(
            columns,
            &self.compressor,
            self.unit,
            |bytes| 2 * bytes,
            job,
        )?)))
    }

    fn pair(&self, strings: &Strings, job: &Job) -> Result<f64> {
        let longest = Texts::new(strings, self.unit, job)?.longest().1;
        let settled = Self { compressor: self.compressor.settled(2 * longest), ..self.clone() };
        tiles::pair(&settled, strings, job)
    }

    fn diag(&self, strings: &Strings, job: &Job) -> Result<Vec<f64>> {
        memory::zeroed(read(strings, self.unit, job)?.len())
    }

    fn with_learned(&self, learned_state: &[u8]) -> Result<Box<dyn Measure>> {
        Ok(Box::new(Self { compressor: Choice::from_state(learned_state), ..self.clone() }))
    }
}

struct NcdIndex(Compressed);

impl Index for NcdIndex {
    fn fill(&self, strings: Option<&Strings>, sink: &dyn Sink, job: &Job) -> Result<()> {
        let (columns, new_rows) = (&self.0, self.0.rows(strings, job)?);
        let (rows, square) = (new_rows.as_ref().unwrap_or(columns), new_rows.is_none());
        let [first, second] = two_longest(&columns.texts);
        let (row, partner) = if square { (0, second) } else { rows.texts.longest() };
        if first.min(partner) > 0 {
            columns.choice.check_reach(
                first + partner,
                strings.map(|rows| rows.label(row)),
                job,
            )?;
        }

        let sides = [(&rows.texts, &rows.alone(job)?[..]), (&columns.texts, columns.alone(job)?)];
        let work = mean_length(&rows.texts.offsets).max(mean_length(&columns.texts.offsets));
        // Larger tiles than for other measures, as each string is parsed once in each.
        let tiling = Tiling {
            mirrored: square && !sink.wants_whole_rows(),
            serial: columns.compressor().is_serial(),
            ..Tiling::square(0..rows.texts.len(), columns.texts.len(), work / 8, 1, job)
        };
        let sizer = || Sizer::new(columns.compressor());
        tiling.fill(sink, job, sizer, |sizer, down, across, values| {
            let (width, on_diagonal) = (across.len(), square && down == across);
            let ranges = [down, across];
            distances(sizer, sides, &ranges, 0, job, |row, column, value| {
                values[row * width + column] = value;
                if on_diagonal {
                    values[column * width + row] = value;
                }
            })?;
            if on_diagonal {
                return Ok(());
            }
            distances(sizer, sides, &ranges, 1, job, |column, row, value| {
                values[row * width + column] = value;
            })
        })
    }

    fn prepare(&self, job: &Job) -> Result<()> {
        self.0.alone(job).map(drop)
    }

    fn learned_state(&self, _: &Job) -> Result<Option<Vec<u8>>> {
        Ok(self.0.choice.learned_state())
    }
}

/// Visits the pairs of a tile whose smaller string is on `side`, by their places in the tile.
fn distances(
    sizer: &mut Sizer,
    sides: [(&Texts, &[Alone]); 2],
    ranges: &[Range<usize>; 2],
    side: usize,
    job: &Job,
    mut visit: impl FnMut(usize, usize, f64),
) -> Result<()> {
    let [(firsts, of_firsts), (seconds, of_seconds)] = [sides[side], sides[1 - side]];
    for (i, first) in ranges[side].clone().enumerate() {
        let larger = |&(_, second): &(_, usize)| firsts.get(first) < seconds.get(second);
        for (earlier, (j, second)) in
            ranges[1 - side].clone().enumerate().filter(larger).enumerate()
        {
            if earlier == 0 {
                sizer.start(firsts.get(first), &of_firsts[first], job)?;
            }
            let (a, b) = (of_firsts[first].size, of_seconds[second].size);
            visit(
                i,
                j,
                (sizer.size_with(seconds.get(second), job)? - a.min(b)).max(0.0) / a.max(b),
            );
        }
        job.check()?;
    }
    Ok(())
}

fn two_longest(texts: &Texts) -> [usize; 2] {
    texts
        .lengths()
        .fold([0, 0], |[first, second], next| [first.max(next), second.max(first.min(next))])
}
