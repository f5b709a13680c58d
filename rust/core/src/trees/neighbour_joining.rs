//! Neighbour joining (Saitou and Nei, 1987), in the form of Studier and Keppler.

use crate::{Job, Result, memory};

/// Two nodes, and the lengths of their branches. Leaves are numbered first, and then the joins.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Join {
    pub nodes: [usize; 2],
    pub lengths: [f64; 2],
}

/// The `count - 1` joins of a symmetric matrix. The last halves the branch that is left.
///
/// A length can be negative if the distances fit no tree. Takes O(count³) time.
///
/// ```
/// use gramian_core::{Job, trees::neighbour_joining};
/// let joins = neighbour_joining(vec![0., 3., 4., 3., 0., 5., 4., 5., 0.], 3, &Job::default())?;
/// assert_eq!((joins[0].nodes, joins[0].lengths), ([1, 0], [2.0, 1.0]));
/// # Ok::<(), gramian_core::Error>(())
/// ```
pub fn neighbour_joining(mut distances: Vec<f64>, count: usize, job: &Job) -> Result<Vec<Join>> {
    let mut nodes = memory::collect(0..count)?;
    let mut sums = memory::collect(distances.chunks(count.max(1)).map(|row| row.iter().sum()))?;
    let mut joins = memory::with_capacity(count)?;
    // The nodes that are left have the first `left` rows and columns.
    for left in (2..=count).rev() {
        job.check()?;
        let (i, j) = closest(&distances, count, &sums[..left]);
        let between = distances[i * count + j];
        let lead = if left > 2 { (sums[i] - sums[j]) / (left - 2) as f64 } else { 0.0 };
        let lengths = [(between + lead) / 2.0, (between - lead) / 2.0];
        joins.push(Join { nodes: [nodes[i], nodes[j]], lengths });

        (nodes[j], sums[j]) = (count + joins.len() - 1, 0.0);
        for k in (0..left).filter(|&k| k != i && k != j) {
            let both = distances[i * count + k] + distances[j * count + k];
            let joined = (both - between) / 2.0;
            (distances[j * count + k], distances[k * count + j]) = (joined, joined);
            sums[k] += joined - both;
            sums[j] += joined;
        }
        let last = left - 1;
        (nodes[i], sums[i]) = (nodes[last], sums[last]);
        for k in (0..last).filter(|&k| k != i) {
            let moved = distances[last * count + k];
            (distances[i * count + k], distances[k * count + i]) = (moved, moved);
        }
    }
    Ok(joins)
}

/// The first pair `i > j` that is closest, once each one's distance from all others is taken off.
fn closest(distances: &[f64], stride: usize, sums: &[f64]) -> (usize, usize) {
    let others = (sums.len() - 2) as f64;
    let (mut best, mut least) = ((1, 0), f64::INFINITY);
    for (i, own) in sums.iter().enumerate() {
        let mut bound = least + own;
        for (j, (distance, sum)) in distances[i * stride..][..i].iter().zip(sums).enumerate() {
            let value = others * distance - sum;
            if value < bound {
                (best, least, bound) = ((i, j), value - own, value);
            }
        }
    }
    best
}
