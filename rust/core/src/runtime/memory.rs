//! Allocation that fails with an error where `Vec` would abort or the kernel would kill us.
//!
//! Every buffer whose size follows the input comes from here.

use std::cell::Cell;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Range};

use bytemuck::{Pod, Zeroable};
use sysinfo::{MemoryRefreshKind, System};

use super::container;
use crate::{Error, Job, Result, simd};

/// Room that a large allocation must leave, so that the small infallible ones after it succeed.
const MARGIN: usize = 32 << 20;
/// Smaller allocations take the margin test only once they add up to this.
const LARGE: usize = 1 << 20;
/// Smaller allocations skip asking the operating system what is left, which takes 0.2 ms.
const HUGE: usize = 64 << 20;

/// Bytes that this process can still touch: the least of the machine's and the container's.
pub fn available() -> usize {
    let mut system = System::new();
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram().with_swap());
    if system.total_memory() == 0 {
        return usize::MAX;
    }
    // macOS grows its swap on demand, so only the machine's size says anything there.
    let unused = match cfg!(target_os = "macos") {
        true => system.total_memory(),
        false => system.available_memory() + system.free_swap(),
    };
    let in_container = container::memory_left().unwrap_or(u64::MAX);
    usize::try_from(unused.min(in_container)).unwrap_or(usize::MAX)
}

/// Bytes that this process can still map, if `ulimit -v` or `ulimit -d` sets a limit.
#[cfg(target_os = "linux")]
pub(crate) fn mappable() -> Option<usize> {
    use rustix::process::{Resource, getrlimit};
    use std::io::Read;

    let limits = [(Resource::As, 0), (Resource::Data, 5)]
        .map(|(resource, field)| Some((getrlimit(resource).current?, field)));
    limits.iter().flatten().next()?;
    // On the stack, because the heap may be full.
    let mut sizes = [0; 256];
    let length = std::fs::File::open("/proc/self/statm").ok()?.read(&mut sizes).ok()?;
    let sizes = str::from_utf8(&sizes[..length]).ok()?;
    let left = |(limit, field): (u64, usize)| {
        let pages: u64 = sizes.split(' ').nth(field)?.parse().ok()?;
        usize::try_from(limit.saturating_sub(pages * rustix::param::page_size() as u64)).ok()
    };
    limits.into_iter().flatten().filter_map(left).min()
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn mappable() -> Option<usize> {
    None
}

/// Fails if a limit on the address space is so close that the smallest allocation could abort.
pub fn ensure_margin() -> Result<()> {
    match mappable() {
        Some(left) if left < MARGIN => Err(Error::OutOfMemory { bytes: MARGIN }),
        _ => Ok(()),
    }
}

/// Fails unless `bytes` more could be allocated and touched. For buffers that a library allocates.
pub fn ensure_room(bytes: usize) -> Result<()> {
    let wanted = bytes.saturating_add(MARGIN);
    let mut probe = Vec::<u8>::new();
    // Near a limit, the probe itself would take the room that another thread needs.
    let fits = (bytes < HUGE || wanted <= available())
        && mappable()
            .map_or_else(|| probe.try_reserve_exact(wanted).is_ok(), |left| wanted <= left);
    // Or the compiler drops the unused allocation and assumes that it succeeded.
    std::hint::black_box(&mut probe);
    if fits { Ok(()) } else { Err(Error::OutOfMemory { bytes }) }
}

/// Catches many small allocations that add up to the limit.
pub(crate) fn ensure_not_exhausted() -> Result<()> {
    if available() < 2 * MARGIN { Err(Error::OutOfMemory { bytes: 2 * MARGIN }) } else { Ok(()) }
}

thread_local! {
    /// Bytes in small allocations since the last margin test.
    static UNTESTED: Cell<usize> = const { Cell::new(0) };
}

fn checked_size<T>(len: usize) -> Result<usize> {
    let bytes = len.saturating_mul(size_of::<T>());
    if bytes >= LARGE {
        ensure_room(bytes)?;
    } else if UNTESTED.replace((UNTESTED.get() + bytes) % LARGE) + bytes >= LARGE {
        ensure_margin()?;
    }
    Ok(bytes)
}

/// Makes room for `additional` more items, at least doubling a full vector.
#[inline]
pub fn reserve<T>(vector: &mut Vec<T>, additional: usize) -> Result<()> {
    if vector.capacity() - vector.len() >= additional { Ok(()) } else { grow(vector, additional) }
}

#[cold]
fn grow<T>(vector: &mut Vec<T>, additional: usize) -> Result<()> {
    let additional = additional.max(vector.len());
    let bytes = checked_size::<T>(additional)?;
    vector.try_reserve_exact(additional).map_err(|_| Error::OutOfMemory { bytes })?;
    simd::prefer_huge_pages(vector.spare_capacity_mut());
    Ok(())
}

#[inline]
pub fn push<T>(vector: &mut Vec<T>, item: T) -> Result<()> {
    reserve(vector, 1)?;
    vector.push(item);
    Ok(())
}

pub fn with_capacity<T>(capacity: usize) -> Result<Vec<T>> {
    let mut vector = Vec::new();
    reserve(&mut vector, capacity)?;
    Ok(vector)
}

pub fn collect<T>(
    items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
) -> Result<Vec<T>> {
    let items = items.into_iter();
    let mut vector = with_capacity(items.len())?;
    vector.extend(items);
    Ok(vector)
}

pub fn filled<T: Clone>(len: usize, value: T) -> Result<Vec<T>> {
    collect(std::iter::repeat_n(value, len))
}

/// Zeros whose pages are mapped on first touch, so by whichever thread fills them.
pub fn zeroed<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    let bytes = checked_size::<T>(len)?;
    let mut vector = bytemuck::try_zeroed_vec(len).map_err(|()| Error::OutOfMemory { bytes })?;
    simd::prefer_huge_pages(&mut vector);
    Ok(vector)
}

