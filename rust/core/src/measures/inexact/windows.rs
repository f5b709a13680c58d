//! The sum, over all pairs of windows, of a weight that depends on their Hamming distance.
//!
//! The columns are cut into overlapping pieces without breaks, one for each byte lane. For each
//! symbol, a *plane* says where the pieces differ from it. Along a diagonal the distance is then
//! a sliding sum of plane entries, and a step is an addition, a look-up, a saturating addition and
//! a subtraction. Close windows are rare, so few diagonals reach 255; those are walked again and
//! their distances counted.
//!
//! The pieces are cyclic, which gives all diagonals one length. Past a piece's end stand *marks*,
//! entries so large that no window with one counts.

use std::cmp::Reverse;

use bytemuck::Zeroable;
use foldhash::HashMap;

use super::kernel::{Codes, Kernel, Pace, Shape, transposed};
use super::masks::Masks;
use super::sequences::{BREAK, Need};
use crate::features::patterns::Source;
use crate::simd::lanes::{BYTE_LANES, Bytes, Diagonals, TOGETHER};
use crate::symbols::other_strand;
use crate::{Job, Result, memory, simd};

/// The most windows in a piece. The planes of DNA then fit the first-level cache.
const PIECE: usize = 112;
/// The most saturated lanes that are quicker to walk again one by one.
const FEW_LANES: u8 = 2;
/// The most planes to keep.
const PLANES: usize = 512;

/// How the sum over pairs of windows is taken. Both ways give the same integers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Route {
    Cheapest,
    /// Pair by pair, in time that grows with the product of the lengths.
    Diagonals,
    /// As a sum of spectrum kernels, in time that grows with the number of masks.
    Masks,
}

pub struct Windows {
    n: usize,
    weights: Vec<u64>,
    /// The weights as saturated bytes, if a shuffle can hold them all.
    table: Option<[u8; 16]>,
    is_psd: bool,
    masks: Masks,
    route: Route,
}

impl Windows {
    pub fn new(n: usize, weights: Vec<u64>, is_psd: bool, route: Route) -> Self {
        let byte =
            |distance| weights.get(distance).map_or(0, |&weight: &u64| weight.min(255) as u8);
        let table = (weights.len() <= 16).then(|| std::array::from_fn(byte));
        Self { n, masks: Masks::new(n, &weights), weights, table, is_psd, route }
    }

    /// Pieces of at most `most` windows that have each window of `string` once.
    fn pieces<'a>(&self, string: Codes<'a>, most: usize) -> impl Iterator<Item = Codes<'a>> {
        let n = self.n;
        let stretches = string.split(|&code| code == BREAK).filter(move |codes| codes.len() >= n);
        stretches.flat_map(move |stretch| {
            let windows = stretch.len() - n + 1;
            let each = windows.div_ceil(windows.div_ceil(most));
            (0..windows).step_by(each).map(move |at| &stretch[at..windows.min(at + each) + n - 1])
        })
    }

    /// Adds each lane's sum over the pairs of windows of one piece of a row.
    #[inline(always)]
    fn add_piece(&self, cells: &Diagonals, tally: &mut Tally) {
        let mut sums = [0u16; BYTE_LANES];
        for first in (0..cells.period).step_by(TOGETHER) {
            let quick = self.table.as_ref().and_then(|table| cells.saturating_sums(first, table));
            for k in 0..TOGETHER {
                let Some(Bytes(quick)) = quick.as_ref().map(|quick| &quick[k]) else {
                    tally.count_in_all_lanes(cells, first + k);
                    continue;
                };
                let full = quick.iter().fold(0, |full, &sum| full + u8::from(sum == 255));
                if full > FEW_LANES {
                    tally.count_in_all_lanes(cells, first + k);
                    continue;
                }
                for (sum, &quick) in sums.iter_mut().zip(quick) {
                    *sum += u16::from(if quick == 255 { 0 } else { quick });
                }
                for lane in (0..BYTE_LANES).filter(|&lane| quick[lane] == 255).take(full.into()) {
                    tally.count_in_one_lane(cells, first + k, lane);
                }
            }
        }
        tally.weighted.iter_mut().zip(sums).for_each(|(total, sum)| *total += u64::from(sum));
    }
}

