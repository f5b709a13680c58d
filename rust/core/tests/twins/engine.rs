use gramian_core::measures::ngram::{Definition, NgramMeasure, Orders, Weighting};
use gramian_core::routes::{Counting, Forced, Search};
use gramian_core::sink::{Keep, Selection};
use gramian_core::symbols::Unit;
use gramian_core::{Job, Measure, Sizes};

use super::{Choices, assert_close, matrix, naive, packed};

/// Matrices whose columns repeat a few strings, so that every tier is reached from a short input,
/// with the engine's sizes shrunk until that input has several panels, slabs, blocks and buckets.
pub fn check(bytes: &[u8]) {
    let mut choices = Choices(bytes);
    let definition = choices.pick(&[
        Definition::INTERSECTION,
        Definition::INTERSECTION,
        Definition::SPECTRUM,
        Definition::SPECTRUM,
        Definition::PRESENCE,
        Definition::JensenTsallis { q: 1.0, weighting: Weighting::Uniform },
        Definition::JensenTsallis { q: 1.0, weighting: Weighting::Counts },
        Definition::Bhattacharyya { smoothing: 0.0, posterior: false },
    ]);
    let low = choices.pick(&[1, 2, 3, 6, 15]);
    let high = low + choices.pick(&[0, 0, 2, 5]);
    let orders = Orders { low, high, decay: choices.pick(&[1.0, 1.0, 0.5]) };
    let unit = choices.pick(&[Unit::Char, Unit::Char, Unit::Dna, Unit::DnaCanonical]);
    let normalize = naive::normalization(definition, choices.byte());
    let width = choices.pick(&[1, 11, 12, 13, 31, 33, 40, 63, 64, 65, 129, 140, 513, 600]);
    let usual = Sizes::default();
    let job = choices.job().with_sizes(Sizes {
        panel: choices.pick(&[usual.panel, 3, 8, 40]),
        slab: choices.pick(&[usual.slab, 512]),
        block: choices.pick(&[usual.block, 64]),
        least_partitioned: choices.pick(&[usual.least_partitioned, 0, 0]),
        bucket: choices.pick(&[usual.bucket, 64]),
    });
    let job = job.forcing(Forced {
        counting: choices.pick(&[
            None,
            Some(Counting::Buckets),
            Some(Counting::Buckets),
            Some(Counting::Shared),
        ]),
        search: choices.pick(&[
            None,
            Some(Search::Bounds),
            Some(Search::Bounds),
            Some(Search::Lists),
        ]),
    });
    let (k, rank) = ((1 + choices.byte() % 4).min(width), choices.byte());
    let strings = choices.strings(1500);
    let strings = &strings[..strings.len().min(24)];
    // Early strings get many copies and late ones few. The last is often among the rows alone.
    let picks: Vec<usize> = (0..width)
        .map(|j: usize| (j * 37 % width).pow(2) * (strings.len() - rank % 2) / width.pow(2))
        .collect();
    let columns: Vec<String> = picks.iter().map(|&pick| strings[pick].clone()).collect();

    let profiles: Vec<_> = strings.iter().map(|s| naive::profile(s, orders, unit)).collect();
    let row_of = |s: &Vec<_>| {
        profiles.iter().map(|t| naive::kernel(definition, orders, s, t)).collect::<Vec<_>>()
    };
    let plain: Vec<_> = profiles.iter().map(row_of).collect();
    let expected =
        |s: usize, t: usize| naive::normalized(normalize, plain[s][t], plain[s][s], plain[t][t]);
    let measure = NgramMeasure::new(definition, orders, unit, normalize).unwrap();
    let (square, cells) =
        (matrix(&measure, None, &columns, &job), matrix(&measure, Some(strings), &columns, &job));
    let rows = square.chunks(width).zip(picks.iter().copied()).chain(cells.chunks(width).zip(0..));
    for (row, string) in rows {
        row.iter().zip(&picks).for_each(|(&found, &t)| assert_close(found, expected(string, t)));
    }

    let exact = definition.is_count_kernel() && (orders.decay == 1.0 || low == high);
    for (rows, cells) in [(Some(strings), &cells), (None, &square)] {
        // A threshold that some cell meets exactly.
        let threshold = Keep::Within(cells[rank * 7 % cells.len()]);
        for keep in [Keep::Best(k), threshold].into_iter().take(1 + usize::from(exact)) {
            check_selection(&measure, rows, &columns, cells, keep, exact, &job);
        }
    }
}

/// Sums of whole numbers must select the very cells that sorting `cells` does, ties included.
pub(super) fn check_selection(
    measure: &dyn Measure,
    rows: Option<&[String]>,
    columns: &[String],
    cells: &[f64],
    keep: Keep,
    exact: bool,
    job: &Job,
) {
    let width = columns.len();
    let others = rows.is_none() && width.is_multiple_of(2);
    let selection = Selection::new(cells.len() / width, keep, true, others, false).unwrap();
    let index = measure.index(&packed(columns), job).unwrap();
    index.fill(rows.map(packed).as_ref(), &selection, job).unwrap();
    let kept = selection.take(job).unwrap();
    for (at, row) in cells.chunks(width).enumerate().step_by(1 + width / 100) {
        let mut expected: Vec<_> = (0..width).filter(|&column| !others || column != at).collect();
        match keep {
            Keep::Best(k) => {
                expected.sort_by(|&a, &b| row[b].total_cmp(&row[a]));
                expected.truncate(k);
            }
            Keep::Within(threshold) => expected.retain(|&column| row[column] >= threshold),
        }
        let span = kept.offsets[at]..kept.offsets[at + 1];
        assert_eq!(span.len(), expected.len());
        for (found, expected) in span.zip(expected) {
            let (column, value) = (kept.columns[found] as usize, kept.values[found]);
            assert_close(value, row[expected]);
            assert_close(value, row[column]);
            assert!(!exact || (column, value) == (expected, row[expected]));
        }
    }
}
