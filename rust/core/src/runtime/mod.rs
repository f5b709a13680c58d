//! What every call needs: errors, threads with cancellation, and fallible allocation.

mod container;
pub mod error;
pub mod job;
pub mod memory;
