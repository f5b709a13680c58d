//! A model as bytes: a header in postcard's wire format, and then arrays, each after its length.
//!
//! Users keep these bytes, so any change needs a new format version. Nothing that is read is trusted.

use std::sync::Arc;

use bytemuck::Pod;
use serde::{Deserialize, Serialize};

use super::model::{LANES, Model, Posting};
use crate::features::space::{Coordinate, Family, Node, Part, Shape, Space, Trie};
use crate::symbols::Alphabet;
use crate::{Error, MAX_STRINGS, Result, memory};

const _: () = assert!(cfg!(target_endian = "little"), "arrays are stored as they are in memory");

#[derive(Serialize, Deserialize)]
struct Header {
    /// For each part, its tries' starts too.
    parts: Vec<(Family, Alphabet, Vec<Vec<usize>>)>,
    strings: usize,
    columns: usize,
    frequent: usize,
    outputs: usize,
    idf: bool,
}

impl Model {
    fn header(&self) -> Vec<u8> {
        let part = |part: &Part| {
            let starts = part.tries.iter().map(|trie| trie.starts.clone()).collect();
            (part.family.clone(), part.alphabet.clone(), starts)
        };
        let parts = self.space.parts.iter().map(part).collect();
        let Self { frequent, outputs, idf, .. } = *self;
        let Space { strings, columns, .. } = *self.space;
        let header = Header { parts, strings, columns, frequent, outputs, idf };
        postcard::to_allocvec(&header).expect("every length is known")
    }

    /// Passes `write` the model's bytes, piece by piece.
    pub fn write(&self, mut write: impl FnMut(&[u8])) {
        use bytemuck::cast_slice;
        let (header, tries) = (self.header(), self.space.parts.iter().flat_map(|part| &part.tries));
        let arrays: [&[u8]; 5] = [
            cast_slice(&self.space.levels),
            cast_slice(&self.vectors),
            cast_slice(&self.offsets),
            cast_slice(&self.postings),
            cast_slice(&self.scales),
        ];
        let nodes = tries.map(|trie| cast_slice(&trie.nodes));
        for section in std::iter::once(&header[..]).chain(nodes).chain(arrays) {
            write(&(section.len() as u64).to_le_bytes());
            write(section);
        }
    }

    pub fn from_bytes(mut bytes: &[u8]) -> Result<Self> {
        let header = section::<u8>(&mut bytes)?;
        let Header { parts: described, strings, columns, frequent, outputs, idf } =
            postcard::from_bytes(&header).map_err(|_| damaged())?;
        let mut parts = Vec::new();
        for (family, alphabet, starts) in described {
            let trie = |starts| Ok(Trie { nodes: section(&mut bytes)?, starts });
            let tries = starts.into_iter().map(trie).collect::<Result<_>>()?;
            parts.push(Part { family, alphabet, tries });
        }
        require(strings <= MAX_STRINGS && columns <= MAX_STRINGS)?;
        let space = Arc::new(Space::new(parts, strings, columns, section(&mut bytes)?)?);
        let (vectors, offsets) = (section(&mut bytes)?, section(&mut bytes)?);
        let (postings, scales) = (section(&mut bytes)?, section(&mut bytes)?);
        let model = Self { space, idf, outputs, frequent, vectors, offsets, postings, scales };
        require(bytes.is_empty() && model.has_sound_weights() && model.has_sound_tries())?;
        Ok(model)
    }

    fn has_sound_weights(&self) -> bool {
        let Space { strings, columns, slots, ref levels, .. } = *self.space;
        let stored = if self.is_pruned() { 0 } else { strings };
        let vectors = self.frequent.saturating_add(stored);
        let named = if self.is_pruned() { self.outputs } else { vectors };
        (1..=1 << 24).contains(&self.outputs)
            && vectors.checked_mul(self.outputs) == self.vectors.len().checked_sub(LANES)
            && self.vectors.len() >= LANES
            && self.scales.len() == stored * slots
            && self.frequent.checked_add(self.offsets.len()) == Some(columns + 1)
            && self.offsets.last().map(|&end| end as usize) == Some(self.postings.len())
            && self.offsets.is_sorted()
            && self.postings.iter().all(|&Posting { index, .. }| (index as usize) < named)
            && (levels.is_empty() || levels.len() == columns)
            && levels.iter().enumerate().all(|(first, &count)| first + count as usize <= columns)
    }

    fn has_sound_tries(&self) -> bool {
        let Space { strings, columns, ref levels, ref parts, .. } = *self.space;
        let links = |Node { tally, .. }: &Node| match tally.private_count() {
            Some(_) => !self.is_pruned() && (tally.link as usize) < strings,
            None => {
                tally.strings() as usize <= strings
                    && (!tally.is_shared() || (tally.link as usize) < columns)
            }
        };
        let is_sound = |(trie, Shape { offsets, weights }): (&Trie, &Shape)| {
            let end = trie.nodes.len().saturating_sub(1);
            offsets.first() == Some(&0)
                && offsets.is_sorted_by(|a, b| a < b)
                && weights.len() == offsets.len()
                && trie.starts.len() == offsets.len() + 1
                && (trie.starts[0], trie.starts[offsets.len()]) == (1, end)
                && trie.starts.is_sorted()
                && trie.nodes.is_sorted_by_key(|node| node.first_child)
                && trie.nodes[end].first_child as usize == end
                && trie.nodes[0].tally.strings() == 0
                && trie.nodes.iter().all(links)
        };
        !parts.is_empty()
            && parts.iter().all(|Part { family, tries, .. }| {
                (family.coordinate != Coordinate::Levels || levels.len() == columns)
                    && tries.len() == family.shapes.len()
                    && tries.iter().zip(&family.shapes).all(is_sound)
            })
    }
}

fn section<T: Pod>(bytes: &mut &[u8]) -> Result<Vec<T>> {
    let length = bytes.split_off(..8).ok_or_else(damaged)?.try_into().expect("eight bytes");
    let length = usize::try_from(u64::from_le_bytes(length)).map_err(|_| damaged())?;
    let section = bytes.split_off(..length).ok_or_else(damaged)?;
    require(length.is_multiple_of(size_of::<T>()))?;
    let mut items = memory::zeroed(length / size_of::<T>())?;
    bytemuck::cast_slice_mut(&mut items).copy_from_slice(section);
    Ok(items)
}

fn require(is_sound: bool) -> Result<()> {
    if is_sound { Ok(()) } else { Err(damaged()) }
}

fn damaged() -> Error {
    Error::Invalid("its table of n-grams is not sound".into())
}
