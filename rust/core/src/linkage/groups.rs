//! Groups of rows that are alike as a whole, not merely connected.

use foldhash::HashSet;

use super::Edge;
use crate::{Job, Result, memory};

/// How many rows speak for a group, so that a large one costs no more than a small one.
const SPEAKERS: usize = 16;

/// Gives each of `rows` rows the number of one row of its group.
///
/// `edges` come best first. Each joins its two groups if the mean score between their rows
/// reaches `threshold`.
pub fn group(
    rows: usize,
    edges: &[Edge],
    threshold: f64,
    mut score: impl FnMut(u32, u32) -> Result<f64>,
    job: &Job,
) -> Result<Vec<u32>> {
    let mut groups = memory::collect(0..rows as u32)?;
    let mut members = memory::collect((0..rows as u32).map(|row| vec![row]))?;
    // With the sizes in the key, groups get another chance once they have grown.
    let mut refused = HashSet::default();
    job.begin("grouping", edges.len() as u64);
    for &(a, b, _) in edges {
        job.advance(1)?;
        let mut pair = [a, b].map(|row| groups[row as usize] as usize);
        pair.sort_by_key(|&group| (members[group].len(), group));
        let [small, large] = pair;
        let key = (pair, members[small].len() + members[large].len());
        if small == large || refused.contains(&key) {
            continue;
        }
        let mut surplus = 0.0;
        if members[large].len() > 1 {
            for x in speakers(&members[small]) {
                for y in speakers(&members[large]) {
                    surplus += score(x, y)? - threshold;
                }
            }
        }
        if surplus < 0.0 {
            refused.insert(key);
            continue;
        }
        let moved = std::mem::take(&mut members[small]);
        moved.iter().for_each(|&row| groups[row as usize] = large as u32);
        memory::reserve(&mut members[large], moved.len())?;
        members[large].extend(moved);
    }
    Ok(groups)
}

fn speakers(members: &[u32]) -> impl Iterator<Item = u32> {
    let count = members.len().min(SPEAKERS);
    (0..count).map(move |i| members[i * members.len() / count])
}