/// The sums of one row with each lane. A row has under 2^32 windows and a lane under 2^7.
struct Tally {
    weighted: [u64; BYTE_LANES],
    /// For each distance, the pairs that are not in `weighted`.
    pairs: Vec<[u64; BYTE_LANES]>,
    has_pairs: bool,
    distances: [Bytes; PIECE],
}

impl Tally {
    #[inline(always)]
    fn count_in_one_lane(&mut self, cells: &Diagonals, diagonal: usize, lane: usize) {
        let mut distance = 0;
        cells.walk(diagonal, |entering, leaving| {
            distance += usize::from(cells.planes[entering].0[lane]);
            let Some(leaving) = leaving else { return };
            if let Some(pairs) = self.pairs.get_mut(distance) {
                pairs[lane] += 1;
            }
            distance -= usize::from(cells.planes[leaving].0[lane]);
        });
        self.has_pairs = true;
    }

    #[inline(always)]
    fn count_in_all_lanes(&mut self, cells: &Diagonals, diagonal: usize) {
        let (mut window, mut windows) = ([0u8; BYTE_LANES], 0);
        cells.walk(
            diagonal,
            #[inline(always)]
            |entering, leaving| {
                let entering = &cells.planes[entering].0;
                window = std::array::from_fn(|lane| window[lane].wrapping_add(entering[lane]));
                let Some(leaving) = leaving.map(|at| &cells.planes[at].0) else { return };
                self.distances[windows] = Bytes(window);
                windows += 1;
                window = std::array::from_fn(|lane| window[lane].wrapping_sub(leaving[lane]));
            },
        );
        self.has_pairs = true;
        for (distance, pairs) in (0u8..).zip(&mut self.pairs) {
            let mut found = [0u8; BYTE_LANES];
            for window in &self.distances[..windows] {
                for (found, &other) in found.iter_mut().zip(&window.0) {
                    *found = found.wrapping_add(u8::from(other == distance));
                }
            }
            pairs.iter_mut().zip(found).for_each(|(pairs, found)| *pairs += u64::from(found));
        }
    }

    fn total(&self, lane: usize, weights: &[u64]) -> u128 {
        let pairs = self.pairs.iter().zip(weights).filter(|_| self.has_pairs);
        let rest = pairs.map(|(pairs, &weight)| u128::from(pairs[lane]) * u128::from(weight));
        u128::from(self.weighted[lane]) + rest.sum::<u128>()
    }

    fn clear(&mut self) {
        self.weighted.fill(0);
        if std::mem::take(&mut self.has_pairs) {
            self.pairs.fill([0; BYTE_LANES]);
        }
    }
}

/// One piece of a column in each lane, with the planes of the symbols that rows have asked for.
struct Group {
    codes: Vec<[u32; BYTE_LANES]>,
    /// The plane of a symbol that no piece has.
    marks: Vec<Bytes>,
    planes: Vec<Bytes>,
    starts: HashMap<u32, usize>,
}

impl Group {
    fn new(pieces: &[Codes], n: usize, mark: u8) -> Result<Self> {
        let codes = transposed(pieces)?;
        let period = (codes.len() + 1).next_multiple_of(TOGETHER);
        let mut marks = vec![Bytes([1; BYTE_LANES]); period];
        for lane in 0..BYTE_LANES {
            let end = pieces.get(lane).map_or(0, |piece| piece.len());
            // Any window that leaves the piece has a mark, and none has more than three.
            for at in (end..period).step_by(n).chain([period - 1]) {
                marks[at].0[lane] = mark;
            }
        }
        Ok(Self { codes, marks, planes: Vec::new(), starts: HashMap::default() })
    }

    /// Finds or makes the plane of each symbol of `piece`.
    #[inline(always)]
    fn look_up(&mut self, piece: Codes, starts: &mut Vec<usize>) -> Result<()> {
        if self.starts.len() + piece.len() > PLANES {
            self.starts.clear();
            self.planes.clear();
        }
        starts.clear();
        for &symbol in piece {
            let next = self.planes.len();
            let start = *self.starts.entry(symbol).or_insert(next);
            starts.push(start);
            if start == next {
                memory::reserve(&mut self.planes, self.marks.len() + TOGETHER)?;
                self.planes.extend(&self.marks);
                for (entry, codes) in self.planes[start..].iter_mut().zip(&self.codes) {
                    for (entry, &code) in entry.0.iter_mut().zip(codes) {
                        *entry -= u8::from(code == symbol);
                    }
                }
                self.planes.extend_from_within(start..start + TOGETHER - 1);
            }
        }
        Ok(())
    }
}

