//! From a [`Kernel`] to a matrix: lanes, strands, symmetry, threads and normalising.
//!
//! The matrix is computed one square panel at a time. Within a panel the strings are sorted by
//! length, so that the lanes of a group end together. Nothing here depends on the thread count.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::cost;
use super::kernel::{Codes, Kernel, Shape, Size};
use super::sequences::Sequences;
use crate::features::patterns::Source;
use crate::sink::{Sink, Tile};
use crate::{Error, Job, Result, memory, message, parameter};

/// The side of a panel, which takes 8 MB.
const PANEL: usize = 1024;
/// The rows of a panel that go to the sink together.
const BAND: usize = 64;
/// The nanoseconds that a task should take, and that are worth starting threads for.
const TASK: f64 = 5e5;
/// The nanoseconds that any cell takes, to be stored.
const CELL: f64 = 3.0;
/// Working memory too small to give up vector lanes for.
const LEAST_BUDGET: usize = 16 << 20;

/// Strings with the inverses of their norms, if values are normalised.
pub type Side<'a> = (&'a Sequences, &'a [f64]);

pub struct Matrix<'a> {
    pub kernel: &'a dyn Kernel,
    pub normalize: bool,
    pub job: &'a Job,
}

/// A panel's strings. `rows` is None on the diagonal of a square matrix.
struct Panel<'a> {
    rows: Option<Vec<Codes<'a>>>,
    columns: Vec<Codes<'a>>,
    shape: Shape,
}

