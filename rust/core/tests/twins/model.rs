use std::sync::LazyLock;

use gramian_core::linear::{Coordinate, Design, Family, Model};
use gramian_core::symbols::Unit;
use gramian_core::{Job, Strings};

use super::Choices;

const TEXTS: [&str; 4] = ["AT AT GC", "AT GC é", "GC AT ATAT", "TNT"];

/// Small models of each kind, whole and pruned, so that an edit is likely to meet what matters.
static FILES: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let (job, strings) = (Job::default(), Strings::from_texts(TEXTS).unwrap());
    let up_to_two = |unit, coordinate| Family::contiguous(1, 2, 0.5, unit, coordinate);
    let kinds = [
        (vec![up_to_two(Unit::Char, Coordinate::Count)], 1),
        (vec![up_to_two(Unit::Word, Coordinate::Levels)], 8),
        (vec![up_to_two(Unit::DnaCanonical, Coordinate::Levels)], 3),
        (vec![Family { normalize: true, ..Family::gappy_pairs(1, 1, Unit::Dna) }], 2),
        (
            vec![
                up_to_two(Unit::Byte, Coordinate::RootOfShare),
                up_to_two(Unit::Word, Coordinate::Presence),
            ],
            6,
        ),
    ];
    let mut files = Vec::new();
    for (families, outputs) in kinds {
        let design = Design::new(families, &strings, None, [true; 2], &job).unwrap();
        let duals: Vec<_> = (0..outputs * TEXTS.len()).map(|at| (at % 5) as f32 - 1.5).collect();
        let model = Model::with_dense_limit(&design, &duals, outputs % 2 == 0, 24, &job).unwrap();
        let whole = written(&model);
        files.push(written(&model.pruned(whole.len() / 3, &job).unwrap()));
        files.push(whole);
    }
    files
});

fn written(model: &Model) -> Vec<u8> {
    model.to_bytes().unwrap()
}

/// A model's file with some bytes changed is refused, or else can be used without a panic.
pub fn check(bytes: &[u8]) {
    let mut choices = Choices(bytes);
    let sound = &FILES[choices.byte() % FILES.len()];
    let mut file = sound.clone();
    for _ in 0..choices.byte() % 4 {
        let at = (choices.byte() << 8 | choices.byte()) % file.len();
        match (choices.byte() % 8, choices.byte() as u8) {
            (0, _) => file.truncate(at + 1),
            (1, _) => file[at..].iter_mut().take(4).for_each(|byte| *byte = 255),
            (2, _) => file[at] = file[at].wrapping_add(1),
            (3, _) => file[at] = file[at].wrapping_sub(1),
            (_, value) => file[at] = value,
        }
    }
    let Ok(model) = Model::from_bytes(&file) else { return assert_ne!(&file, sound) };
    assert!(&file != sound || written(&model) == file);

    // An error is a fair answer from a damaged model, but not from a sound one.
    let job = Job::default();
    let strings = Strings::from_texts([TEXTS.join(" ") + " AT AT new"]).unwrap();
    let answered = match choices.byte() % 4 {
        0 => model.explain(&strings, &vec![1.0; model.outputs()], &job).is_ok(),
        _ => model.scores(&strings, &job).is_ok_and(|(scores, _)| scores.len() == model.outputs()),
    };
    assert!(answered || &file != sound);
}
