use crate::{Result, memory};

/// Finds the string of a position, in constant time unless the lengths are very uneven.
#[derive(Debug, Clone)]
pub struct Owners {
    ends: Vec<u32>,
    /// The string of every `1 << shift`-th position.
    samples: Vec<u32>,
    shift: u32,
}

impl Owners {
    /// String `i` spans `offsets[i]..offsets[i + 1]`. Positions must fit 32 bits.
    pub fn new(offsets: &[usize]) -> Result<Self> {
        let ends = memory::collect(offsets[1..].iter().map(|&end| end as u32))?;
        let total = offsets[ends.len()];
        // Few cells then hold the end of a string, so the branch in `of` is predictable.
        let shift = (total / (32 * ends.len()).max(1)).max(4).ilog2();
        let mut string = 0;
        let samples = memory::collect((0..(total >> shift) + 2).map(|sample| {
            while string + 1 < ends.len() && ends[string] as usize <= sample << shift {
                string += 1;
            }
            string as u32
        }))?;
        Ok(Self { ends, samples, shift })
    }

    #[inline(always)]
    pub fn of(&self, position: u32) -> usize {
        let cell = (position >> self.shift) as usize;
        let first = self.samples[cell] as usize;
        if position < self.ends[first] {
            return first;
        }
        let last = self.samples[cell + 1] as usize;
        first + self.ends[first..last].partition_point(|&end| end <= position)
    }

    /// The end of the string that holds `position`.
    #[inline(always)]
    pub fn end(&self, position: u32) -> usize {
        self.ends[self.of(position)] as usize
    }
}
