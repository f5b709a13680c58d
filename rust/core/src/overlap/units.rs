//! Texts as the words or characters that are compared, and where those stand in the texts as given.

use std::ops::Range;

use crate::features::text::Text;
use crate::symbols::{Corpus, Unit, decode_char};
use crate::{Error, Job, Kind, Result, Strings, memory, message, split_evenly};

const CHARACTERS: usize = 0x11_0000;
/// Bytes in a task, and between two checks for cancellation.
const STRIDE: usize = 1 << 20;

/// What a character, or a part of one, does to the units around it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Ends a unit.
    Gap,
    /// Goes on a word, or starts one.
    Letter,
    /// Is a unit of its own.
    Solo,
    /// Goes on any unit. It may be spelt as nothing.
    Mark,
}

/// What one character is read as: the role and the bytes of each part.
pub type Parts = Vec<(Role, Vec<u8>)>;

/// The parts that each character is read as. The caller decides them, so that there is one rule.
pub struct Folding {
    /// By character, its place in `parts`. One that was not given is at 0, and ignored.
    places: Vec<u32>,
    parts: Vec<Parts>,
    /// The role and the byte of each ASCII character that is no more than that, and no mark.
    ascii: [Option<(Role, u8)>; 256],
}

impl Folding {
    pub fn new(characters: Vec<(u32, Parts)>) -> Result<Self> {
        let (mut places, mut parts) = (memory::zeroed(CHARACTERS)?, vec![Vec::new()]);
        let mut ascii = [None; 256];
        for (code, own) in characters.into_iter().filter(|&(code, _)| (code as usize) < CHARACTERS)
        {
            match own[..] {
                [(Role::Gap, _)] if code < 128 => ascii[code as usize] = Some((Role::Gap, b' ')),
                [(role @ (Role::Letter | Role::Solo), ref bytes)]
                    if code < 128 && bytes.len() == 1 =>
                {
                    ascii[code as usize] = Some((role, bytes[0]));
                }
                _ => {}
            }
            places[code as usize] = parts.len() as u32;
            memory::push(&mut parts, own)?;
        }
        Ok(Self { places, parts, ascii })
    }

    /// The parts of the first character of `text`, and its bytes.
    #[inline(always)]
    fn first(&self, text: &[u8], kind: Kind) -> (&[(Role, Vec<u8>)], usize) {
        let (code, width) = first_code(text, kind);
        (&self.parts[self.places[code as usize] as usize], width)
    }

    /// Appends the units of `text`, each after a blank.
    fn spell(&self, text: &[u8], kind: Kind, spelt: &mut Vec<u8>, job: &Job) -> Result<()> {
        let (mut at, mut open, mut buffer) = (0, Role::Gap, [0; 512]);
        let mut checked = 0;
        while at < text.len() {
            // Words are too short for a branch at their ends to be guessed.
            let (mut used, mut read) = (0, 0);
            for &byte in text[at..].iter().take(buffer.len() / 2) {
                let Some((role, byte)) = self.ascii[usize::from(byte)] else { break };
                let is_kept = role != Role::Gap;
                buffer[used % 512] = b' ';
                used += usize::from(is_kept & !((role == Role::Letter) & (open == Role::Letter)));
                buffer[used % 512] = byte;
                (used, read, open) = (used + usize::from(is_kept), read + 1, role);
            }
            memory::reserve(spelt, used)?;
            spelt.extend_from_slice(&buffer[..used]);
            at += read;
            if read < buffer.len() / 2 && at < text.len() {
                let (parts, width) = self.first(&text[at..], kind);
                for (role, bytes) in parts {
                    memory::reserve(spelt, bytes.len() + 1)?;
                    if starts_a_unit(*role, bytes, &mut open) {
                        spelt.push(b' ');
                    }
                    spelt.extend_from_slice(bytes);
                }
                at += width;
            }
            if at > checked + STRIDE {
                checked = at;
                job.check()?;
            }
        }
        Ok(())
    }

    /// Where each unit of `text` starts and stops, in characters.
    fn spans(&self, text: &[u8], kind: Kind, job: &Job) -> Result<Vec<[u32; 2]>> {
        let (mut spans, mut open) = (Vec::<[u32; 2]>::new(), Role::Gap);
        let (mut at, mut position) = (0, 0);
        while at < text.len() {
            let (parts, width) = self.first(&text[at..], kind);
            for (role, bytes) in parts {
                if starts_a_unit(*role, bytes, &mut open) {
                    memory::push(&mut spans, [position, position + 1])?;
                } else if let Some(last) = spans.last_mut().filter(|_| open != Role::Gap) {
                    last[1] = position + 1;
                }
            }
            (at, position) = (at + width, position + 1);
            if (position as usize).is_multiple_of(STRIDE) {
                job.check()?;
            }
        }
        Ok(spans)
    }
}

/// `open` is the role of the part that started the unit under way, or a gap if there is none.
#[inline(always)]
fn starts_a_unit(role: Role, bytes: &[u8], open: &mut Role) -> bool {
    let starts = match role {
        Role::Gap => false,
        Role::Letter => *open != Role::Letter,
        Role::Solo => true,
        Role::Mark => *open == Role::Gap && !bytes.is_empty(),
    };
    if role != Role::Mark || starts {
        *open = if role == Role::Mark { Role::Solo } else { role };
    }
    starts
}

