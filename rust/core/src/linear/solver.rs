//! Dual coordinate descent (Hsieh et al., 2008) for the squared and the squared hinge loss.
//!
//! It minimises `Σ loss(target_i, w·x_i + b) / ridge_i + |w|²`. Each output of each problem is a
//! lane, and a pass over the rows serves up to 16 lanes at once. A lane never looks at another, so
//! the results do not depend on how the lanes are shared among threads.
//!
//! The intercept is not penalised, which makes the dual coefficients sum to 0. Under that constraint
//! the rows may be centred, which speeds convergence, and an augmented Lagrangian enforces it.

use super::design::{Centre, Design, Rows};
use super::vectors::{Row, Table};
use crate::{Error, Job, Result, memory, simd};

const MOST_EPOCHS: u64 = 500;
/// What the progress bar takes for the usual number.
const USUAL_EPOCHS: u64 = 12;
/// Under the hinge loss, a row this far beyond its margin is visited only in every third epoch.
const SAFE_MARGIN: f64 = 1.05;

pub struct Problem<'a> {
    /// `outputs` numbers for each row: ±1 under the hinge loss.
    pub targets: &'a [f32],
    pub outputs: usize,
    /// For each row, the penalty over the row's weight. Infinity holds the row out.
    pub ridges: &'a [f64],
    pub hinge: bool,
    pub idf: bool,
    /// Stop when an epoch gains less than this share of all that has been gained.
    pub tolerance: f64,
    /// The pieces to score.
    pub pieces: &'a [u32],
}

/// Each vector has `outputs` numbers for each of its rows.
#[derive(Default)]
pub struct Solution {
    /// For each row or, if some are held out, for none.
    pub duals: Vec<f32>,
    pub intercepts: Vec<f64>,
    /// For each row that is held out, and then for each piece.
    pub scores: Vec<f32>,
    pub converged: bool,
}

impl Problem<'_> {
    fn held_out(&self) -> impl Iterator<Item = usize> {
        (0..self.ridges.len()).filter(|&row| self.ridges[row].is_infinite())
    }
}

#[derive(Clone, Copy)]
struct Lane<'a> {
    problem: &'a Problem<'a>,
    number: usize,
    output: usize,
}

pub fn solve(
    design: &Design,
    pieces: &Rows,
    problems: &[Problem],
    seed: u64,
    job: &Job,
) -> Result<Vec<Solution>> {
    let rows = design.rows.len();
    let (mut lanes, mut solutions) = ([Vec::new(), Vec::new()], Vec::new());
    for (number, problem) in problems.iter().enumerate() {
        let &Problem { outputs, ridges, .. } = problem;
        let held_out = problem.held_out().count();
        if (problem.targets.len(), ridges.len()) != (rows * outputs, rows)
            || held_out == rows
            || !ridges.iter().all(|&ridge| ridge > 0.0)
            || problem.pieces.iter().any(|&piece| piece as usize >= pieces.len())
        {
            return Err(Error::Invalid("a problem does not fit its design".into()));
        }
        let own = (0..outputs).map(|output| Lane { problem, number, output });
        lanes[usize::from(problem.idf)].extend(own);
        solutions.push(Solution {
            duals: memory::zeroed(if held_out == 0 { rows * outputs } else { 0 })?,
            intercepts: memory::zeroed(outputs)?,
            scores: memory::zeroed((held_out + problem.pieces.len()) * outputs)?,
            converged: true,
        });
    }
    // Narrow blocks are quicker each, and wide ones quicker in all.
    let blocks = |width: usize| lanes.iter().map(|l| l.len().div_ceil(width)).sum::<usize>();
    let width = [1, 4, 8].into_iter().find(|&w| blocks(w) <= job.threads()).unwrap_or(16);
    let blocks: Vec<_> = lanes.iter().flat_map(|lanes| lanes.chunks(width)).collect();
    job.begin("learning", blocks.len() as u64 * USUAL_EPOCHS);
    let solutions = std::sync::Mutex::new(solutions);
    job.map(blocks, |lanes| {
        let task = Task { design, centre: design.centre(lanes[0].problem.idf)?, lanes, job };
        let run = match lanes.len() {
            1 => Task::run::<1>,
            2..=4 => Task::run::<4>,
            5..=8 => Task::run::<8>,
            _ => Task::run::<16>,
        };
        run(&task, pieces, seed, &solutions)
    })?;
    Ok(solutions.into_inner().unwrap())
}

