//! A full adder on 512 bits. AVX-512 has one in two instructions, which compilers do not find.

use super::vectorised;

pub type Words = [u64; 8];

pub trait Adder: Copy {
    /// The sum and the carry of each position's three bits.
    fn add(self, a: Words, b: Words, c: Words) -> (Words, Words);
}

/// Work that is compiled once for each adder. Mark `run` and its callees `#[inline(always)]`.
pub trait Adding {
    fn run(self, adder: impl Adder);
}

/// Like [`vectorised`], with the best adder.
#[inline(always)]
pub fn with_adder(work: impl Adding) {
    #[cfg(target_arch = "x86_64")]
    if super::level() == super::Level::Avx512 {
        return vectorised(
            #[inline(always)]
            || work.run(Ternary(())),
        );
    }
    vectorised(
        #[inline(always)]
        || work.run(Plain),
    )
}

#[derive(Clone, Copy)]
struct Plain;

impl Adder for Plain {
    #[inline(always)]
    fn add(self, a: Words, b: Words, c: Words) -> (Words, Words) {
        let (mut sum, mut carry) = ([0; 8], [0; 8]);
        for word in 0..8 {
            let odd = a[word] ^ b[word];
            (sum[word], carry[word]) = (odd ^ c[word], a[word] & b[word] | odd & c[word]);
        }
        (sum, carry)
    }
}

/// Exists only where the processor has AVX-512.
#[cfg(target_arch = "x86_64")]
#[derive(Clone, Copy)]
struct Ternary(());

#[cfg(target_arch = "x86_64")]
impl Adder for Ternary {
    #[inline(always)]
    fn add(self, a: Words, b: Words, c: Words) -> (Words, Words) {
        use std::arch::x86_64::{__m512i, _mm512_ternarylogic_epi64 as ternary};
        use std::mem::transmute;
        // SAFETY: `with_adder` makes a `Ternary` only at the level that has this instruction, and
        // any 512 bits are both words and a vector.
        unsafe {
            let [a, b, c] = transmute::<[Words; 3], [__m512i; 3]>([a, b, c]);
            transmute::<[__m512i; 2], [Words; 2]>([
                ternary::<0x96>(a, b, c),
                ternary::<0xE8>(a, b, c),
            ])
            .into()
        }
    }
}
