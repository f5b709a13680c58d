//! Long paths of the suffix tree that many strings follow together.
//!
//! Among N variants of one string, each suffix passes a node wherever any variant differs, so rows
//! that list their nodes take N times the room of the text. For such a path, a *chain*, a row holds
//! only the depths at which its suffixes leave. Two suffixes share it as far as the first to leave.

use std::cmp::Reverse;

use super::tree::Node;
use crate::sparse::GRAIN;
use crate::{Job, Result, memory};

/// How many entries for nodes an exit must replace to be worth its while. It also means that no
/// set of this many strings, or fewer, has a chain.
const EXIT_COST: u32 = 3;

/// Where some suffix leaves a chain. Sorted, the exits of a chain are together, the deepest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Exit {
    pub chain: u32,
    pub depth: Reverse<u32>,
}

#[derive(Default)]
pub struct Chains {
    /// The node of each chain that is nearest the root.
    pub tops: Vec<u32>,
    /// One more than the chain of each node, or 0. It is empty if there are no chains.
    of_node: Vec<u32>,
}

/// A path that runs from a node to the child with the most suffixes, and so on down.
#[derive(Clone, Copy)]
struct HeavyPath {
    /// The parent of its highest node so far, and the suffixes below that node.
    parent: u32,
    occurrences: u32,
    bottom: u32,
    /// At most how many entries its nodes would have in all rows.
    entries: u64,
    /// The top that saves the most entries, and how many.
    top: u32,
    saving: u64,
}

impl Chains {
    /// The chains that save entries, or none if together they save under one for each symbol.
    ///
    /// A suffix meets at most log₂ of the text's length of heavy paths, and on average has a few
    /// entries for each, whether it is a chain or not. So the rows are O(n log n) for any text.
    pub fn choose(nodes: &[Node], strings: usize, least_depth: usize, job: &Job) -> Result<Self> {
        if strings <= EXIT_COST as usize {
            return Ok(Self::default());
        }
        let (mut open, mut chosen) = (Vec::<HeavyPath>::new(), Vec::new());
        let mut saving = 0;
        let mut close = |path: HeavyPath| {
            saving += path.saving;
            if path.saving > 0 {
                memory::push(&mut chosen, (path.bottom, path.top))
            } else {
                Ok(())
            }
        };
        for (id, node) in (0..).zip(nodes) {
            let (parent, occurrences) = (node.parent, node.occurrences());
            let mut path = match open.pop_if(|below| below.parent == id) {
                Some(below) => HeavyPath { parent, occurrences, ..below },
                None => {
                    HeavyPath { parent, occurrences, bottom: id, entries: 0, top: id, saving: 0 }
                }
            };
            if node.depth as usize >= least_depth {
                path.entries += u64::from(occurrences).min(strings as u64);
                let exits = u64::from(EXIT_COST) * u64::from(occurrences);
                if path.entries > exits + path.saving {
                    (path.top, path.saving) = (id, path.entries - exits);
                }
            }
            match open.last_mut().filter(|sibling| sibling.parent == parent) {
                Some(sibling) if sibling.occurrences >= occurrences => close(path)?,
                Some(sibling) => close(std::mem::replace(sibling, path))?,
                None => memory::push(&mut open, path)?,
            }
            if id as usize % GRAIN == GRAIN - 1 {
                job.check()?;
            }
        }
        open.into_iter().try_for_each(close)?;
        if saving <= u64::from(nodes[nodes.len() - 1].occurrences()) {
            return Ok(Self::default());
        }

        let (mut of_node, mut marked) = (memory::zeroed(nodes.len())?, 0);
        for (number, &(bottom, top)) in (1..).zip(&chosen) {
            let up = |&id: &u32| (id != top).then(|| nodes[id as usize].parent);
            for id in std::iter::successors(Some(bottom), up) {
                of_node[id as usize] = number;
                marked += 1;
                if marked % GRAIN == 0 {
                    job.check()?;
                }
            }
        }
        Ok(Self { tops: memory::collect(chosen.iter().map(|&(_, top)| top))?, of_node })
    }

    /// The chain that a node is on.
    #[inline]
    pub fn of(&self, node: u32) -> Option<u32> {
        self.of_node.get(node as usize)?.checked_sub(1)
    }

    /// The node that stands for `node` in a walk to the root: the top of its chain, or itself.
    #[inline]
    pub fn contracted(&self, node: u32) -> u32 {
        self.of(node).map_or(node, |chain| self.tops[chain as usize])
    }

    /// Notes that `count` suffixes go no deeper than `depth` along `node`'s chain, if it has one.
    #[inline]
    pub fn leave(&self, node: u32, depth: u32, count: u32, exits: &mut Vec<Exit>) -> Result<()> {
        if let Some(chain) = self.of(node) {
            memory::reserve(exits, count as usize)?;
            exits
                .extend(std::iter::repeat_n(Exit { chain, depth: Reverse(depth) }, count as usize));
        }
        Ok(())
    }
}
