use gramian_core::Measure;
use gramian_core::measures::ngram::{Definition, NgramMeasure, Orders};
use gramian_core::suffix::SuffixArray;
use gramian_core::symbols::Corpus;

use super::{Choices, assert_close, matrix, naive, packed};

/// The suffix array with its LCP, and the all-substrings kernels on the suffix tree.
pub fn check(bytes: &[u8]) {
    let mut choices = Choices(bytes);
    let definition =
        choices.pick(&[Definition::INTERSECTION, Definition::SPECTRUM, Definition::PRESENCE]);
    let (low, high) = (choices.pick(&[1, 2, 5]), choices.pick(&[usize::MAX, 16]));
    let orders = Orders { low, high, decay: choices.pick(&[1.0, 0.7]) };
    let (unit, job, strings) = (choices.unit(), choices.job(), choices.strings(70));

    let corpus = Corpus::new(&packed(&strings), unit, &job).unwrap();
    let mut suffixes = Vec::new();
    for string in 0..corpus.len() {
        let codes = corpus.string(string).unwrap();
        suffixes.extend(
            corpus
                .range(string)
                .enumerate()
                .map(|(at, start)| (codes[at..].to_vec(), start as u32)),
        );
    }
    suffixes.sort();
    let found = SuffixArray::new(&corpus, &job).unwrap();
    assert!(found.positions.iter().eq(suffixes.iter().map(|(_, start)| start)));
    for (pair, &lcp) in suffixes.windows(2).zip(found.lcp.iter().skip(1)) {
        assert_eq!(
            lcp as usize,
            pair[0].0.iter().zip(&pair[1].0).take_while(|(a, b)| a == b).count()
        );
    }

    let profiles: Vec<_> = strings.iter().map(|s| naive::profile(s, orders, unit)).collect();
    let expected =
        |s: usize, t: usize| naive::kernel(definition, orders, &profiles[s], &profiles[t]);
    let (measure, width) =
        (NgramMeasure::new(definition, orders, unit, false).unwrap(), strings.len() - 1);
    for (cell, found) in matrix(&measure, None, &strings[1..], &job).into_iter().enumerate() {
        assert_close(found, expected(1 + cell / width, 1 + cell % width));
    }
    for (cell, found) in
        matrix(&measure, Some(&strings), &strings[1..], &job).into_iter().enumerate()
    {
        assert_close(found, expected(cell / width, 1 + cell % width));
    }
    assert_close(measure.pair(&packed(&strings[..2]), &job).unwrap(), expected(0, 1));
}
