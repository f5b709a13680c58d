//! Compressed sizes from libraries, fed in pieces so that a long input can be interrupted.

use liblzma::stream::{self as xz, Filters, LzmaOptions};
use zstd_safe::zstd_sys::ZSTD_EndDirective::{ZSTD_e_continue, ZSTD_e_end};
use zstd_safe::{CCtx, CParameter, InBuffer, OutBuffer};

use crate::{Error, Job, Result, memory};

pub const BZIP2_BLOCK: usize = 900_000;
pub const LONG_WINDOW: usize = 1 << 27;
const PIECE: usize = 1 << 14;

/// Calls `step(input, is_last, output)` until it has ended. It returns bytes read, bytes written
/// and whether it has.
fn drive(
    mut input: &[u8],
    job: &Job,
    mut step: impl FnMut(&[u8], bool, &mut [u8]) -> Result<(usize, usize, bool)>,
) -> Result<u64> {
    let (mut output, mut size) = ([0; PIECE], 0);
    loop {
        let piece = &input[..input.len().min(PIECE)];
        let (read, written, ended) = step(piece, piece.len() == input.len(), &mut output)?;
        input = &input[read..];
        size += written as u64;
        job.check()?;
        if ended {
            return Ok(size);
        }
    }
}

/// With valid options, a compressor can only fail to allocate.
fn exhausted<E>(_: E) -> Error {
    Error::OutOfMemory { bytes: 1 << 20 }
}

/// Zstandard at level 9, less the frame's header and the first block's.
pub fn zstd(context: &mut Option<CCtx<'static>>, input: &[u8], job: &Job) -> Result<u64> {
    const HEADERS: u64 = 9;
    if context.is_none() {
        *context = CCtx::try_create();
    }
    let context = context.as_mut().ok_or(()).map_err(exhausted)?;
    if input.len() > 1 << 20 {
        memory::ensure_room(input.len().min(LONG_WINDOW) + (32 << 20))?;
    }
    for parameter in [
        CParameter::CompressionLevel(9),
        CParameter::WindowLog(LONG_WINDOW.ilog2()),
        // The level's own search looks at the last few places that start alike, and with four
        // letters those are a few thousand bytes back at most.
        CParameter::EnableLongDistanceMatching(input.len() > 1 << 14),
        CParameter::ContentSizeFlag(false),
    ] {
        context.set_parameter(parameter).map_err(exhausted)?;
    }
    context.set_pledged_src_size(Some(input.len() as u64)).map_err(exhausted)?;
    let size = drive(input, job, |piece, is_last, output| {
        let (mut piece, mut output) = (InBuffer::around(piece), OutBuffer::around(output));
        let directive = if is_last { ZSTD_e_end } else { ZSTD_e_continue };
        let left =
            context.compress_stream2(&mut output, &mut piece, directive).map_err(exhausted)?;
        Ok((piece.pos(), output.pos(), is_last && left == 0))
    })?;
    Ok(size - HEADERS)
}

/// Raw LZMA2 at preset 6 with a dictionary that holds the input, less a chunk header and the end mark.
pub fn xz(input: &[u8], job: &Job) -> Result<u64> {
    const FRAMING: u64 = 4;
    let dictionary = input.len().next_power_of_two().clamp(1 << 12, LONG_WINDOW);
    if dictionary > 1 << 17 {
        memory::ensure_room(12 * dictionary)?;
    }
    let mut options = LzmaOptions::new_preset(6).map_err(exhausted)?;
    options.dict_size(dictionary as u32);
    let mut stream =
        xz::Stream::new_raw_encoder(Filters::new().lzma2(&options)).map_err(exhausted)?;
    let size = drive(input, job, |piece, is_last, output| {
        let before = (stream.total_in(), stream.total_out());
        let action = if is_last { xz::Action::Finish } else { xz::Action::Run };
        let status = stream.process(piece, output, action).map_err(exhausted)?;
        let (read, written) = (stream.total_in() - before.0, stream.total_out() - before.1);
        Ok((read as usize, written as usize, status == xz::Status::StreamEnd))
    })?;
    Ok(size - FRAMING)
}

/// bzip2 with its largest block, less the magic numbers and checksums of the stream and one block.
pub fn bzip2(input: &[u8], job: &Job) -> Result<u64> {
    const FRAMING: u64 = 24;
    // A smaller block that still holds the input gives the same size. Run-length codes add a quarter.
    let level = ((input.len() + input.len() / 4 + 100) / 100_000 + 1).min(9);
    memory::ensure_room(level << 20)?;
    let mut stream = bzip2::Compress::new(bzip2::Compression::new(level as u32), 0);
    let size = drive(input, job, |piece, is_last, output| {
        let before = (stream.total_in(), stream.total_out());
        let action = if is_last { bzip2::Action::Finish } else { bzip2::Action::Run };
        let status = stream.compress(piece, output, action).map_err(exhausted)?;
        let (read, written) = (stream.total_in() - before.0, stream.total_out() - before.1);
        Ok((read as usize, written as usize, status == bzip2::Status::StreamEnd))
    })?;
    Ok(size - FRAMING)
}
