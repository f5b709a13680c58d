//! The size of a deflate block (RFC 1951) from the counts of its symbols.
//!
//! Optimal codes differ in how they break ties, which changes the size of the block's header. We
//! break them as zlib does.

pub const LITERALS_AND_LENGTHS: usize = 286;
pub const DISTANCES: usize = 30;
pub const END_OF_BLOCK: usize = 256;

/// The order in which a header lists the code lengths of its own code.
const HEADER_ORDER: [usize; 19] =
    [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];

/// The bits of the symbols under the fixed code and under their own, with its description.
pub fn block_bits(
    literals: &[u16; LITERALS_AND_LENGTHS],
    distances: &[u16; DISTANCES],
) -> (u32, u32) {
    let total = |counts: &[u16]| counts.iter().map(|&count| u32::from(count)).sum::<u32>();
    let fixed = 8 * total(literals) + total(&literals[144..256]) - total(&literals[256..280])
        + 5 * total(distances);

    let mut header = [0; 19];
    let mut own = 14;
    for counts in [&literals[..], distances] {
        let code = Code::new(counts, 15);
        own += code.bits(counts) + describe(&code.lengths[..code.symbols], &mut header);
    }
    let code = Code::new(&header, 7);
    let last = HEADER_ORDER.iter().rposition(|&symbol| code.lengths[symbol] > 0);
    (fixed, own + code.bits(&header) + 3 * (last.unwrap_or(0).max(3) as u32 + 1))
}

/// Counts the symbols that spell `lengths` with run-length codes, and returns their extra bits.
fn describe(lengths: &[u8], header: &mut [u16; 19]) -> u32 {
    let mut extra = 0;
    for run in lengths.chunk_by(|a, b| a == b) {
        let (length, mut left) = (usize::from(run[0]), run.len());
        if length > 0 {
            header[length] += 1;
            left -= 1;
        }
        while left >= 3 {
            let (symbol, bits, most) = match (length, left) {
                (0, 11..) => (18, 7, 138),
                (0, _) => (17, 3, 10),
                _ => (16, 2, 6),
            };
            header[symbol] += 1;
            extra += bits;
            left -= left.min(most);
        }
        header[length] += left as u16;
    }
    extra
}

/// A Huffman code of limited length.
struct Code {
    /// For the leaves, then the inner nodes.
    lengths: [u8; 2 * LITERALS_AND_LENGTHS],
    /// One more than the last symbol with a length.
    symbols: usize,
}

impl Code {
    fn new(counts: &[u16], limit: u8) -> Self {
        let mut heap = Heap::of_leaves(counts);
        let last = heap.nodes[1..=heap.len].iter().map(|&node| Heap::number(node)).max();
        (1..=heap.len / 2).rev().for_each(|at| heap.sink(at));

        let mut children = [[0u16; 2]; LITERALS_AND_LENGTHS];
        let children = &mut children[..heap.len - 1];
        for (inner, pair) in (counts.len()..).zip(children.iter_mut()) {
            *pair = heap.merge_lightest(inner);
        }
        let mut code = Self { lengths: [0; _], symbols: last.unwrap_or(0) + 1 };
        let mut too_deep = 0;
        for (inner, pair) in children.iter().enumerate().rev() {
            let depth = code.lengths[counts.len() + inner] + 1;
            too_deep += usize::from(depth > limit);
            pair.iter().for_each(|&child| code.lengths[usize::from(child)] = depth.min(limit));
        }
        if too_deep > 0 {
            let nodes = children.as_flattened().iter().map(|&node| usize::from(node));
            code.make_room(nodes.filter(|&node| node < counts.len()), too_deep, limit.into());
        }
        code
    }

    /// Lengthens other codes for pairs that were cut to the limit. The rarest leaves come first.
    #[cold]
    fn make_room(
        &mut self,
        leaves: impl Iterator<Item = usize> + Clone,
        pairs: usize,
        limit: usize,
    ) {
        let mut of_length = [0; 16];
        leaves.clone().for_each(|leaf| of_length[usize::from(self.lengths[leaf])] += 1);
        for _ in 0..pairs {
            let length = of_length[..limit].iter().rposition(|&count| count > 0);
            let length = length.expect("the alphabet fits the limit");
            of_length[length] -= 1;
            of_length[length + 1] += 2;
            of_length[limit] -= 1;
        }
        let lengths = (1..=limit).rev().flat_map(|l| std::iter::repeat_n(l as u8, of_length[l]));
        leaves.zip(lengths).for_each(|(leaf, length)| self.lengths[leaf] = length);
    }

    fn bits(&self, counts: &[u16]) -> u32 {
        counts.iter().zip(&self.lengths).map(|(&c, &l)| u32::from(c) * u32::from(l)).sum()
    }
}

/// A binary heap from index 1. A node is 16 bits of count, 6 of height and 10 of its number.
struct Heap {
    nodes: [u32; LITERALS_AND_LENGTHS + 2],
    len: usize,
}

impl Heap {
    const NUMBER: u32 = (1 << 10) - 1;
    const HEIGHT: u32 = 0x3F << 10;

    /// Not yet in heap order.
    fn of_leaves(counts: &[u16]) -> Self {
        let (mut nodes, mut len) = ([0; _], 0);
        for (symbol, &count) in (0..).zip(counts) {
            nodes[len + 1] = u32::from(count) << 16 | symbol;
            len += usize::from(count > 0);
        }
        // A code needs two symbols.
        while len < 2 {
            let next = if len == 0 { 0 } else { (nodes[1] & Self::NUMBER) + 1 };
            len += 1;
            nodes[len] = 1 << 16 | if next <= 2 { next } else { 0 };
        }
        Self { nodes, len }
    }

    fn number(node: u32) -> usize {
        (node & Self::NUMBER) as usize
    }

    /// Replaces the two lightest nodes by their parent, and returns their numbers.
    #[inline(always)]
    fn merge_lightest(&mut self, parent: usize) -> [u16; 2] {
        let first = self.nodes[1];
        self.nodes[1] = self.nodes[self.len];
        self.len -= 1;
        self.sink(1);
        let second = self.nodes[1];
        let height = (first & Self::HEIGHT).max(second & Self::HEIGHT) + (1 << 10);
        self.nodes[1] = ((first >> 16) + (second >> 16)) << 16 | height | parent as u32;
        self.sink(1);
        [first, second].map(|node| Self::number(node) as u16)
    }

    #[inline(always)]
    fn sink(&mut self, mut at: usize) {
        let no_heavier = |a: u32, b: u32| a <= b | Self::NUMBER;
        let node = self.nodes[at];
        self.nodes[self.len + 1] = u32::MAX;
        while 2 * at <= self.len {
            let child =
                2 * at + usize::from(no_heavier(self.nodes[2 * at + 1], self.nodes[2 * at]));
            if no_heavier(node, self.nodes[child]) {
                break;
            }
            self.nodes[at] = self.nodes[child];
            at = child;
        }
        self.nodes[at] = node;
    }
}
