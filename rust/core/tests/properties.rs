mod twins;

fn on_random_cases(cases: u64, check: fn(&[u8])) {
    for seed in 0..cases {
        let mut rng = fastrand::Rng::with_seed(seed);
        let bytes: Vec<u8> = (0..rng.usize(..400)).map(|_| rng.u8(..)).collect();
        println!("seed {seed}");
        check(&bytes);
    }
}

#[test]
fn the_counter_matches_its_twin() {
    on_random_cases(400, twins::counter::check);
}

#[test]
fn the_engine_matches_its_twin() {
    on_random_cases(250, twins::engine::check);
}

#[test]
fn long_ngrams_match_their_twin() {
    on_random_cases(400, twins::long::check);
}

#[test]
fn the_suffix_structures_match_their_twins() {
    on_random_cases(500, twins::suffixes::check);
}

#[test]
fn the_parsers_match_their_twins() {
    on_random_cases(600, twins::parsers::check);
}

#[test]
fn a_damaged_model_is_refused_or_harmless() {
    on_random_cases(20_000, twins::model::check);
}
