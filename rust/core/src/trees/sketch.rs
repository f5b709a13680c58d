//! A sample of n-grams that is the same for every string, as in FracMinHash.

use crate::symbols::{Code, Corpus, DNA_BREAK, PROTEIN_BREAK, Unit, complement};
use crate::{Error, Job, Result, Strings, memory, message, setting, with_codes};

/// For each sequence, the sorted keys of those of its distinct n-grams that `share` of all have.
///
/// A key is a bijection of its n-gram, so equal keys are equal n-grams.
pub fn sampled_ngrams(
    strings: &Strings,
    n: usize,
    unit: Unit,
    share: f64,
    job: &Job,
) -> Result<Vec<Vec<u64>>> {
    let bits = if unit.is_dna() { 2 } else { 5 };
    if unit.fixed_alphabet().is_none() || n == 0 || n > 64 / bits {
        return Err(Error::Invalid(message![setting("n", n), " does not fit a sequence's key."]));
    }
    let bound = (share * u64::MAX as f64) as u64;
    let corpus = Corpus::new(strings, unit, job)?;
    job.begin("sampling", corpus.total() as u64);
    job.map(0..corpus.len(), |string| {
        with_codes!(&corpus.codes, codes => sample(&codes[corpus.range(string)], n, bits, unit, bound, job))
    })
}

fn sample<C: Code>(
    codes: &[C],
    n: usize,
    bits: usize,
    unit: Unit,
    bound: u64,
    job: &Job,
) -> Result<Vec<u64>> {
    let (mask, top) = (u64::MAX >> (64 - bits * n), bits * (n - 1));
    let stop = if unit.is_dna() { DNA_BREAK } else { PROTEIN_BREAK };
    let (mut forward, mut backward, mut run) = (0u64, 0u64, 0);
    let mut keys = Vec::new();
    for piece in codes.chunks(1 << 20) {
        for &code in piece {
            let code: u32 = code.into();
            run = if code == stop { 0 } else { run + 1 };
            forward = (forward << bits | u64::from(code) & mask >> top) & mask;
            backward = backward >> bits | u64::from(complement(code & 3)) << top;
            let key =
                mixed(if unit == Unit::DnaCanonical { forward.min(backward) } else { forward });
            if key <= bound && run >= n {
                memory::push(&mut keys, key)?;
            }
        }
        job.advance(piece.len() as u64)?;
    }
    keys.sort_unstable();
    keys.dedup();
    Ok(keys)
}

/// Each step can be undone.
fn mixed(ngram: u64) -> u64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let once = (ngram ^ ODD).wrapping_mul(ODD);
    (once ^ once >> 32).wrapping_mul(ODD)
}