/// Like [`zeroed`], for items that are aligned to cache lines. The allocator would clear those
/// itself, on one thread and in small pages.
pub struct Aligned<T> {
    words: Vec<u64>,
    span: Range<usize>,
    item: PhantomData<T>,
}

impl<T: Pod> Aligned<T> {
    pub fn zeroed(len: usize) -> Result<Self> {
        let size = len.saturating_mul(size_of::<T>() / 8);
        let words = zeroed::<u64>(size.saturating_add(align_of::<T>() / 8))?;
        let start = words.as_ptr().addr().wrapping_neg() % align_of::<T>() / 8;
        Ok(Self { words, span: start..start + size, item: PhantomData })
    }
}

impl<T: Pod> Deref for Aligned<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.words[self.span.clone()])
    }
}

impl<T: Pod> DerefMut for Aligned<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.words[self.span.clone()])
    }
}

/// Zeros that will be written in random order. The first few writes would map all pages at once,
/// deaf to Ctrl-C, so a huge buffer is mapped here, piece by piece.
pub fn zeroed_and_mapped<T: Zeroable + Send>(len: usize, job: &Job) -> Result<Vec<T>> {
    const PAGE: usize = 4096;
    let mut vector = zeroed(len)?;
    if size_of_val(&vector[..]) >= HUGE {
        job.map(vector.chunks_mut(8 * LARGE / size_of::<T>()), |piece| {
            for item in piece.iter_mut().step_by(PAGE.div_ceil(size_of::<T>())) {
                *std::hint::black_box(item) = T::zeroed();
            }
            Ok(())
        })?;
    }
    Ok(vector)
}

/// Cuts `slice` into consecutive pieces of the given lengths, one for each task to fill.
pub fn carve<T>(mut slice: &mut [T], lengths: impl IntoIterator<Item = usize>) -> Vec<&mut [T]> {
    lengths.into_iter().map(|len| slice.split_off_mut(..len).expect("the lengths fit")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_impossible_size_is_an_error() {
        assert!(matches!(zeroed::<u64>(1 << 50), Err(Error::OutOfMemory { .. })));
        assert!(matches!(with_capacity::<u64>(usize::MAX), Err(Error::OutOfMemory { .. })));
    }
}
