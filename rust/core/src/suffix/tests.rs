use fastrand::Rng;

use super::*;
use crate::symbols::Unit;
use crate::{Kind, Strings};

/// Strings that copy long pieces of themselves and of each other.
pub fn repetitive(rng: &mut Rng, count: usize, longest: usize, alphabet: u32) -> Vec<Vec<u32>> {
    let mut strings: Vec<Vec<u32>> = Vec::new();
    for _ in 0..count {
        let (length, mut string) = (rng.usize(1..=longest), Vec::new());
        while string.len() < length {
            let source = strings.get(rng.usize(..=strings.len())).unwrap_or(&string).clone();
            if rng.bool() {
                string.extend((0..rng.usize(..=length / 2 + 1)).map(|_| rng.u32(..alphabet)));
            } else {
                let start = if rng.bool() { 0 } else { rng.usize(..=source.len()) };
                string.extend(&source[start..]);
            }
        }
        string.truncate(length);
        strings.push(string);
    }
    strings
}

pub fn tokens(lists: &[Vec<u32>]) -> Strings {
    let mut strings = Strings::new(Kind::Tokens, "X");
    for list in lists {
        list.iter().for_each(|&token| strings.push_integer(token.into()).unwrap());
        strings.end_string().unwrap();
    }
    strings
}

fn check(lists: &[Vec<u32>]) {
    let job = Job::new(2, 1 << 30);
    let found = SuffixArray::new(&Corpus::new(&tokens(lists), Unit::Char, &job).unwrap(), &job);
    let found = found.unwrap();
    let mut suffixes = Vec::new();
    for (string, list) in lists.iter().enumerate() {
        for start in 0..list.len() {
            suffixes.push((&list[start..], suffixes.len() as u32, string));
        }
    }
    suffixes.sort();
    assert_eq!(found.positions.len(), suffixes.len());
    let mut previous: &[u32] = &[];
    for (rank, &(suffix, position, string)) in suffixes.iter().enumerate() {
        let shared = suffix.iter().zip(previous).take_while(|(a, b)| a == b).count();
        assert_eq!(
            (found.positions[rank], found.lcp[rank], found.string(rank)),
            (position, shared as u32, string)
        );
        previous = suffix;
    }
}

#[test]
fn suffixes_and_prefixes_equal_those_of_a_naive_sort() {
    let mut rng = Rng::with_seed(1);
    for round in 0..400 {
        let (count, longest) = (rng.usize(..8), [3, 20, 700][round % 3]);
        let mut lists = repetitive(&mut rng, count, longest, [1, 2, 4, 1000][round % 4]);
        for _ in 0..rng.usize(..3) {
            let extra = lists.get(rng.usize(..2 * count + 1)).cloned().unwrap_or_default();
            lists.insert(rng.usize(..=lists.len()), extra);
        }
        check(&lists);
    }
}

#[test]
fn no_symbol_is_reserved() {
    for alphabet in [254, 255, 256, 257] {
        let all: Vec<u32> = (0..alphabet).collect();
        check(&[all.clone(), all.iter().rev().copied().collect(), all]);
    }
}

#[test]
fn many_chunks_of_short_strings() {
    check(&repetitive(&mut Rng::with_seed(2), 3000, 150, 3));
}

#[test]
fn a_long_run_takes_linear_time() {
    let (job, length) = (Job::new(2, 1 << 30), 1 << 20);
    let strings = Strings::from_bytes([vec![0; length], vec![0; length]]).unwrap();
    let found = SuffixArray::new(&Corpus::new(&strings, Unit::Byte, &job).unwrap(), &job).unwrap();
    assert!(found.lcp.iter().enumerate().all(|(rank, &lcp)| lcp as usize == rank.div_ceil(2)));
}