#[inline(always)]
fn first_code(text: &[u8], kind: Kind) -> (u32, usize) {
    if kind == Kind::Text { decode_char(text) } else { (text[0].into(), 1) }
}

/// Each character of `strings` that is not ASCII, once.
pub fn characters(strings: &Strings, job: &Job) -> Result<Vec<u32>> {
    let runs = split_evenly(strings.offsets(), 4 * job.threads(), STRIDE);
    let sets = job.map(runs, |run| {
        let (mut seen, mut rest) = (memory::zeroed::<u64>(CHARACTERS / 64)?, strings.span(run));
        let mut steps = 0usize;
        while !rest.is_empty() {
            if rest.first_chunk::<16>().is_some_and(|bytes| bytes.is_ascii()) {
                rest = &rest[16..];
            } else {
                let (code, width) = first_code(rest, strings.kind());
                seen[code as usize / 64] |= 1 << (code % 64);
                rest = &rest[width..];
            }
            steps += 1;
            if steps.is_multiple_of(STRIDE) {
                job.check()?;
            }
        }
        Ok(seen)
    })?;
    let words = (2..CHARACTERS / 64).map(|at| (at, sets.iter().fold(0, |all, set| all | set[at])));
    let codes = words.filter(|&(_, word)| word != 0).flat_map(|(at, word)| {
        (0..64).filter(move |bit| word >> bit & 1 == 1).map(move |bit| 64 * at as u32 + bit)
    });
    Ok(codes.collect())
}

/// The texts of a search. They are numbered from the columns on to the rows.
#[derive(Clone, Copy)]
pub struct Texts<'a> {
    pub rows: &'a Strings,
    /// Without these, the rows are compared with each other.
    pub columns: Option<&'a Strings>,
    /// Without one, the units are the strings' own characters, bytes or tokens.
    pub folding: Option<&'a Folding>,
}

impl Texts<'_> {
    /// The number of the first row.
    pub(super) fn first_row(&self) -> usize {
        self.columns.map_or(0, Strings::len)
    }

    /// The numbers of the rows, and of the columns.
    pub(super) fn ranges(&self) -> (Range<usize>, Range<usize>) {
        let rows = self.first_row()..self.first_row() + self.rows.len();
        (rows.clone(), if self.columns.is_some() { 0..rows.start } else { rows })
    }

    pub(super) fn read(&self, job: &Job) -> Result<Text> {
        let sides: Vec<_> = self.columns.into_iter().chain([self.rows]).collect();
        let mut kinds = sides.iter().filter(|side| !side.is_empty()).map(|side| side.kind());
        let kind = kinds.next().unwrap_or(Kind::Text);
        if let Some(other) = kinds.find(|&other| other != kind) {
            return Err(Error::Mismatch(message![format!(
                "Each of X is {}, but each of Y is {}. Pass one kind.",
                other.name(),
                kind.name()
            )]));
        }
        let folding = self.folding.filter(|_| kind != Kind::Tokens);
        let bytes: usize = sides.iter().map(|side| side.offsets()[side.len()]).sum();
        let mut all = Strings::new(kind, "X");
        all.reserve(self.ranges().0.end, bytes + self.ranges().0.end)?;
        job.begin("folding", bytes as u64);
        for side in sides {
            // In waves, so that the folded text is not held twice.
            for wave in split_evenly(side.offsets(), usize::MAX, STRIDE).chunks(8 * job.threads()) {
                let spelt = job.map(wave, |run| {
                    let mut bytes = memory::with_capacity(side.span(run.clone()).len())?;
                    let mut ends = memory::with_capacity(run.len())?;
                    for text in run.clone().map(|string| side.get(string)) {
                        match folding {
                            Some(folding) => folding.spell(text, kind, &mut bytes, job)?,
                            None => bytes.extend_from_slice(text),
                        }
                        ends.push(bytes.len());
                    }
                    job.advance(side.span(run.clone()).len() as u64)?;
                    Ok((bytes, ends))
                })?;
                for (bytes, ends) in spelt {
                    let starts = [0].into_iter().chain(ends.iter().copied());
                    starts.zip(&ends).try_for_each(|(start, &end)| all.push(&bytes[start..end]))?;
                }
            }
        }
        let unit = if folding.is_some() { Unit::Word } else { Unit::Char };
        Ok(Text::new(Corpus::new(&all, unit, job)?, unit).0)
    }

    /// Turns ranges of a text's units into ranges of its characters.
    pub(super) fn locate<'r>(
        &self,
        text: usize,
        ranges: impl Iterator<Item = &'r mut [u32; 2]>,
        job: &Job,
    ) -> Result<()> {
        let (strings, at) = match self.columns {
            Some(columns) if text < columns.len() => (columns, text),
            _ => (self.rows, text - self.first_row()),
        };
        if let Some(folding) = self.folding.filter(|_| strings.kind() != Kind::Tokens) {
            let spans = folding.spans(strings.get(at), strings.kind(), job)?;
            for range in ranges {
                *range = [spans[range[0] as usize][0], spans[range[1] as usize - 1][1]];
            }
        }
        Ok(())
    }
}
