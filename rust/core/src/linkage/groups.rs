//! Groups of rows that are alike as a whole, not merely connected: average linkage.
//!
//! Only groups that a candidate edge connects are compared. An edge waits in a heap with its own
//! score. When its turn comes, it joins its groups if their mean score is as high, and otherwise
//! goes back with that mean.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::HashMap;

use super::Edge;
use super::table::{Table, keys_agree};
use crate::{Job, Result, memory};

/// How many rows stand for a group, so that a large one costs no more than a small one.
const MAX_SAMPLED_MEMBERS: usize = 6;
const MAX_REMEMBERED: usize = 1 << 21;

/// The edges that join the rows of `table` into groups, with their heights, highest first.
///
/// Those down to any height of at least `floor` give the groups for that threshold. An edge of
/// infinite score always joins. No other gives a group two different keys, or both rows of a pair
/// in `apart`.
pub fn merges(
    table: &Table,
    edges: &[Edge],
    apart: &[(u32, u32)],
    floor: f64,
    mut score: impl FnMut(u32, u32) -> Result<f64>,
    job: &Job,
) -> Result<Vec<Edge>> {
    let mut groups = Groups::new(table, apart)?;
    // The bits of numbers that are not negative are in the order of the numbers.
    let waiting = edges.iter().map(|&(a, b, own)| (own.to_bits(), Reverse((a, b))));
    let mut waiting = BinaryHeap::from(memory::collect(waiting)?);
    // With the sizes in the key, groups get another mean once they have grown.
    let mut means: HashMap<(u32, u32, usize), f64> = HashMap::default();
    let mut scores: HashMap<(u32, u32), f64> = HashMap::default();
    let mut found = Vec::new();
    job.begin("grouping", edges.len() as u64);
    while let Some((bits, Reverse((a, b)))) = waiting.pop() {
        let (height, (small, large)) = (f64::from_bits(bits), groups.of(a, b));
        if height < floor {
            break;
        }
        if small == large || height.is_finite() && !groups.may_join(small, large) {
            job.advance(1)?;
            continue;
        }
        let (x, y) = (&groups.members[small], &groups.members[large]);
        if height.is_finite() && y.len() > 1 {
            if scores.len() > MAX_REMEMBERED || means.len() > MAX_REMEMBERED {
                (scores, means) = Default::default();
            }
            let state = (small as u32, large as u32, x.len() + y.len());
            let mut mean = means.get(&state).copied();
            if mean.is_none() {
                let (mut sum, mut count) = (0.0, 0.0);
                for (s, t) in sampled(x).flat_map(|s| sampled(y).map(move |t| (s.min(t), s.max(t))))
                {
                    let own = scores.get(&(s, t)).map_or_else(|| score(s, t), |&own| Ok(own))?;
                    scores.insert((s, t), own);
                    (sum, count) = (sum + own, count + 1.0);
                }
                mean = Some(*means.entry(state).or_insert(sum / count));
            }
            if let Some(mean) = mean.filter(|&mean| mean < height) {
                waiting.push((mean.to_bits(), Reverse((a, b))));
                job.check()?;
                continue;
            }
        }
        groups.join(small, large)?;
        memory::push(&mut found, (a, b, height))?;
        job.advance(1)?;
    }
    Ok(found)
}

/// A group has the number of one of its rows.
struct Groups {
    numbers: Vec<u32>,
    members: Vec<Vec<u32>>,
    keys: Vec<u32>,
    width: usize,
    /// The rows that must stay out of a group.
    shunned: HashMap<usize, Vec<u32>>,
}

impl Groups {
    fn new(table: &Table, apart: &[(u32, u32)]) -> Result<Self> {
        let rows = table.cells.rows() as u32;
        let mut shunned: HashMap<usize, Vec<u32>> = HashMap::default();
        for &(a, b) in apart {
            shunned.entry(a as usize).or_default().push(b);
            shunned.entry(b as usize).or_default().push(a);
        }
        Ok(Self {
            numbers: memory::collect(0..rows)?,
            members: memory::collect((0..rows).map(|row| vec![row]))?,
            keys: memory::collect(table.cells.keys.iter().copied())?,
            width: table.cells.keys.len() / rows.max(1) as usize,
            shunned,
        })
    }

    /// The groups of two rows, the smaller first.
    fn of(&self, a: u32, b: u32) -> (usize, usize) {
        let mut pair = [a, b].map(|row| self.numbers[row as usize] as usize);
        pair.sort_by_key(|&group| (self.members[group].len(), group));
        pair.into()
    }

    fn may_join(&self, small: usize, large: usize) -> bool {
        let in_large = |row: &u32| self.numbers[*row as usize] as usize == large;
        keys_agree(&self.keys[small * self.width..][..self.width], &self.keys[large * self.width..])
            && !self.shunned.get(&small).is_some_and(|rows| rows.iter().any(in_large))
    }

    fn join(&mut self, small: usize, large: usize) -> Result<()> {
        for key in 0..self.width {
            let (from, to) = (small * self.width + key, large * self.width + key);
            self.keys[to] = self.keys[to].max(self.keys[from]);
        }
        if let Some(rows) = self.shunned.remove(&small) {
            self.shunned.entry(large).or_default().extend(rows);
        }
        let moved = std::mem::take(&mut self.members[small]);
        moved.iter().for_each(|&row| self.numbers[row as usize] = large as u32);
        memory::reserve(&mut self.members[large], moved.len())?;
        self.members[large].extend(moved);
        Ok(())
    }
}

fn sampled(members: &[u32]) -> impl Iterator<Item = u32> {
    let count = members.len().min(MAX_SAMPLED_MEMBERS);
    (0..count).map(move |i| members[i * members.len() / count])
}
