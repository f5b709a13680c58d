//! Suffix sorting by libsais, on a copy of the text with a separator after each string.

use libsais::{LibsaisError, SuffixArrayConstruction};

use super::{CHUNK, Owners, Text};
use crate::symbols::{Code, offsets_of};
use crate::{Error, Job, Result, memory, message};

/// The most symbols in one sort, counting one more for each string.
pub const MAX_SORTED: usize = 2_100_000_000;
/// Up to here, comparing suffixes is quicker than setting up the library's tables.
const TINY: usize = 64;
/// A shorter sort ends within milliseconds, so it needs no thread that can be left behind.
const BRIEF: usize = 1 << 19;

/// The start of each non-empty suffix, in sorted order.
pub fn sort<C: Code>(text: Text<C>, job: &Job) -> Result<Vec<u32>> {
    let total = text.codes.len();
    if total <= TINY {
        return sort_by_comparing(text);
    }
    // The library refuses two separators in a row.
    let lengths = text.offsets.windows(2).map(|ends| ends[1] - ends[0]);
    let joined_offsets = offsets_of(lengths.filter(|&length| length > 0).map(|length| length + 1))?;
    let strings = joined_offsets.len() - 1;
    if total + strings > MAX_SORTED {
        return Err(Error::Invalid(message![format!(
            "{total} symbols in {strings} strings would be sorted together, past the limit of \
             {MAX_SORTED}. Pass fewer or shorter strings."
        )]));
    }

    let mut largest = 0;
    for chunk in text.codes.chunks(CHUNK << 4) {
        largest = largest.max(chunk.iter().copied().max().map_or(0, Into::into));
        job.check()?;
    }
    let mut sorted = memory::zeroed::<u32>(total + strings)?;
    let sort: Box<dyn FnOnce() -> Result<Vec<u32>> + Send> = if largest < 255 {
        let joined = join(text, &joined_offsets, |code| code as u8 + 1, |_| 0, job)?;
        Box::new(move || {
            let buffer = bytemuck::cast_slice_mut::<u32, i32>(&mut sorted);
            let sorter = SuffixArrayConstruction::for_text(&joined).in_borrowed_buffer(buffer);
            sorter.single_threaded().generalized_suffix_array().run().map_err(failure)?;
            Ok(sorted)
        })
    } else {
        let alphabet = largest as usize + 1 + strings;
        if alphabet > i32::MAX as usize {
            return Err(Error::Invalid("too many distinct symbols to sort together".into()));
        }
        memory::ensure_room(4 * alphabet)?;
        let shifted = |code| (code as usize + strings) as i32;
        let mut joined = join(text, &joined_offsets, shifted, |string| string as i32, job)?;
        Box::new(move || {
            let buffer = bytemuck::cast_slice_mut::<u32, i32>(&mut sorted);
            let sorter = SuffixArrayConstruction::for_text_mut(&mut joined);
            sorter.in_borrowed_buffer(buffer).single_threaded().run().map_err(failure)?;
            Ok(sorted)
        })
    };
    let mut sorted = if total < BRIEF { sort()? } else { job.abandonable(sort)? };

    // The separators sort first.
    sorted.drain(..strings);
    if strings > 1 {
        let owners = Owners::new(&joined_offsets)?;
        job.map(sorted.chunks_mut(CHUNK), |positions| {
            positions.iter_mut().for_each(|position| *position -= owners.of(*position) as u32);
            Ok(())
        })?;
    }
    Ok(sorted)
}

fn join<C: Code, T>(
    text: Text<C>,
    joined_offsets: &[usize],
    symbol: impl Fn(u32) -> T,
    separator: impl Fn(usize) -> T,
    job: &Job,
) -> Result<Vec<T>> {
    let mut joined = memory::with_capacity(joined_offsets[joined_offsets.len() - 1])?;
    let mut checked = 0;
    for (string, ends) in text.offsets.windows(2).filter(|ends| ends[0] < ends[1]).enumerate() {
        for chunk in text.codes[ends[0]..ends[1]].chunks(CHUNK) {
            joined.extend(chunk.iter().map(|&code| symbol(code.into())));
            if joined.len() > checked + CHUNK {
                checked = joined.len();
                job.check()?;
            }
        }
        joined.push(separator(string));
    }
    Ok(joined)
}

fn sort_by_comparing<C: Code>(text: Text<C>) -> Result<Vec<u32>> {
    let mut suffixes = Vec::with_capacity(text.codes.len());
    for ends in text.offsets.windows(2) {
        let starts = ends[0]..ends[1];
        suffixes.extend(starts.map(|at| (text.codes[at], &text.codes[at..ends[1]], at as u32)));
    }
    suffixes.sort_unstable();
    memory::collect(suffixes.into_iter().map(|(_, _, position)| position))
}

fn failure(error: LibsaisError) -> Error {
    match error {
        LibsaisError::OutOfMemory => Error::OutOfMemory { bytes: 1 << 20 },
        _ => panic!("the suffix sort refused its input: {error}"),
    }
}
