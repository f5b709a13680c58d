use std::sync::Arc;

use gramian_core::measures::compression::{
    BlockSorting, Compressor, Method, Ncd, ZivMerhav, cross_phrase_ends, lz76_entropy,
    lz78_phrase_ends,
};
use gramian_core::symbols::{Corpus, Unit};
use gramian_core::{Job, Measure};

use super::{Choices, assert_close, matrix, packed};

/// One of: Ziv-Merhav by joint sort and by search, block sorting, the Lempel-Ziv parses, deflate.
pub fn check(bytes: &[u8]) {
    let mut choices = Choices(bytes);
    let (subject, row) = (choices.byte() % 4, choices.byte());
    let ziv_merhav = ZivMerhav {
        method: choices.pick(&[Method::Original, Method::Modified, Method::MatchLength]),
        dictionary_size: choices.pick(&[usize::MAX, usize::MAX, 300, 9]),
        lookahead: choices.pick(&[usize::MAX, usize::MAX, 256, 255, 254, 2]),
        unit: Unit::Char,
    };
    let segment_length = choices.pick(&[None, Some(1), Some(3), Some(16)]);
    let job = choices
        .job()
        .with_sizes(gramian_core::Sizes { least_partitioned: 0, ..Default::default() });
    let mut strings = choices.strings(700);
    strings.retain(|string| !string.is_empty());
    strings.truncate(5);
    // One row has all the others in it, which makes long matches.
    strings.push(strings.concat() + "T");
    let symbols: Vec<Vec<u32>> =
        strings.iter().map(|s| s.chars().map(u32::from).collect()).collect();

    let block_sorting =
        BlockSorting { segment_length, smoothing: 0.5, alphabet_size: Some(7), unit: Unit::Char };
    let row = row % strings.len();
    let z = &symbols[row];
    match subject {
        0 => agree(&ziv_merhav, &strings, row, &job, parsed(&ziv_merhav, z, &symbols)),
        1 => {
            let own = predicted(z, z, segment_length, 0.0);
            let values = symbols.iter().map(|x| predicted(z, x, segment_length, 0.5) - own);
            agree(&block_sorting, &strings, row, &job, values.collect());
        }
        2 => check_parses(&strings, &symbols, &job),
        _ => check_deflate(&strings, &job),
    }
}

/// Compares a row in the square matrix, among new rows, alone and as a pair: each is another path.
fn agree(measure: &dyn Measure, strings: &[String], row: usize, job: &Job, expected: Vec<f64>) {
    let square = matrix(measure, None, strings, job);
    let found = &square[row * strings.len()..][..strings.len()];
    found.iter().zip(expected).for_each(|(&found, expected)| assert_close(found, expected));
    assert_eq!(matrix(measure, Some(strings), strings, job), square);
    assert_eq!(matrix(measure, Some(&strings[row..=row]), strings, job), found);
    let pair = packed(&[strings[row].clone(), strings[0].clone()]);
    assert_eq!(measure.pair(&pair, job).unwrap(), found[0]);
}

/// The longest match at each position `i` of `z` with a position `j` of `x` that is allowed.
fn match_lengths(z: &[u32], x: &[u32], allowed: impl Fn(usize, usize) -> bool) -> Vec<usize> {
    let (mut lengths, mut shared) = (vec![0; z.len()], vec![0; x.len() + 1]);
    for i in (0..z.len()).rev() {
        for j in 0..x.len() {
            shared[j] = if z[i] == x[j] { shared[j + 1] + 1 } else { 0 };
            if allowed(i, j) {
                lengths[i] = lengths[i].max(shared[j]);
            }
        }
    }
    lengths
}

fn phrase_ends(lengths: &[usize], phrase: impl Fn(usize) -> usize) -> Vec<u32> {
    let (mut ends, mut end) = (Vec::new(), 0);
    while end < lengths.len() {
        end += phrase(lengths[end]);
        ends.push(end as u32);
    }
    ends
}

