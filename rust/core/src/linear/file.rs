//! A model as bytes: sections, each after its length, of which the first is a header.
//!
//! Format 2 starts with a mark. Its tries are in postcard's wire format, and its columns follow in
//! the order of their nodes, the dense ones first. Format 1 has the arrays as they are in memory.
//! Users keep these bytes, so any change needs a new format. Nothing that is read is trusted.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::model::{LANES, Model, Posting, Vectors};
use super::weights::Unit;
use crate::features::space::{Coordinate, Family, Node, Part, Shape, Space, Tally, Trie};
use crate::symbols::Alphabet;
use crate::{Error, MAX_STRINGS, Result, memory};

const _: () = assert!(cfg!(target_endian = "little"), "arrays are stored as they are in memory");

/// As the length of a header, it is impossible.
const FORMAT_2: &[u8] = b"gramian2";

/// A node's symbol, children and strings, and twice its columns plus 1 if they are dense.
type StoredNode = (u32, u32, u32, u32);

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
        encoded(&header)
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = if self.is_format_1 { Vec::new() } else { FORMAT_2.to_vec() };
        append(&mut bytes, &self.header())?;
        let tries = self.space.parts.iter().flat_map(|part| &part.tries);
        if self.is_format_1 {
            tries.into_iter().try_for_each(|trie| append(&mut bytes, &trie.nodes))?;
            append(&mut bytes, &self.space.levels)?;
            append(&mut bytes, &self.vectors.cells)?;
            append(&mut bytes, &self.offsets)?;
            append(&mut bytes, &self.postings)?;
            append(&mut bytes, &self.scales)?;
            return Ok(bytes);
        }
        let mut columns = [Vec::new(), Vec::new()];
        for trie in tries {
            let mut nodes: Vec<StoredNode> = memory::with_capacity(trie.nodes.len())?;
            for (at, &Node { symbol, tally, .. }) in
                trie.nodes[..trie.nodes.len() - 1].iter().enumerate()
            {
                let own = self.columns_of(tally);
                let is_dense = !own.is_empty() && (own.start as usize) < self.frequent;
                let size = 2 * own.len() as u32 + u32::from(is_dense);
                nodes.push((symbol, trie.children(at).len() as u32, tally.strings(), size));
                let listed = &mut columns[usize::from(!is_dense)];
                own.into_iter().try_for_each(|column| memory::push(listed, column as usize))?;
            }
            append(&mut bytes, &encoded(&nodes))?;
        }
        let mut units = memory::with_capacity(self.space.columns)?;
        let mut steps = memory::with_capacity(self.frequent * self.outputs + self.postings.len())?;
        // For each sparse column, the number of its weights and then their outputs.
        let mut outputs = memory::with_capacity(self.offsets.len() + self.postings.len())?;
        for &column in &columns[0] {
            let weights = self.vectors.from(column)[..self.outputs].iter().copied();
            let unit = Unit::of(weights.clone());
            units.push(unit.0);
            steps.extend(weights.map(|weight| unit.steps(weight)));
        }
        for ends in columns[1].iter().map(|column| &self.offsets[column - self.frequent..]) {
            let postings = &self.postings[ends[0] as usize..ends[1] as usize];
            let unit = Unit::of(postings.iter().map(|posting| posting.value));
            units.push(unit.0);
            steps.extend(postings.iter().map(|posting| unit.steps(posting.value)));
            outputs.push(postings.len() as u32);
            outputs.extend(postings.iter().map(|posting| posting.index));
        }
        append(&mut bytes, &units)?;
        append(&mut bytes, &steps)?;
        append(&mut bytes, &encoded(&outputs))?;
        Ok(bytes)
    }

    fn columns_of(&self, tally: Tally) -> Range<u32> {
        let width = self.space.levels.get(tally.link as usize).copied().unwrap_or(1);
        if tally.is_shared() { tally.link..tally.link + width } else { 0..0 }
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let is_format_1 = !bytes.starts_with(FORMAT_2);
        let bytes = &mut &bytes[if is_format_1 { 0 } else { FORMAT_2.len() }..];
        let Header { parts: described, strings, columns, frequent, outputs, idf } = decoded(bytes)?;
        require(strings <= MAX_STRINGS && columns <= bytes.len().min(MAX_STRINGS))?;
        require(frequent <= columns && (1..=1 << 24).contains(&outputs))?;
        let has_levels = described.iter().any(|part| part.0.coordinate == Coordinate::Levels);
        let mut numbering = Numbering {
            free: [frequent as u32..columns as u32, 0..frequent as u32],
            levels: memory::filled(if has_levels { columns } else { 0 }, 1)?,
        };
        let mut parts = Vec::new();
        for (family, alphabet, starts) in described {
            let trie = |starts| {
                let nodes = if is_format_1 { section(bytes) } else { numbering.nodes(bytes) };
                Ok(Trie { nodes: nodes?, starts })
            };
            let tries = starts.into_iter().map(trie).collect::<Result<_>>()?;
            parts.push(Part { family, alphabet, tries });
        }
        let (levels, (vectors, offsets, postings), scales) = if is_format_1 {
            let (levels, vectors) = (section(bytes)?, Vectors::packed(section(bytes)?, outputs));
            (levels, (vectors, section(bytes)?, section(bytes)?), section(bytes)?)
        } else {
            require(numbering.free.iter().all(Range::is_empty))?;
            (numbering.levels, weights(bytes, frequent, outputs)?, Vec::new())
        };
        let space = Arc::new(Space::new(parts, strings, columns, levels)?);
        let model =
            Self { space, idf, outputs, frequent, vectors, offsets, postings, scales, is_format_1 };
        require(bytes.is_empty() && model.has_sound_weights() && model.has_sound_tries())?;
        Ok(model)
    }

    fn has_sound_weights(&self) -> bool {
        let Space { strings, columns, slots, ref levels, .. } = *self.space;
        let stored = if self.has_duals() { strings } else { 0 };
        let vectors = self.frequent.saturating_add(stored);
        let named = if self.has_duals() { vectors } else { self.outputs };
        (!self.is_format_1
            || vectors.saturating_mul(self.outputs).saturating_add(LANES)
                == self.vectors.cells.len())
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
            Some(_) => self.has_duals() && (tally.link as usize) < strings,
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

/// Gives the nodes of format 2 their columns.
struct Numbering {
    /// The sparse and the dense columns that no node has yet.
    free: [Range<u32>; 2],
    levels: Vec<u32>,
}

impl Numbering {
    fn nodes(&mut self, bytes: &mut &[u8]) -> Result<Vec<Node>> {
        let stored: Vec<StoredNode> = decoded(bytes)?;
        let (mut nodes, mut first_child) = (memory::with_capacity(stored.len() + 1)?, 1u32);
        for (symbol, children, strings, size) in stored {
            let (free, width) = (&mut self.free[size as usize % 2], size / 2);
            require(width as usize <= free.len() && (width > 0) == (strings > 0))?;
            let tally = if width > 0 { Tally::shared(strings, free.start) } else { Tally::UNKNOWN };
            if width > 1 {
                *self.levels.get_mut(free.start as usize).ok_or_else(damaged)? = width;
            }
            free.start += width;
            nodes.push(Node { symbol, first_child, tally });
            first_child = first_child.checked_add(children).ok_or_else(damaged)?;
        }
        nodes.push(Node { symbol: 0, first_child, tally: Tally::UNKNOWN });
        Ok(nodes)
    }
}

/// The vectors, offsets and postings of format 2.
fn weights(
    bytes: &mut &[u8],
    frequent: usize,
    outputs: usize,
) -> Result<(Vectors, Vec<u32>, Vec<Posting>)> {
    let (units, steps): (Vec<u8>, Vec<i16>) = (section(bytes)?, section(bytes)?);
    let (dense, sparse) = steps.split_at_checked(frequent * outputs).ok_or_else(damaged)?;
    let (of_dense, of_sparse) = units.split_at_checked(frequent).ok_or_else(damaged)?;
    let mut vectors = Vectors::zeroed(frequent, outputs)?;
    for ((vector, steps), &unit) in vectors.rows_mut().zip(dense.chunks(outputs)).zip(of_dense) {
        vector.iter_mut().zip(steps).for_each(|(weight, &steps)| *weight = Unit(unit).value(steps));
    }
    let (mut listed, mut sparse) = (decoded::<Vec<u32>>(bytes)?.into_iter(), sparse.iter());
    let mut offsets = memory::with_capacity(of_sparse.len() + 1)?;
    let mut postings = memory::with_capacity(sparse.len())?;
    offsets.push(0);
    for &unit in of_sparse {
        for _ in 0..listed.next().ok_or_else(damaged)? {
            let (index, &steps) = listed.next().zip(sparse.next()).ok_or_else(damaged)?;
            postings.push(Posting { index, value: Unit(unit).value(steps) });
        }
        offsets.push(postings.len() as u32);
    }
    require(listed.len() + sparse.len() == 0).map(|()| (vectors, offsets, postings))
}

fn encoded(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("every length is known")
}

fn decoded<T: DeserializeOwned>(bytes: &mut &[u8]) -> Result<T> {
    postcard::from_bytes(&section::<u8>(bytes)?).map_err(|_| damaged())
}

fn append<T: Pod>(bytes: &mut Vec<u8>, section: &[T]) -> Result<()> {
    memory::reserve(bytes, 8 + size_of_val(section))?;
    bytes.extend((size_of_val(section) as u64).to_le_bytes());
    bytes.extend_from_slice(bytemuck::cast_slice(section));
    Ok(())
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
