//! Each fast path beside its naive twin, on cases decoded from arbitrary bytes.
//!
//! The tests feed these seeded random bytes, and the fuzz targets feed them whatever finds new paths.

pub mod counter;
pub mod engine;
pub mod long;
pub mod model;
mod naive;
pub mod parsers;
pub mod suffixes;

use gramian_core::sink::Dense;
use gramian_core::symbols::Unit;
use gramian_core::{Job, Measure, Strings};

/// Hands out a case's bytes as choices, and zeros once they run out.
pub struct Choices<'a>(pub &'a [u8]);

impl Choices<'_> {
    fn byte(&mut self) -> usize {
        self.0.split_off_first().map_or(0, |&byte| byte.into())
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.byte() % options.len()]
    }

    fn unit(&mut self) -> Unit {
        self.pick(&[Unit::Char, Unit::Byte, Unit::Word, Unit::Dna, Unit::DnaCanonical])
    }

    fn job(&mut self) -> Job {
        // Starting threads takes longer than most cases do.
        let threads = if self.byte() % 8 == 7 { 3 } else { 1 };
        Job::new(threads, self.pick(&[1 << 30, 1 << 16, 0]))
    }

    /// Two or more strings from the remaining bytes. Some bytes repeat earlier text, so that long
    /// matches and large counts are common.
    fn strings(&mut self, most_symbols: usize) -> Vec<String> {
        let alphabets = ["AT", "ACGT", "ACgtN ", "ab c\té\0😀\u{2003}xyzwvu"];
        let alphabet: Vec<char> = self.pick(&alphabets).chars().collect();
        let (mut all, mut ends) = (Vec::new(), vec![0]);
        while !self.0.is_empty() && all.len() < most_symbols {
            match self.byte() {
                240.. => ends.push(all.len()),
                224.. if !all.is_empty() => {
                    let distance = 1 + self.byte() % all.len();
                    for _ in 0..self.byte() / 2 {
                        all.push(all[all.len() - distance]);
                    }
                }
                byte => all.push(alphabet[byte % alphabet.len()]),
            }
        }
        ends.resize(ends.len().max(2), 0);
        ends.push(all.len());
        ends.windows(2).map(|ends| all[ends[0]..ends[1]].iter().collect()).collect()
    }
}

fn packed(strings: &[String]) -> Strings {
    Strings::from_texts(strings).unwrap()
}

/// The whole matrix, row after row.
fn matrix(
    measure: &dyn Measure,
    rows: Option<&[String]>,
    columns: &[String],
    job: &Job,
) -> Vec<f64> {
    let mut cells = vec![f64::NAN; rows.unwrap_or(columns).len() * columns.len()];
    let index = measure.index(&packed(columns), job).unwrap();
    index.fill(rows.map(packed).as_ref(), &Dense::new(&mut cells, columns.len()), job).unwrap();
    cells
}

#[track_caller]
fn assert_close(found: f64, expected: f64) {
    assert!(
        (found - expected).abs() <= 1e-10 * expected.abs() + 1e-12,
        "{found} is not {expected}"
    );
}
