//! The measures, each made of features and a formula, or computed pair by pair.

pub mod compression;
pub mod delta;
pub mod inexact;
pub mod ngram;
