use gramian_core::Measure;
use gramian_core::measures::ngram::{Definition, NgramMeasure, Orders, Weighting};
use gramian_core::sink::{Keep, Selection};
use gramian_core::symbols::Unit;

use super::{Choices, assert_close, matrix, naive, packed};

/// Matrices whose columns repeat a few strings, so that every tier is reached from a short input.
pub fn check(bytes: &[u8]) {
    let mut choices = Choices(bytes);
    let definition = choices.pick(&[
        Definition::INTERSECTION,
        Definition::SPECTRUM,
        Definition::PRESENCE,
        Definition::JensenTsallis { q: 1.0, weighting: Weighting::Uniform },
        Definition::JensenTsallis { q: 1.0, weighting: Weighting::Counts },
        Definition::Bhattacharyya { smoothing: 0.0, posterior: false },
    ]);
    let low = choices.pick(&[1, 2, 3, 6]);
    let orders =
        Orders { low, high: low + choices.pick(&[0, 0, 2]), decay: choices.pick(&[1.0, 0.5]) };
    let width = choices.pick(&[1, 11, 12, 13, 40, 63, 64, 65, 129, 140, 513]);
    let (k, job, strings) = (1 + choices.byte() % 4, choices.job(), choices.strings(1500));
    let strings = &strings[..strings.len().min(24)];
    // Early strings get many copies and late ones few.
    let picks: Vec<usize> =
        (0..width).map(|j: usize| (j * 37 % width).pow(2) * strings.len() / width.pow(2)).collect();
    let columns: Vec<String> = picks.iter().map(|&pick| strings[pick].clone()).collect();

    let profiles: Vec<_> = strings.iter().map(|s| naive::profile(s, orders, Unit::Char)).collect();
    let row_of = |s: &Vec<_>| {
        profiles.iter().map(|t| naive::kernel(definition, orders, s, t)).collect::<Vec<_>>()
    };
    let expected: Vec<_> = profiles.iter().map(row_of).collect();
    let measure = NgramMeasure::new(definition, orders, Unit::Char, false).unwrap();
    let (square, cells) =
        (matrix(&measure, None, &columns, &job), matrix(&measure, Some(strings), &columns, &job));
    let rows = square.chunks(width).zip(picks.iter().copied()).chain(cells.chunks(width).zip(0..));
    for (row, string) in rows {
        row.iter()
            .zip(&picks)
            .for_each(|(&found, &pick)| assert_close(found, expected[string][pick]));
    }

    let k = k.min(width);
    let selection = Selection::new(strings.len(), Keep::Best(k), true, false, false).unwrap();
    let index = measure.index(&packed(&columns), &job).unwrap();
    index.fill(Some(&packed(strings)), &selection, &job).unwrap();
    let best = selection.take(&job).unwrap();
    for ((row, values), indices) in
        cells.chunks(width).zip(best.values.chunks(k)).zip(best.columns.chunks(k))
    {
        let mut sorted = row.to_vec();
        sorted.sort_by(|a, b| b.total_cmp(a));
        for ((&value, &index), expected) in values.iter().zip(indices).zip(sorted) {
            assert_close(value, expected);
            assert_close(value, row[index as usize]);
        }
    }
}
