use gramian_core::measures::ngram::{Definition, NgramMeasure, Orders};
use gramian_core::routes::{Counting, Forced, Search};
use gramian_core::sink::Keep;
use gramian_core::{Measure, Sizes};

use super::engine::check_selection;
use super::{Choices, assert_close, matrix, naive, packed};

/// The routes without a dictionary, on strings and their edited copies. The orders lie on both sides
/// of each size of record, and the buckets shrink until a short input takes several runs and passes.
pub fn check(bytes: &[u8]) {
    let mut choices = Choices(bytes);
    let definition =
        choices.pick(&[Definition::INTERSECTION, Definition::SPECTRUM, Definition::PRESENCE]);
    let low = choices.pick(&[1, 3, 5, 8, 11, 16, 17, 21, 22, 23, 27, 28, 32, 33, 65]);
    let high = low + choices.pick(&[0, 0, 0, 2]);
    let orders =
        Orders { low, high, decay: if low == high { choices.pick(&[1.0, 0.9]) } else { 1.0 } };
    let (unit, normalization) = (choices.unit(), naive::normalization(definition, choices.byte()));
    let bucket = choices.pick(&[1, 4, 64, Sizes::default().bucket]);
    let job = choices.job().with_sizes(Sizes { bucket, ..Sizes::default() }).forcing(Forced {
        counting: Some(choices.pick(&[
            Counting::Pairs,
            Counting::Shared,
            Counting::Shared,
            Counting::Tables,
        ])),
        search: choices.pick(&[None, Some(Search::Join), Some(Search::Join), Some(Search::Bounds)]),
    });
    let (copies, cut, rank) = (choices.pick(&[0, 3, 9, 70]), choices.byte(), choices.byte());
    let mut strings = choices.strings(1200);
    strings.truncate(16);
    for copy in 0..copies {
        let mut symbols: Vec<char> = strings[copy * 7 % strings.len()].chars().take(150).collect();
        symbols.insert((copy * 31 + cut) % (symbols.len() + 1), ['A', ' ', 'C', 'q'][copy % 4]);
        if copy % 3 == 2 {
            let paired = |base| "ACGT".find(base).map_or(base, |at| b"TGCA"[at].into());
            symbols = symbols.into_iter().rev().map(paired).collect();
        }
        strings.push(symbols.into_iter().collect());
    }

    let profiles: Vec<_> = strings.iter().map(|s| naive::profile(s, orders, unit)).collect();
    let plain = |s: usize, t: usize| naive::kernel(definition, orders, &profiles[s], &profiles[t]);
    let own: Vec<_> = (0..strings.len()).map(|s| plain(s, s)).collect();
    let expected = |s, t| naive::normalized(normalization, plain(s, t), own[s], own[t]);
    let measure = NgramMeasure::new(definition, orders, unit, normalization).unwrap();
    assert_close(measure.pair(&packed(&strings[..2]), &job).unwrap(), expected(0, 1));
    let diagonal = measure.diag(&packed(&strings), &job).unwrap();
    diagonal.iter().enumerate().for_each(|(s, &found)| assert_close(found, expected(s, s)));

    // Either side is often so much the smaller that it sieves the other.
    let split = [1, strings.len() - 1, strings.len() / 2][cut % 3];
    let (columns, rows) = strings.split_at(split);
    for (rows, columns, first) in [(None, &strings[..], 0), (Some(rows), columns, split)] {
        let cells = matrix(&measure, rows, columns, &job);
        for (at, &found) in cells.iter().enumerate() {
            assert_close(found, expected(first + at / columns.len(), at % columns.len()));
        }
        // A threshold that some cell meets exactly.
        let mut values: Vec<_> = cells.iter().copied().filter(|&value| value > 0.0).collect();
        values.push(0.5);
        for keep in [Keep::Best(1), Keep::Within(values[rank * 5 % values.len()])] {
            check_selection(&measure, rows, columns, &cells, keep, true, &job);
        }
    }
}
