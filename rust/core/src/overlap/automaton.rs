//! The suffix automaton of a sequence (Blumer and others, 1985): linear in size, however it repeats.

use foldhash::HashMap;

use crate::{Job, Result, memory};

const NONE: u32 = u32::MAX;

/// A set of stretches that all end at the same places.
#[derive(Clone, Copy)]
struct State {
    longest: u32,
    /// The state of the longest suffix that also ends elsewhere.
    link: u32,
    /// The caller's number for the first of those places.
    first_end: u32,
    /// Its last entry in `symbols`.
    last_symbol: u32,
}

pub struct Automaton {
    states: Vec<State>,
    steps: HashMap<(u32, u32), u32>,
    /// A symbol that leads on from some state, and that state's entry before it.
    symbols: Vec<(u32, u32)>,
}

/// The longest suffix of what has been read that stands in the sequence.
#[derive(Clone, Copy, Default)]
pub struct Match {
    state: u32,
    pub length: u32,
}

impl Automaton {
    /// Each symbol comes with the number of its place. There are at most `count`.
    pub fn new(
        sequence: impl Iterator<Item = (u32, u32)>,
        count: usize,
        job: &Job,
    ) -> Result<Self> {
        // There are up to two states and three steps a symbol, and the table cannot fail gently.
        memory::ensure_room(128 * count)?;
        let root = State { longest: 0, link: NONE, first_end: 0, last_symbol: NONE };
        let mut automaton =
            Self { states: vec![root], steps: HashMap::default(), symbols: Vec::new() };
        automaton.steps.reserve(2 * count);
        let mut last = 0;
        for (done, (symbol, place)) in sequence.enumerate() {
            last = automaton.extend(last, symbol, place)?;
            if done % (1 << 14) == 1 << 13 {
                job.check()?;
            }
        }
        Ok(automaton)
    }

    fn state(&mut self, state: u32) -> &mut State {
        &mut self.states[state as usize]
    }

    fn add(&mut self, state: State) -> Result<u32> {
        memory::push(&mut self.states, State { last_symbol: NONE, ..state })?;
        Ok(self.states.len() as u32 - 1)
    }

    fn connect(&mut self, from: u32, symbol: u32, to: u32) -> Result<()> {
        let entry = self.symbols.len() as u32;
        let before = std::mem::replace(&mut self.state(from).last_symbol, entry);
        self.steps.insert((from, symbol), to);
        memory::push(&mut self.symbols, (symbol, before))
    }

    fn extend(&mut self, last: u32, symbol: u32, place: u32) -> Result<u32> {
        let longest = self.state(last).longest + 1;
        let whole = self.add(State { longest, link: 0, first_end: place, last_symbol: NONE })?;
        let mut suffix = last;
        while suffix != NONE && !self.steps.contains_key(&(suffix, symbol)) {
            self.connect(suffix, symbol, whole)?;
            suffix = self.state(suffix).link;
        }
        if suffix == NONE {
            return Ok(whole);
        }
        let (known, longest) = (self.steps[&(suffix, symbol)], self.state(suffix).longest + 1);
        let mut link = known;
        if self.state(known).longest != longest {
            // Only the shorter stretches of that state end here too, so they get one of their own.
            let old = *self.state(known);
            link = self.add(State { longest, ..old })?;
            let mut entry = old.last_symbol;
            while let Some(&(next, before)) = self.symbols.get(entry as usize) {
                self.connect(link, next, self.steps[&(known, next)])?;
                entry = before;
            }
            while suffix != NONE && self.steps[&(suffix, symbol)] == known {
                self.steps.insert((suffix, symbol), link);
                suffix = self.state(suffix).link;
            }
            self.state(known).link = link;
        }
        self.state(whole).link = link;
        Ok(whole)
    }

    pub fn has(&self, symbol: u32) -> bool {
        self.steps.contains_key(&(0, symbol))
    }

    /// The match after one more symbol, which is empty if the sequence lacks that.
    pub fn read(&self, mut found: Match, symbol: u32) -> Match {
        loop {
            if let Some(&state) = self.steps.get(&(found.state, symbol)) {
                return Match { state, length: found.length + 1 };
            }
            match self.states[found.state as usize].link {
                NONE => return Match::default(),
                state => found = Match { state, length: self.states[state as usize].longest },
            }
        }
    }

    /// The place of the last symbol of the match, where it first stands.
    pub fn first_end(&self, found: Match) -> u32 {
        self.states[found.state as usize].first_end
    }
}
