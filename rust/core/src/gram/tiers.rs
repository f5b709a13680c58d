//! The cost model: how each feature is best stored, given the strings that have it.
//!
//! Costs are rough processor cycles. They decide speed alone, never a result, and depend on the
//! columns alone, so a row is summed in the same order whatever its batch and the thread count.

use super::bits::TILE;
use super::term::Term;
use crate::sparse::Entry;

/// Finding a list or a dense column and leaving its loop.
const VISIT: f64 = 25.0;
/// Adding one bit column to one tile, and noting it in a row's plan.
const BIT_COLUMN: f64 = 4.0;
const PLANNING: f64 = 3.0;
/// Features of fewer strings are always lists.
const FEWEST_STRINGS: usize = 12;
/// The most unary levels. Counts that go on beyond are better served by a dense column.
const MOST_LEVELS: usize = 63;
/// A dense column may be this many times longer than the list that it replaces.
const SPARSEST_DENSE: usize = 6;

/// How a count becomes bits. Whatever the first `levels` bits leave out stays in a list, the rest.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Coding {
    /// Bit `l` says that the count exceeds `l`, so common bits add up to the smaller count.
    Unary,
    /// Bit `l` is that of the count in base 2.
    Binary,
    /// Bit `l` says that the count is `l + 1`. All pairs of two given counts have the same term.
    Classes,
}

impl Coding {
    pub fn of(term: &Term) -> Self {
        match term {
            Term::Min => Self::Unary,
            Term::Product => Self::Binary,
            _ => Self::Classes,
        }
    }

    /// The bits of a count, and what is left for the rest.
    #[inline(always)]
    pub fn split(self, count: u32, levels: u32) -> (u64, u32) {
        match self {
            Self::Unary => ((1 << count.min(levels)) - 1, count.saturating_sub(levels)),
            Self::Binary => {
                let low = u64::from(count) & ((1 << levels) - 1);
                (low, count - low as u32)
            }
            Self::Classes if count <= levels => (1 << (count - 1), 0),
            Self::Classes => (0, count),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tier {
    List,
    Bits { levels: u32, rest: u32 },
    Dense,
}

#[derive(Debug, Clone, Copy)]
pub struct Costs {
    pub coding: Coding,
    /// One entry of a list.
    pub hit: f64,
    /// Turning one group of bit columns into sums, for each string.
    pub group: f64,
    /// One string of a dense column.
    dense_cell: f64,
    pub most_classes: usize,
    strings: usize,
    /// The fewest strings that a bit column has to take out of a list.
    enough: usize,
}

fn bit_column(strings: usize) -> f64 {
    strings.div_ceil(TILE) as f64 * BIT_COLUMN + PLANNING
}

impl Costs {
    /// `groupable` says whether many features have the same weight, without which bits are useless.
    /// `narrow` says that sums will be made in 16 bits.
    pub fn new(term: &Term, strings: usize, groupable: bool, narrow: bool) -> Self {
        let (hit, dense_cell, group, most_classes) = match term {
            Term::Min if narrow => (1.2, 0.09, 0.3, 0),
            Term::Min => (1.5, 0.09, 0.3, 0),
            Term::Product if narrow => (0.7, f64::INFINITY, 0.3, 0),
            Term::Product => (1.7, 0.3, 0.3, 0),
            Term::Separable { .. } => (2.0, 0.3, 0.5, 2),
            Term::Entropy(_) if term.is_scaled() => (10.0, 3.5, 7.0, 3),
            Term::Entropy(_) => (10.0, 2.5, 0.5, 3),
        };
        let group = if groupable { group } else { f64::INFINITY };
        let enough = FEWEST_STRINGS.max((bit_column(strings) / f64::min(hit, 2.0)) as usize);
        Self { coding: Coding::of(term), hit, group, dense_cell, most_classes, strings, enough }
    }

    /// The cheapest tier, supposing that the rows are like the columns, and the largest count.
    #[inline(always)]
    pub fn tier(&self, list: &[Entry]) -> (Tier, u32) {
        if list.len() < self.enough {
            return (Tier::List, 0);
        }
        let column = bit_column(self.strings);
        let largest = list.iter().fold(0, |largest, entry| entry.count.max(largest));
        let most_levels =
            if self.coding == Coding::Classes { self.most_classes } else { MOST_LEVELS };
        let (mut levels, mut rest, mut reached) = (0, list.len(), 0);
        while levels < most_levels && rest >= self.enough {
            levels += 1;
            reached += rest;
            let most = match self.coding {
                Coding::Binary => ((1u64 << levels) - 1) as u32,
                _ => levels as u32,
            };
            rest = match most < largest {
                true => {
                    list.iter().map(|entry| u32::from(entry.count > most)).sum::<u32>() as usize
                }
                false => 0,
            };
        }

        let walk = |rows: usize, hits: usize| rows as f64 * (hits as f64 * self.hit + VISIT);
        let all = list.len();
        let by_bits = match self.coding {
            _ if self.group.is_infinite() => f64::INFINITY,
            Coding::Unary => reached as f64 * column + walk(rest, rest),
            Coding::Binary => ((all + reached) / 2 * levels) as f64 * column + walk(all, rest),
            Coding::Classes => {
                ((all - rest) * levels) as f64 * column + walk(all - rest, rest) + walk(rest, all)
            }
        };
        let fits = self.coding != Coding::Unary || largest <= u16::MAX.into();
        let by_dense = match fits && all * SPARSEST_DENSE >= self.strings {
            true => all as f64 * (self.strings as f64 * self.dense_cell + VISIT),
            false => f64::INFINITY,
        };
        let tier = if by_bits.min(by_dense) >= walk(all, all) {
            Tier::List
        } else if by_bits <= by_dense {
            Tier::Bits { levels: levels as u32, rest: rest as u32 }
        } else {
            Tier::Dense
        };
        (tier, largest)
    }
}