struct Task<'a> {
    design: &'a Design,
    centre: &'a Centre,
    lanes: &'a [Lane<'a>],
    job: &'a Job,
}

/// One lane's sums over its dual coefficients, and its multiplier.
#[derive(Clone, Copy, Default)]
struct Sums {
    duals: f64,
    with_centre: f64,
    multiplier: f64,
    /// The weight of the constraint's square.
    stiffness: f64,
    gained: f64,
    gained_in_all: f64,
}

impl Sums {
    /// What the centring and the intercept add to `w·x`, given the row's product with the centre.
    #[inline(always)]
    fn shift(&self, with_centre: f64, centre: &Centre) -> f64 {
        self.duals * (centre.squared_norm + self.stiffness - with_centre) - self.with_centre
            + self.multiplier
    }
}

struct State<const W: usize> {
    weights: Table<W>,
    duals: Vec<[f32; W]>,
    /// For each row, a bit for each lane that learns from it, and for each that has no need to.
    trained: Vec<u16>,
    resting: Vec<u16>,
    sums: [Sums; W],
}

impl Task<'_> {
    fn run<const W: usize>(
        &self,
        pieces: &Rows,
        seed: u64,
        solutions: &std::sync::Mutex<Vec<Solution>>,
    ) -> Result<()> {
        let mut state = self.start::<W>()?;
        let mut order = memory::collect(0..self.design.rows.len() as u32)?;
        let mut visited = memory::with_capacity(order.len())?;
        let (mut random, mut epoch) = (fastrand::Rng::with_seed(seed), 0);
        let mut running = u16::MAX >> (16 - self.lanes.len());
        while running != 0 && epoch < MOST_EPOCHS {
            random.shuffle(&mut order);
            let is_whole = epoch < 2 || epoch % 3 == 1;
            let awake = |&row: &u32| {
                let resting = if is_whole { 0 } else { state.resting[row as usize] };
                (row, running & state.trained[row as usize] & !resting)
            };
            visited.clear();
            visited.extend(order.iter().map(awake).filter(|&(_, lanes)| lanes != 0));
            simd::vectorised(
                #[inline(always)]
                || self.epoch(&mut state, &visited),
            )?;
            for (at, (lane, sums)) in self.lanes.iter().zip(&mut state.sums).enumerate() {
                if running & 1 << at == 0 {
                    continue;
                }
                let gained = std::mem::take(&mut sums.gained);
                sums.gained_in_all += gained;
                let is_done = gained <= lane.problem.tolerance * sums.gained_in_all;
                if is_done && (is_whole || !lane.problem.hinge) {
                    running &= !(1 << at);
                } else {
                    sums.multiplier += sums.stiffness * sums.duals;
                }
            }
            epoch += 1;
            self.job.advance(u64::from(epoch < USUAL_EPOCHS))?;
        }
        self.job.advance(USUAL_EPOCHS - epoch.min(USUAL_EPOCHS - 1))?;
        simd::vectorised(
            #[inline(always)]
            || self.finish(&mut state, running, pieces, solutions),
        )
    }

    fn start<const W: usize>(&self) -> Result<State<W>> {
        let rows = self.design.rows.len();
        let (mut trained, mut all_sums) = (memory::zeroed(rows)?, [Sums::default(); W]);
        for (at, (lane, sums)) in self.lanes.iter().zip(&mut all_sums).enumerate() {
            let (mut weight, mut total, mut count) = (0.0, 0.0, 0.0);
            for (row, ridge) in lane.problem.ridges.iter().enumerate().filter(|r| r.1.is_finite()) {
                trained[row] |= 1 << at;
                weight += 1.0 / ridge;
                total += lane.target(row) / ridge;
                count += 1.0;
            }
            sums.multiplier = total / weight;
            // Stiff enough to hold the sum of all rows, and slight beside each row's own curvature.
            sums.stiffness = (self.centre.spread + count / weight) * f64::max(0.02, 2.0 / count);
        }
        Ok(State {
            weights: Table::new(self.design.space.columns, self.job)?,
            duals: memory::zeroed(rows)?,
            trained,
            resting: memory::zeroed(rows)?,
            sums: all_sums,
        })
    }

    #[inline(always)]
    fn epoch<const W: usize>(&self, state: &mut State<W>, visited: &[(u32, u16)]) -> Result<()> {
        let (rows, idf) = (&self.design.rows, self.lanes[0].problem.idf);
        let (weights, mut unchecked) = (state.weights.lanes(), 0);
        for (position, &(row, awake)) in visited.iter().enumerate() {
            let (row, own) = (row as usize, self.centre.rows[row as usize]);
            let (sparse, duals) = (rows.row(row, idf), &mut state.duals[row]);
            let next = visited.get(position + 1).map_or(row, |&(next, _)| next as usize);
            let next = rows.row(next, idf);
            for at in (0..128).step_by(16) {
                simd::prefetch(next.columns, at);
                simd::prefetch(next.values, at);
            }
            let products = sparse.dot(weights);
            let mut steps = [0.0; W];
            for (at, lane) in self.lanes.iter().enumerate().filter(|(at, _)| awake & 1 << at != 0) {
                let (sums, dual) = (&mut state.sums[at], f64::from(duals[at]));
                let (target, ridge) = (lane.target(row), lane.problem.ridges[row]);
                let score =
                    products[at] + own.private * dual + sums.shift(own.with_centre, self.centre);
                let curvature = own.squared_distance + sums.stiffness + ridge;
                let mut better = (dual + (target - score - ridge * dual) / curvature) as f32;
                if lane.problem.hinge {
                    better = if f64::from(better) * target > 0.0 { better } else { 0.0 };
                    let rests = better == 0.0 && score * target > SAFE_MARGIN;
                    state.resting[row] = state.resting[row] & !(1 << at) | u16::from(rests) << at;
                }
                let step = f64::from(better) - dual;
                (duals[at], steps[at]) = (better, step as f32);
                sums.duals += step;
                sums.with_centre += step * own.with_centre;
                sums.gained += step * step * curvature;
            }
            if steps != [0.0; W] {
                sparse.add_to(weights, steps, next);
            }
            unchecked += sparse.columns.len() + 64;
            if unchecked > 1 << 18 {
                unchecked = 0;
                self.job.check()?;
            }
        }
        Ok(())
    }

    /// Folds the centring into the coefficients and the intercept, and scores what was held out.
    #[inline(always)]
    fn finish<const W: usize>(
        &self,
        state: &mut State<W>,
        running: u16,
        pieces: &Rows,
        solutions: &std::sync::Mutex<Vec<Solution>>,
    ) -> Result<()> {
        let (rows, idf) = (&self.design.rows, self.lanes[0].problem.idf);
        let (weights, step) = (state.weights.lanes(), self.centre.step);
        let shares = state.sums.map(|sums| (-sums.duals / rows.len().div_ceil(step) as f64) as f32);
        let intercepts = state.sums.map(|sums| sums.shift(0.0, self.centre));
        for row in (0..rows.len()).step_by(step) {
            rows.row(row, idf).add_to(weights, shares, Row::EMPTY);
            state.duals[row].iter_mut().zip(shares).for_each(|(dual, share)| *dual += share);
            self.job.check()?;
        }
        // Held-out rows are scored as new ones would be, which keep no n-gram in the model.
        weights[self.design.by_class.solid()..].fill([0.0; W]);
        let mut first = 0;
        for lanes in self.lanes.chunk_by(|a, b| a.number == b.number) {
            let (Lane { problem, number, output }, span) = (lanes[0], first..first + lanes.len());
            let held_out = problem.held_out().map(|row| rows.row(row, idf));
            let mut scores = Vec::new();
            for row in held_out.chain(problem.pieces.iter().map(|&p| pieces.row(p as usize, idf))) {
                let products = row.dot(weights);
                let all: [f32; W] =
                    std::array::from_fn(|at| (products[at] + intercepts[at]) as f32);
                memory::push(&mut scores, all)?;
                self.job.check()?;
            }
            let solution = &mut solutions.lock().unwrap()[number];
            let outputs = output..output + lanes.len();
            for (all, own) in [(&mut solution.scores, &scores), (&mut solution.duals, &state.duals)]
            {
                for (all, own) in all.chunks_mut(problem.outputs).zip(own) {
                    all[outputs.clone()].copy_from_slice(&own[span.clone()]);
                }
            }
            solution.intercepts[outputs].copy_from_slice(&intercepts[span.clone()]);
            solution.converged &= span.clone().all(|at| running & 1 << at == 0);
            first = span.end;
        }
        Ok(())
    }
}

impl Lane<'_> {
    #[inline(always)]
    fn target(&self, row: usize) -> f64 {
        self.problem.targets[row * self.problem.outputs + self.output].into()
    }
}