impl Matrix<'_> {
    fn cost_by_pairs(&self, shape: Shape) -> f64 {
        let (row, column) = (shape.rows.unwrap_or(shape.columns), shape.columns);
        let idle =
            (self.kernel.lanes() as f64 / column.strings).clamp(1.0, self.kernel.cost_alone());
        let pair = shape.strands() * self.kernel.cost(row.mean_length, column.mean_length);
        shape.pairs() * (CELL + pair * idle)
    }

    fn prefers_shortcut(&self, shape: Shape) -> bool {
        self.kernel.shortcut_cost(shape).is_some_and(|cost| cost < self.cost_by_pairs(shape))
    }

    fn cost(&self, shape: Shape) -> f64 {
        self.cost_by_pairs(shape).min(self.kernel.shortcut_cost(shape).unwrap_or(f64::INFINITY))
    }

    fn check_longest(&self, row: Option<usize>, column: usize, like: &Sequences) -> Result<()> {
        let shape = Shape { rows: row.map(one_string), ..alone(column, like) };
        cost::check_pair(self.cost(shape), row.unwrap_or(column), column)
    }

    /// Fails if the matrix would take absurdly long.
    pub fn check_cost(&self, rows: Option<&Sequences>, columns: &Sequences) -> Result<()> {
        self.check_longest(rows.map(Sequences::longest), columns.longest(), columns)?;
        let (down, across) = (Size::of(rows.unwrap_or(columns).iter()), Size::of(columns.iter()));
        let clipped = |size: Size| Size { strings: size.strings.clamp(1.0, PANEL as f64), ..size };
        let like = alone(0, columns);
        let whole = Shape { rows: rows.map(|_| down), columns: across, ..like };
        let panel = Shape { rows: Some(clipped(down)), columns: clipped(across), ..like };
        cost::check_call(self.cost(panel) * whole.pairs() / panel.pairs(), self.job)
    }

    /// The value of each string with itself, before normalising.
    pub fn own_values(&self, strings: &Sequences) -> Result<Vec<f64>> {
        self.check_longest(None, strings.longest(), strings)?;
        let total: f64 = strings.iter().map(|codes| self.cost(alone(codes.len(), strings))).sum();
        cost::check_call(total, self.job)?;
        let mut values = memory::zeroed(strings.len())?;
        let run = ((TASK * strings.len() as f64 / total) as usize).max(1);
        self.job.begin("diagonal", strings.len() as u64);
        self.job.map(values.chunks_mut(run).enumerate(), |(number, values)| {
            for (string, value) in (number * run..).zip(values) {
                let codes = &[strings.get(string)];
                let shape = alone(codes[0].len(), strings);
                *value = match self.prefers_shortcut(shape) {
                    true => self.kernel.shortcut(source(codes, shape), 0, self.job)?[0],
                    false => self.block(codes, codes, strings.both_strands)?[0],
                };
                self.job.advance(1)?;
            }
            Ok(())
        })?;
        Ok(values)
    }

    /// Empty unless values are normalised. A string with nothing to compare has 0.
    pub fn inverse_norms(&self, strings: &Sequences) -> Result<Vec<f64>> {
        let mut norms = if self.normalize { self.own_values(strings)? } else { Vec::new() };
        norms.iter_mut().for_each(|own| *own = if *own > 0.0 { 1.0 / own.sqrt() } else { 0.0 });
        Ok(norms)
    }

    fn block(&self, rows: &[Codes], columns: &[Codes], both_strands: bool) -> Result<Vec<f64>> {
        let mut values = vec![0.0; rows.len() * columns.len()];
        match both_strands {
            true => self.kernel.block_of_both_strands(rows, columns, &mut values, self.job)?,
            false => self.kernel.block(rows, columns, &mut values, self.job)?,
        }
        match values.iter().fold(true, |all, value| all & value.is_finite()) {
            true => Ok(values),
            false => Err(Error::Invalid(message![
                "a value is past 1e308, the largest float. Lower ",
                parameter("n"),
                ", ",
                parameter("decay"),
                " or ",
                parameter("gap_decay"),
                "."
            ])),
        }
    }

    /// Gives `sink` every cell. Without `rows`, the columns are the rows.
    pub fn fill(&self, rows: Option<Side>, columns: Side, sink: &dyn Sink) -> Result<()> {
        let (square, rows) = (rows.is_none(), rows.unwrap_or(columns));
        let (height, width) = (rows.0.len(), columns.0.len());
        let cells = memory::zeroed::<AtomicU64>(height.min(PANEL) * width.min(PANEL))?;
        let (total, mut done) = (height as u64 * width as u64, 0);
        for down in pieces(0..height, PANEL) {
            for across in pieces(if square { down.start } else { 0 }..width, PANEL) {
                let on_diagonal = square && down == across;
                let panel = Panel::new(
                    (!on_diagonal).then(|| (rows.0, down.clone())),
                    (columns.0, across.clone()),
                );
                let copies = 1 + u64::from(square && !on_diagonal);
                if self.prefers_shortcut(panel.shape) {
                    self.fill_by_shortcut(&panel, &cells)?;
                } else {
                    // A shortcut has phases of its own.
                    if done == 0 || self.kernel.shortcut_cost(panel.shape).is_some() {
                        self.job.begin("pairs", total);
                        self.job.advance(done)?;
                    }
                    self.fill_by_pairs(&panel, &cells, copies)?;
                }
                done += copies * (down.len() * across.len()) as u64;
                let band = (TASK / CELL) as usize / across.len() / BAND * BAND;
                self.job.map(pieces(down.clone(), band.max(BAND)), |band| {
                    let cells = &cells[(band.start - down.start) * across.len()..];
                    let cells = cells[..band.len() * across.len()].iter();
                    let mut values: Vec<_> =
                        cells.map(|c| f64::from_bits(c.load(Relaxed))).collect();
                    if self.normalize {
                        self.scale(&mut values, &rows.1[band.clone()], &columns.1[across.clone()]);
                    }
                    let tile = Tile::new(band, across.clone(), &values);
                    if copies == 2 {
                        sink.put_mirrored(&tile)?;
                    }
                    sink.put(&tile)
                })?;
            }
        }
        Ok(())
    }

    /// Equal strings get exactly 1. Only a kernel that is not definite can pass it.
    fn scale(&self, values: &mut [f64], rows: &[f64], columns: &[f64]) {
        let rounding = 4.0 * f64::EPSILON;
        let top = if self.kernel.is_psd() { f64::INFINITY } else { 1.0 + rounding };
        for (values, row) in values.chunks_mut(columns.len()).zip(rows) {
            for (value, column) in values.iter_mut().zip(columns) {
                let cosine = *value * (row * column);
                *value = if (1.0 - rounding..=top).contains(&cosine) { 1.0 } else { cosine };
            }
        }
    }

    fn fill_by_shortcut(&self, panel: &Panel, cells: &[AtomicU64]) -> Result<()> {
        let rows = panel.rows.as_deref().unwrap_or_default();
        let strings = [rows, &panel.columns].concat();
        let values = self.kernel.shortcut(source(&strings, panel.shape), rows.len(), self.job)?;
        cells.iter().zip(values).for_each(|(cell, value)| cell.store(value.to_bits(), Relaxed));
        Ok(())
    }

    /// Each cell counts `copies` times as progress.
    fn fill_by_pairs(&self, panel: &Panel, cells: &[AtomicU64], copies: u64) -> Result<()> {
        let (row_order, rows) = longest_first(panel.rows.as_ref().unwrap_or(&panel.columns));
        let (column_order, columns) = longest_first(&panel.columns);
        let (triangle, width) = (panel.rows.is_none(), columns.len());
        let mut tasks = Vec::new();
        let budget = self.job.working_memory().max(LEAST_BUDGET) / 2 / self.kernel.lanes();
        let lanes = |column| match self.kernel.lane_bytes(rows[0].len(), column) <= budget {
            true => self.kernel.lanes(),
            false => 1,
        };
        for group in groups(&columns, lanes) {
            let first = if triangle { group.start } else { 0 };
            let row = Size::of(rows[first..].iter().copied()).mean_length;
            let pair = CELL + self.kernel.cost(row, columns[group.start].len() as f64);
            // Laying out a group costs about as much as a short row does.
            let least = if pair > TASK { 1 } else { 8 };
            let run = ((TASK / pair) as usize / self.kernel.lanes()).max(least);
            tasks.extend(pieces(first..rows.len(), run).map(|run| (run, group.clone())));
        }
        let store = |at: usize, value: f64| cells[at].store(value.to_bits(), Relaxed);
        let work = |(run, group): (Range<usize>, Range<usize>)| {
            let both_strands = panel.shape.both_strands;
            let values = self.block(&rows[run.clone()], &columns[group.clone()], both_strands)?;
            let mut stored = 0;
            for (row, values) in run.zip(values.chunks(group.len())) {
                let end = if triangle { group.end.min(row + 1) } else { group.end };
                let (row, columns) = (row_order[row], &column_order[group.start..end]);
                for (&column, &value) in columns.iter().zip(values) {
                    store(row * width + column, value);
                    if triangle {
                        store(column * width + row, value);
                    }
                }
                stored += columns.len() as u64;
            }
            self.job.advance(stored * if triangle { 2 } else { copies })
        };
        match self.cost_by_pairs(panel.shape) < TASK {
            true => tasks.into_iter().try_for_each(work),
            false => self.job.map(tasks, work).map(drop),
        }
    }
}

