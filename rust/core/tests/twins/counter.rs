use gramian_core::measures::ngram::{Definition, FeatureMap, NgramMeasure, Orders};
use gramian_core::symbols::Symbol;

use super::{Choices, naive, packed};

/// The n-grams of all strings that some of them have, with their counts.
pub fn check(bytes: &[u8]) {
    let mut choices = Choices(bytes);
    let n = choices.pick(&[1, 2, 3, 12, 13, 16, 17, 21, 22, 32, 33, 64, 65, 129]);
    let (unit, job, strings) = (choices.unit(), choices.job(), choices.strings(600));
    let fitted = &strings[1..];
    let measure = NgramMeasure::new(
        Definition::SPECTRUM,
        Orders { low: n, high: n, decay: 1.0 },
        unit,
        false,
    );
    let map = FeatureMap::new(&measure.unwrap(), &packed(fitted), &job).unwrap();

    let (names, _) = map.names(&job).unwrap();
    let written = |code| match names.alphabet.symbol(code) {
        Symbol::Char(value) => char::from_u32(value).unwrap().to_string().into(),
        Symbol::Byte(byte) => vec![byte],
        Symbol::Word(word) => word.to_vec(),
        other => panic!("text has no {other:?}"),
    };
    let name = |column| names.string(column).unwrap().into_iter().map(written).collect::<Vec<_>>();
    let vocabulary: naive::Counts = fitted.iter().flat_map(|s| naive::count(s, n, unit)).collect();
    assert!((0..names.len()).map(name).eq(vocabulary.keys().cloned()));

    let features = map.features(&packed(&strings), &job).unwrap();
    for (string, ends) in strings.iter().zip(features.offsets.windows(2)) {
        let found =
            (ends[0]..ends[1]).map(|at| (name(features.columns[at] as usize), features.values[at]));
        let known =
            naive::count(string, n, unit).into_iter().filter(|(g, _)| vocabulary.contains_key(g));
        assert!(found.eq(known));
    }
}
