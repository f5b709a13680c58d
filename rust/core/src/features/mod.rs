//! Which features a string has, whatever formula will sum them.

pub(crate) mod count;
mod orders;
pub(crate) mod patterns;
pub(crate) mod shared;
pub(crate) mod space;
pub(crate) mod substrings;
pub(crate) mod table;
pub(crate) mod text;

pub use orders::Orders;