impl<'a> Panel<'a> {
    fn new(
        rows: Option<(&'a Sequences, Range<usize>)>,
        columns: (&'a Sequences, Range<usize>),
    ) -> Self {
        let list = |(all, range): (&'a Sequences, Range<usize>)| -> Vec<_> {
            range.map(|string| all.get(string)).collect()
        };
        let size = |strings: &Vec<Codes>| Size::of(strings.iter().copied());
        let symbols = columns.0.symbols.max(rows.as_ref().map_or(0, |rows| rows.0.symbols));
        let both_strands = columns.0.both_strands;
        let (rows, columns) = (rows.map(list), list(columns));
        let shape =
            Shape { rows: rows.as_ref().map(size), columns: size(&columns), symbols, both_strands };
        Self { rows, columns, shape }
    }
}

fn one_string(length: usize) -> Size {
    Size { strings: 1.0, mean_length: length as f64 }
}

/// The shape of one string with itself.
fn alone(length: usize, like: &Sequences) -> Shape {
    let &Sequences { symbols, both_strands, .. } = like;
    Shape { rows: None, columns: one_string(length), symbols, both_strands }
}

fn source<'a>(strings: &'a [Codes], shape: Shape) -> Source<'a> {
    Source { strings, symbols: shape.symbols, both_strands: shape.both_strands }
}

fn pieces(range: Range<usize>, size: usize) -> impl ExactSizeIterator<Item = Range<usize>> {
    let end = range.end;
    range.step_by(size).map(move |start| start..end.min(start + size))
}

fn longest_first<'a>(strings: &[Codes<'a>]) -> (Vec<usize>, Vec<Codes<'a>>) {
    let mut order: Vec<_> = (0..strings.len()).collect();
    order.sort_by_key(|&string| Reverse(strings[string].len()));
    let sorted = order.iter().map(|&string| strings[string]).collect();
    (order, sorted)
}

/// Runs of sorted strings, as many as `lanes` allows for the longest. One that is far longer than
/// the next goes without it.
fn groups(columns: &[Codes], lanes: impl Fn(usize) -> usize) -> Vec<Range<usize>> {
    let (mut groups, mut start) = (Vec::new(), 0);
    while let Some(longest) = columns.get(start) {
        let alike = |column: &&Codes| longest.len() <= 256 + 4 * column.len();
        let end =
            start + columns[start..].iter().take(lanes(longest.len())).take_while(alike).count();
        groups.push(start..end);
        start = end;
    }
    groups
}
