//! What every call needs: errors, threads with cancellation, and fallible allocation.

pub mod error;
pub mod job;
pub mod memory;
