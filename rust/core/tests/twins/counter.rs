use std::collections::BTreeSet;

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
    let name = |column| {
        let mut name = Vec::new();
        for code in names.string(column).unwrap() {
            match names.alphabet.symbol(code) {
                Symbol::Char(value) => name.extend(naive::spelled(
                    char::from_u32(value).unwrap().encode_utf8(&mut [0; 4]).as_bytes(),
                )),
                Symbol::Byte(byte) => name.extend(naive::spelled(&[byte])),
                Symbol::Word(word) => name.extend(naive::spelled(word)),
                other => panic!("text has no {other:?}"),
            }
        }
        name
    };
    let names: Vec<_> = (0..names.len()).map(name).collect();
    let counts: Vec<_> = strings.iter().map(|s| naive::count(s, n, unit)).collect();
    let vocabulary: BTreeSet<_> = counts[1..].iter().flat_map(|counts| counts.keys()).collect();
    assert!(names.iter().eq(vocabulary.iter().copied()));

    let features = map.features(&packed(&strings), &job).unwrap();
    for (counts, ends) in counts.iter().zip(features.offsets.windows(2)) {
        let found = (ends[0]..ends[1])
            .map(|at| (&names[features.columns[at] as usize], &features.values[at]));
        assert!(found.eq(counts.iter().filter(|(ngram, _)| vocabulary.contains(ngram))));
    }
}