fn lz78(z: &[u32]) -> Vec<u32> {
    let (mut phrases, mut ends, mut start) = (Vec::new(), Vec::new(), 0);
    for end in 1..=z.len() {
        if end == z.len() || !phrases.contains(&&z[start..end]) {
            phrases.push(&z[start..end]);
            ends.push(end as u32);
            start = end;
        }
    }
    ends
}

fn parsed(measure: &ZivMerhav, z: &[u32], columns: &[Vec<u32>]) -> Vec<f64> {
    let n = z.len() as f64;
    let rate = |x: &[u32], itself: bool| {
        let mut lengths = match_lengths(z, x, |i, j| !itself || i != j);
        lengths.iter_mut().for_each(|length| *length = measure.lookahead.min(*length));
        let phrases = |phrase: fn(usize) -> usize| phrase_ends(&lengths, phrase).len() as f64;
        (x.len() as f64).log2()
            * match measure.method {
                Method::Original => phrases(|l| l.max(1)) / n,
                Method::Modified => phrases(|l| l + 1) / (n - phrases(|l| l + 1)).max(1.0),
                Method::MatchLength => n / (n + lengths.iter().sum::<usize>() as f64),
            }
    };
    let phrases = lz78(z).len() as f64;
    let entropy = match measure.method {
        Method::Original => phrases * phrases.log2() / n,
        _ => rate(z, true),
    };
    let value = |x: &Vec<u32>| rate(&x[..x.len().min(measure.dictionary_size)], false) - entropy;
    columns.iter().map(value).collect()
}

fn predicted(z: &[u32], x: &[u32], segment_length: Option<usize>, smoothing: f64) -> f64 {
    let reversed = |s: &[u32]| s.iter().rev().copied().collect::<Vec<_>>();
    let (z, x, m) = (reversed(z), reversed(x), x.len());
    let mut sorted: Vec<_> = (0..m).map(|at| (&x[at + 1..], x[at])).collect();
    sorted.sort();
    let segments = segment_length.map_or(m.isqrt(), |length| m / length).max(1);
    let segment = |rank: usize| rank.min(m - 1) * segments / m;
    let bits = (0..z.len()).map(|at| {
        let own = segment(sorted.partition_point(|&(context, _)| context < &z[at + 1..]));
        let members = &sorted[(own * m).div_ceil(segments)..((own + 1) * m).div_ceil(segments)];
        let hits = members.iter().filter(|&&(_, symbol)| symbol == z[at]).count();
        ((members.len() as f64 + 7.0 * smoothing) / (hits as f64 + smoothing)).log2()
    });
    bits.sum::<f64>() / z.len() as f64
}

fn check_parses(strings: &[String], symbols: &[Vec<u32>], job: &Job) {
    let (z, x) = (&symbols[symbols.len() - 1], &symbols[0]);
    assert_eq!(lz78_phrase_ends(z, job).unwrap(), lz78(z));
    let phrases = phrase_ends(&match_lengths(z, z, |i, j| j < i), |l| l + 1).len() as f64;
    assert_close(lz76_entropy(z, job).unwrap(), phrases * (z.len() as f64).log2() / z.len() as f64);
    let both = packed(&[strings[strings.len() - 1].clone(), strings[0].clone()]);
    assert_eq!(
        cross_phrase_ends(&Corpus::new(&both, Unit::Char, job).unwrap(), job).unwrap(),
        phrase_ends(&match_lengths(z, x, |_, _| true), |l| l.max(1))
    );
}

/// Taking up a prefix's parse must give the size that one pass over the whole gives. The Python
/// tests compare that size with zlib's.
fn check_deflate(strings: &[String], job: &Job) {
    let in_one_pass = |bytes: &[u8]| Ok(Compressor::Deflate.size(bytes, &Job::default()).unwrap());
    let [resumed, whole] =
        [Compressor::Deflate, Compressor::Function(Arc::new(in_one_pass))].map(|compressor| {
            matrix(&Ncd { compressor: compressor.into(), unit: Unit::Char }, None, strings, job)
        });
    assert_eq!(resumed, whole);
}