impl Kernel for Windows {
    fn lanes(&self) -> usize {
        BYTE_LANES
    }

    fn block(
        &self,
        rows: &[Codes],
        columns: &[Codes],
        values: &mut [f64],
        job: &Job,
    ) -> Result<()> {
        // Few columns are cut finer, to use more lanes.
        let longest = columns.iter().map(|column| column.len()).max().unwrap_or(0);
        let most = longest.div_ceil(BYTE_LANES / columns.len()).clamp(4, PIECE);
        let mut pieces = Vec::new();
        for (owner, column) in columns.iter().enumerate() {
            self.pieces(column, most)
                .try_for_each(|piece| memory::push(&mut pieces, (owner, piece)))?;
        }
        pieces.sort_unstable_by_key(|(_, piece)| Reverse(piece.len()));

        let mut totals = vec![0u128; values.len()];
        let mut tally = Tally {
            weighted: [0; BYTE_LANES],
            pairs: vec![[0; BYTE_LANES]; self.weights.len()],
            has_pairs: false,
            distances: [Bytes::zeroed(); PIECE],
        };
        let (mut starts, mut pace) = (Vec::new(), Pace::new(job));
        for pieces in pieces.chunks(BYTE_LANES) {
            let (owners, pieces): (Vec<_>, Vec<_>) = pieces.iter().copied().unzip();
            let mut group = Group::new(&pieces, self.n, self.weights.len() as u8)?;
            let period = group.marks.len();
            for (row, totals) in rows.iter().zip(totals.chunks_mut(columns.len())) {
                for piece in self.pieces(row, PIECE) {
                    simd::vectorised(
                        #[inline(always)]
                        || {
                            group.look_up(piece, &mut starts)?;
                            let (planes, n) = (&group.planes, self.n);
                            self.add_piece(
                                &Diagonals { planes, starts: &starts, period, n },
                                &mut tally,
                            );
                            pace.step(piece.len() * period)
                        },
                    )?;
                }
                for (lane, &owner) in owners.iter().enumerate() {
                    totals[owner] += tally.total(lane, &self.weights);
                }
                tally.clear();
            }
        }
        values.iter_mut().zip(totals).for_each(|(value, total)| *value = rounded(total));
        Ok(())
    }

    /// As one string, so that the sum is rounded only once.
    fn block_of_both_strands(
        &self,
        rows: &[Codes],
        columns: &[Codes],
        values: &mut [f64],
        job: &Job,
    ) -> Result<()> {
        let joined = |row: &Codes| {
            let mut both = other_strand(row)?;
            memory::reserve(&mut both, 1 + row.len())?;
            both.push(BREAK);
            both.extend_from_slice(row);
            Ok(both)
        };
        let rows = rows.iter().map(joined).collect::<Result<Vec<_>>>()?;
        self.block(&Vec::from_iter(rows.iter().map(Vec::as_slice)), columns, values, job)
    }

    fn cost(&self, row: f64, column: f64) -> f64 {
        let step = match (self.table, simd::level()) {
            (Some(_), simd::Level::Avx512) => 0.017,
            (Some(_), simd::Level::Avx2) => 0.03,
            _ => 0.017 * (2 + self.weights.len()) as f64,
        };
        row * column * step * (1.0 + self.n as f64 / PIECE as f64)
    }

    fn cost_alone(&self) -> f64 {
        1.5
    }

    fn need(&self) -> Need {
        Need { symbols: self.n, in_a_row: true }
    }

    fn is_psd(&self) -> bool {
        self.is_psd
    }

    fn shortcut_cost(&self, shape: Shape) -> Option<f64> {
        match self.route {
            Route::Cheapest => Some(self.masks.cost(shape)),
            Route::Diagonals => None,
            Route::Masks => Some(-1.0),
        }
    }

    fn shortcut(&self, source: Source, rows: usize, job: &Job) -> Result<Vec<f64>> {
        let totals = self.masks.totals(source, rows, job)?;
        memory::collect(totals.into_iter().map(rounded))
    }
}

/// `total as f64`, which is a library call, without it where the total is small.
fn rounded(total: u128) -> f64 {
    #[cold]
    #[inline(never)]
    fn large(total: u128) -> f64 {
        total as f64
    }
    i64::try_from(total).map_or_else(|_| large(total), |small| small as f64)
}
