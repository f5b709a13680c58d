//! How a model that keeps strings divides its score among the positions of a new string.

mod alignment_scan;
mod weighted;
mod window_scan;

pub use alignment_scan::AlignmentScan;
pub use weighted::Weighted;
pub use window_scan::WindowScan;
