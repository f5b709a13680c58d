//! The one-to-one matching of largest total score, where a node may stand for many equal rows.
//!
//! That is a transportation problem, which needs one edge for two such nodes where an assignment
//! solver would need one for each two rows. We solve it by successive shortest paths: each left
//! node in turn sends its rows along the cheapest way to a free right row, or to staying unmatched.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Edge;
use crate::{Job, Result, memory};

/// Costs are integers, so that rounding cannot make a cycle look like a gain.
const SCALE: f64 = (1u64 << 44) as f64;

/// How many rows each edge matches, given how many rows each `left` and `right` node has.
pub fn assign(left: &[u32], right: &[u32], edges: &[Edge], job: &Job) -> Result<Vec<u32>> {
    // Nodes are the left ones, the right ones, and last the one for unmatched rows.
    let unmatched = left.len() + right.len();
    let mut network = Network {
        arcs: memory::with_capacity(2 * (edges.len() + left.len()))?,
        leaving: memory::filled(unmatched + 1, Vec::new())?,
        free: memory::zeroed(unmatched + 1)?,
        prices: memory::zeroed(unmatched + 1)?,
        reached: memory::filled(unmatched + 1, (i64::MAX, 0))?,
    };
    network.free[left.len()..unmatched].copy_from_slice(right);
    network.free[unmatched] = u32::MAX;
    for &(a, b, score) in edges {
        network.connect(a as usize, left.len() + b as usize, 1.0 - score)?;
    }
    (0..left.len()).try_for_each(|node| network.connect(node, unmatched, 1.0))?;

    job.begin("assigning", left.len() as u64);
    for (node, &rows) in left.iter().enumerate() {
        let mut waiting = rows;
        while waiting > 0 {
            waiting -= network.send(node, waiting, job)?;
        }
        job.advance(1)?;
    }
    memory::collect((0..edges.len()).map(|edge| network.arcs[2 * edge + 1].room))
}

/// Arc `i ^ 1` is the way back along arc `i`.
struct Arc {
    to: usize,
    cost: i64,
    room: u32,
}

struct Network {
    arcs: Vec<Arc>,
    leaving: Vec<Vec<usize>>,
    /// How many more rows may end at each node.
    free: Vec<u32>,
    /// Keep every cost that the search sees from being negative.
    prices: Vec<i64>,
    /// During a search, each node's distance and the arc that leads to it.
    reached: Vec<(i64, usize)>,
}

impl Network {
    fn connect(&mut self, from: usize, to: usize, cost: f64) -> Result<()> {
        let cost = (cost * SCALE) as i64;
        for (from, to, cost, room) in [(from, to, cost, u32::MAX), (to, from, -cost, 0)] {
            memory::push(&mut self.leaving[from], self.arcs.len())?;
            self.arcs.push(Arc { to, cost, room });
        }
        Ok(())
    }

    /// Sends up to `rows` rows from `source` along the cheapest path, and says how many.
    fn send(&mut self, source: usize, rows: u32, job: &Job) -> Result<u32> {
        let mut touched = vec![source];
        let mut queue = BinaryHeap::from([Reverse((0, true, source))]);
        self.reached[source].0 = 0;
        let (length, end) = loop {
            let Reverse((distance, full, node)) = queue.pop().expect("a row can stay unmatched");
            if !full {
                break (distance, node);
            }
            if distance > self.reached[node].0 {
                continue;
            }
            job.advance(0)?;
            for &index in &self.leaving[node] {
                let Arc { to, cost, room } = self.arcs[index];
                let further = distance + cost + self.prices[node] - self.prices[to];
                if room > 0 && further < self.reached[to].0 {
                    memory::push(&mut touched, to)?;
                    self.reached[to] = (further, index);
                    queue.push(Reverse((further, self.free[to] == 0, to)));
                }
            }
        };

        let (mut path, mut node) = (Vec::new(), end);
        while node != source {
            let arc = self.reached[node].1;
            memory::push(&mut path, arc)?;
            node = self.arcs[arc ^ 1].to;
        }
        let sent =
            path.iter().map(|&arc| self.arcs[arc].room).fold(rows.min(self.free[end]), u32::min);
        for arc in path {
            self.arcs[arc].room -= sent;
            self.arcs[arc ^ 1].room += sent;
        }
        self.free[end] -= sent;
        for node in touched {
            let distance = std::mem::replace(&mut self.reached[node].0, i64::MAX);
            self.prices[node] -= (length - distance).max(0);
        }
        Ok(sent)
    }
}
