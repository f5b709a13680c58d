//! What every call needs: errors, threads with cancellation, and fallible allocation.

mod container;
pub mod error;
pub mod job;
pub mod memory;
pub mod message;
pub mod sizes;

/// What `cell` holds, made now if need be. Threads that race all make it: one that waited for
/// another could neither be cancelled nor survive a fork.
pub(crate) fn cached<T>(
    cell: &std::sync::OnceLock<T>,
    make: impl FnOnce() -> crate::Result<T>,
) -> crate::Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}
