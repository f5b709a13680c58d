use gramian_core::measures::ngram::{Definition, NgramMeasure, Orders};
use gramian_core::sink::Dense;
use gramian_core::suffix::SuffixArray;
use gramian_core::symbols::Corpus;
use gramian_core::{Measure, Strings};

use super::{Choices, assert_close, naive, packed};

/// The suffix array with its LCP, and the all-substrings kernels on the suffix tree.
pub fn check(bytes: &[u8]) {
    let mut choices = Choices(bytes);
    let definition =
        choices.pick(&[Definition::INTERSECTION, Definition::SPECTRUM, Definition::PRESENCE]);
    let (low, high) = (choices.pick(&[1, 2, 5]), choices.pick(&[usize::MAX, 16]));
    let orders = Orders { low, high, decay: choices.pick(&[1.0, 0.7]) };
    let (variants, row) = (choices.byte().checked_sub(224), choices.byte());
    let (unit, job, mut strings) = (choices.unit(), choices.job(), choices.strings(70));
    if let Some(count) = variants {
        // Enough near-duplicates for chains in the tree: each lacks one symbol, or all after it.
        let base: Vec<char> = strings.concat().chars().take(24).collect();
        strings.truncate(1);
        strings.extend((0..8 + count).map(|variant| {
            let gap = (variant * 7 + row) % (base.len() + 1);
            let after = base.iter().skip(gap + 1).filter(|_| variant % 4 > 0);
            base[..gap].iter().chain(after).collect::<String>()
        }));
    }

    let corpus = Corpus::new(&packed(&strings), unit, &job).unwrap();
    let codes: Vec<_> = (0..corpus.len()).map(|string| corpus.string(string).unwrap()).collect();
    let mut suffixes = Vec::new();
    for (string, codes) in codes.iter().enumerate() {
        let starts = corpus.range(string).enumerate();
        suffixes.extend(starts.map(|(at, start)| (&codes[at..], start as u32)));
    }
    suffixes.sort();
    let found = SuffixArray::new(&corpus, &job).unwrap();
    assert!(found.positions.iter().eq(suffixes.iter().map(|(_, start)| start)));
    for (pair, &lcp) in suffixes.windows(2).zip(found.lcp.iter().skip(1)) {
        assert_eq!(
            lcp as usize,
            pair[0].0.iter().zip(pair[1].0).take_while(|(a, b)| a == b).count()
        );
    }

    let profiles: Vec<_> = strings.iter().map(|s| naive::profile(s, orders, unit)).collect();
    let (measure, width) =
        (NgramMeasure::new(definition, orders, unit, false).unwrap(), strings.len() - 1);
    let index = measure.index(&packed(&strings[1..]), &job).unwrap();
    let fill = |rows: Option<&Strings>| {
        let mut cells = vec![f64::NAN; rows.map_or(width, Strings::len) * width];
        index.fill(rows, &Dense::new(&mut cells, width), &job).unwrap();
        cells
    };
    // The first string is new to the columns, and the other is one of them.
    let row = 1 + row % width;
    let (square, new) =
        (fill(None), fill(Some(&packed(&[strings[0].clone(), strings[row].clone()]))));
    for (column, profile) in profiles[1..].iter().enumerate() {
        let [first, other] =
            [0, row].map(|s| naive::kernel(definition, orders, &profiles[s], profile));
        assert_close(new[column], first);
        assert_close(new[width + column], other);
        assert_close(square[(row - 1) * width + column], other);
    }
    assert_close(measure.pair(&packed(&strings[..2]), &job).unwrap(), new[0]);
}
