//! Counting along the paths of a tree, in time that follows the nodes visited and not the tree.

use foldhash::HashMap;

use crate::sparse::GRAIN;
use crate::{Error, Job, Result, memory};

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub struct Visited {
    pub node: u32,
    /// The walks that started at this node or, after [`Paths::sum_up`], at or below it.
    pub count: u32,
    parent: u32,
}

/// The union of some paths towards the root.
#[derive(Default)]
pub struct Paths {
    pub visited: Vec<Visited>,
    slots: HashMap<u32, u32>,
    /// Where each walk's new nodes start in `visited`.
    walks: Vec<u32>,
    steps: usize,
}

impl Paths {
    pub fn clear(&mut self) {
        // Clearing a table costs its capacity, which a long string may have left large.
        self.slots.clear();
        self.slots.shrink_to(4 * self.visited.len().max(256));
        self.visited.clear();
        self.walks.clear();
    }

    /// Counts one walk up from `start`, and returns where `start` is in `visited`.
    pub fn walk(
        &mut self,
        start: u32,
        parent_of: impl Fn(u32) -> Option<u32>,
        job: &Job,
    ) -> Result<u32> {
        let known = self.visited.len() as u32;
        let (mut next, mut first) = (Some(start), NONE);
        while let Some(node) = next {
            let fresh = self.visited.len() as u32;
            self.slots
                .try_reserve(1)
                .map_err(|_| Error::OutOfMemory { bytes: 20 * fresh as usize })?;
            let slot = *self.slots.entry(node).or_insert(fresh);
            match first {
                NONE => first = slot,
                _ => self.visited[fresh as usize - 1].parent = slot,
            }
            self.steps += 1;
            if self.steps.is_multiple_of(GRAIN / 4) {
                job.check()?;
            }
            if slot != fresh {
                break;
            }
            memory::push(&mut self.visited, Visited { node, count: 0, parent: NONE })?;
            next = parent_of(node);
        }
        if first == known {
            memory::push(&mut self.walks, known)?;
        }
        self.visited[first as usize].count += 1;
        Ok(first)
    }

    /// A walk only joins earlier ones, so taking them last to first has children before parents.
    pub fn sum_up(&mut self) {
        let mut end = self.visited.len();
        for &start in self.walks.iter().rev() {
            for slot in start as usize..end {
                let Visited { count, parent, .. } = self.visited[slot];
                if parent != NONE {
                    self.visited[parent as usize].count += count;
                }
            }
            end = start as usize;
        }
    }
}
