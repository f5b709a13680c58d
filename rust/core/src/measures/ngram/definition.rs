//! Which n-gram measures there are, with their parameters.

use super::formulas::{Affinity, Counts, Fisher, Heat, Hellinger, JsDivergence, Kl, Tsallis};
use super::recipe::Recipe;
use crate::features::substrings::Growth;

/// A kernel that is a plain sum over the n-grams that two strings share.
#[derive(Debug, Clone, Copy)]
pub struct CountKernel {
    pub name: &'static str,
    pub overlap: Overlap,
    /// Counts above this make no difference.
    pub cap: u32,
}

/// What an n-gram adds to a count kernel, given its counts `a` and `b`.
#[derive(Debug, Clone, Copy)]
pub enum Overlap {
    /// `min(a, b)`
    Min,
    /// `a · b`
    Product,
    /// `f(a) · f(b)`, where `f(0) = 0`.
    ProductOf(fn(f64) -> f64),
}

impl CountKernel {
    /// A row here, and a Python class that names it, make a new count kernel.
    pub const ALL: &[Self] = &[
        Self { name: "intersection", overlap: Overlap::Min, cap: u32::MAX },
        Self { name: "spectrum", overlap: Overlap::Product, cap: u32::MAX },
        Self { name: "presence", overlap: Overlap::Min, cap: 1 },
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|kernel| kernel.name == name)
    }

    /// How a string's value with itself grows with a count, if a suffix tree can follow that.
    pub(crate) fn growth(self) -> Option<Growth> {
        match (self.overlap, self.cap) {
            (Overlap::Min | Overlap::Product, 1) => Some(Growth::Flat),
            (Overlap::Min, u32::MAX) => Some(Growth::Linear),
            (Overlap::Product, u32::MAX) => Some(Growth::Quadratic),
            _ => None,
        }
    }

    /// Whether the feature map has a column for each level of a count, and not one for the count.
    pub fn is_unary(self) -> bool {
        matches!(self.overlap, Overlap::Min) && self.cap > 1
    }
}

impl PartialEq for CountKernel {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Weighting {
    Uniform,
    Length,
    Counts,
}

/// A measure at one order.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Definition {
    Counts(CountKernel),
    /// Jensen-Shannon is `q = 1`.
    JensenTsallis {
        q: f64,
        weighting: Weighting,
    },
    JsDivergence,
    Bhattacharyya {
        smoothing: f64,
        posterior: bool,
    },
    Hellinger,
    Heat {
        t: f64,
    },
    KlDivergence {
        smoothing: f64,
    },
    Fisher {
        smoothing: f64,
    },
}

impl Definition {
    pub const INTERSECTION: Self = Self::Counts(CountKernel::ALL[0]);
    pub const SPECTRUM: Self = Self::Counts(CountKernel::ALL[1]);
    pub const PRESENCE: Self = Self::Counts(CountKernel::ALL[2]);

    pub(super) fn recipe(self) -> Recipe {
        match self {
            Self::Counts(kernel) => Recipe::new(self, Counts(kernel.overlap)),
            Self::JensenTsallis { q, weighting } => Tsallis::recipe(self, q, weighting),
            Self::JsDivergence => Recipe::new(self, JsDivergence),
            Self::Bhattacharyya { smoothing, posterior } => {
                Recipe::new(self, Affinity::new(smoothing, posterior))
            }
            Self::Hellinger => Recipe::new(self, Hellinger::new()),
            Self::Heat { t } => Recipe::new(self, Heat::new(t)),
            Self::KlDivergence { smoothing } => Recipe::new(self, Kl::new(smoothing)),
            Self::Fisher { .. } => Recipe::new(self, Fisher),
        }
    }

    pub fn count_kernel(self) -> Option<CountKernel> {
        if let Self::Counts(kernel) = self { Some(kernel) } else { None }
    }

    /// Whether the value is the plain sum, so that all orders can share one.
    pub fn is_count_kernel(self) -> bool {
        self.count_kernel().is_some()
    }

    pub fn is_divergence(self) -> bool {
        matches!(self, Self::JsDivergence | Self::Hellinger | Self::KlDivergence { .. })
    }

    pub fn is_symmetric(self) -> bool {
        !matches!(self, Self::KlDivergence { .. })
    }

    /// The pseudo-count of a measure that learns a vocabulary.
    pub fn prior(self) -> Option<f64> {
        match self {
            Self::Bhattacharyya { smoothing, .. }
            | Self::KlDivergence { smoothing }
            | Self::Fisher { smoothing } => (smoothing > 0.0).then_some(smoothing),
            _ => None,
        }
    }

    /// Counts above this make no difference.
    pub fn count_cap(self) -> u32 {
        self.count_kernel().map_or(u32::MAX, |kernel| kernel.cap)
    }
}
