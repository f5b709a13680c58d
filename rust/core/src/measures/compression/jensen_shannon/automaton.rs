//! What follows each context in some strings, with weighted counts.
//!
//! A node stands for substrings that end at the same places, and its link leads to their longest
//! other suffix. For short contexts that is a trie, whose size the number of distinct n-grams
//! bounds. For long ones it is the suffix automaton (Blumer et al., 1985), which is linear in size.

use crate::measures::compression::lempel_ziv::Edges;
use crate::symbols::offsets_of;
use crate::{Error, Job, Result, memory, message};

/// The highest order that gets a trie.
const TRIE_ORDER: usize = 5;
/// Edges are numbered in 32 bits, and a symbol adds at most one for each level of a trie.
const MOST_SYMBOLS: usize = 700_000_000;
const STRIDE: usize = 1 << 14;
const ROOT: u32 = 0;
const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Node {
    /// Of its longest substring.
    length: u32,
    link: u32,
}

#[derive(Clone, Copy, bytemuck::Zeroable)]
pub struct Successor {
    pub symbol: u32,
    target: u32,
    /// The weight of this symbol and all smaller ones after the context.
    pub running_total: f64,
}

/// The longest suffix of a sample, up to the order, that some symbol follows in the strings.
#[derive(Clone, Copy, Default)]
pub struct Context {
    node: u32,
    length: u32,
}

pub struct Automaton {
    order: usize,
    nodes: Vec<Node>,
    offsets: Vec<usize>,
    successors: Vec<Successor>,
}

impl Automaton {
    /// Each string comes with the weight of one occurrence in it.
    pub fn new(strings: &[(&[u32], f64)], order: usize, job: &Job) -> Result<Self> {
        let total: usize = strings.iter().map(|(codes, _)| codes.len()).sum();
        if total > MOST_SYMBOLS {
            return Err(Error::Invalid(message![format!(
                "The strings to sample from have {total} symbols, past the limit of \
                 {MOST_SYMBOLS}. Pass fewer or shorter strings."
            )]));
        }
        let mut builder = Builder::default();
        builder.add_node(0, NONE)?;
        let mut seen = 0;
        for &(codes, weight) in strings {
            let mut node = ROOT;
            for &symbol in codes {
                node = match order <= TRIE_ORDER {
                    true => builder.descend(node, symbol, order)?,
                    false => builder.extend(node, symbol)?,
                };
                builder.weights[node as usize] += weight;
                seen += 1;
                pause(seen, job)?;
            }
        }
        builder.finish(order, job)
    }

    /// By ascending symbol. There is at least one.
    #[inline(always)]
    pub fn successors(&self, context: Context) -> &[Successor] {
        &self.successors
            [self.offsets[context.node as usize]..self.offsets[context.node as usize + 1]]
    }

    /// The context once `symbol`, which need not be a successor, has been added to the sample.
    pub fn after(&self, mut context: Context, symbol: u32) -> Context {
        loop {
            let successors = self.successors(context);
            match successors.binary_search_by_key(&symbol, |successor| successor.symbol) {
                Ok(found) => return self.through(context, &successors[found]),
                Err(_) if context.node == ROOT => return context,
                Err(_) => context = self.shortened(context),
            }
        }
    }

    #[inline(always)]
    pub fn through(&self, context: Context, successor: &Successor) -> Context {
        let length = (context.length as usize + 1).min(self.order) as u32;
        let mut context = Context { node: successor.target, length };
        while context.node != ROOT
            && (self.successors(context).is_empty() || self.shortened(context).length >= length)
        {
            context = self.shortened(context);
        }
        context
    }

    #[inline(always)]
    fn shortened(&self, context: Context) -> Context {
        let node = self.nodes[context.node as usize].link;
        Context { node, length: self.nodes[node as usize].length }
    }
}

#[inline(always)]
fn pause(step: usize, job: &Job) -> Result<()> {
    if step % STRIDE == STRIDE - 1 { job.check() } else { Ok(()) }
}

#[derive(Clone, Copy)]
struct Edge {
    symbol: u32,
    target: u32,
    /// The edge that its node got before it.
    older: u32,
}

#[derive(Default)]
struct Builder {
    nodes: Vec<Node>,
    /// Of the positions at which a node is the longest to end.
    weights: Vec<f64>,
    newest_edges: Vec<u32>,
    edges: Vec<Edge>,
    edge_numbers: Edges,
}

impl Builder {
    fn add_node(&mut self, length: u32, link: u32) -> Result<u32> {
        memory::push(&mut self.nodes, Node { length, link })?;
        memory::push(&mut self.weights, 0.0)?;
        memory::push(&mut self.newest_edges, NONE)?;
        Ok(self.nodes.len() as u32 - 1)
    }

    fn add_edge(&mut self, node: u32, symbol: u32, target: u32) -> Result<()> {
        let number = self.edge_numbers.follow_or_add(node, symbol, self.edges.len() as u32)?;
        let older = std::mem::replace(&mut self.newest_edges[node as usize], number);
        memory::push(&mut self.edges, Edge { symbol, target, older })
    }

    #[inline(always)]
    fn target(&self, node: u32, symbol: u32) -> Option<u32> {
        self.edge_numbers.follow(node, symbol).map(|edge| self.edges[edge as usize].target)
    }

    /// In a trie, the node for `symbol` after at most `order` symbols of `node`.
    #[inline(always)]
    fn descend(&mut self, node: u32, symbol: u32, order: usize) -> Result<u32> {
        let Node { length, link } = self.nodes[node as usize];
        let context = if length as usize > order { link } else { node };
        self.target(context, symbol).map_or_else(|| self.add_child(context, symbol), Ok)
    }

    fn add_child(&mut self, node: u32, symbol: u32) -> Result<u32> {
        let Node { length, link } = self.nodes[node as usize];
        let link = if node == ROOT { ROOT } else { self.descend(link, symbol, usize::MAX)? };
        let child = self.add_node(length + 1, link)?;
        self.add_edge(node, symbol, child)?;
        Ok(child)
    }

    /// In a suffix automaton, the node whose longest substring is that of `last` and then `symbol`.
    fn extend(&mut self, last: u32, symbol: u32) -> Result<u32> {
        if let Some(target) = self.target(last, symbol) {
            return self.split(last, symbol, target);
        }
        let new = self.add_node(self.nodes[last as usize].length + 1, ROOT)?;
        let mut node = last;
        while node != NONE {
            if let Some(target) = self.target(node, symbol) {
                self.nodes[new as usize].link = self.split(node, symbol, target)?;
                break;
            }
            self.add_edge(node, symbol, new)?;
            node = self.nodes[node as usize].link;
        }
        Ok(new)
    }

    /// The part of `target` that is no longer than `node` and then `symbol`, as a node of its own.
    fn split(&mut self, mut node: u32, symbol: u32, target: u32) -> Result<u32> {
        let length = self.nodes[node as usize].length + 1;
        if self.nodes[target as usize].length == length {
            return Ok(target);
        }
        let part = self.add_node(length, self.nodes[target as usize].link)?;
        self.nodes[target as usize].link = part;
        let mut number = self.newest_edges[target as usize];
        while let Some(&edge) = self.edges.get(number as usize) {
            self.add_edge(part, edge.symbol, edge.target)?;
            number = edge.older;
        }
        while let Some(edge) = self.edge_numbers.follow(node, symbol)
            && self.edges[edge as usize].target == target
        {
            self.edges[edge as usize].target = part;
            node = self.nodes[node as usize].link;
        }
        Ok(part)
    }

    /// Adds each node's weight to its link's, once it has those of all nodes that link to it.
    fn count_occurrences(&mut self, job: &Job) -> Result<()> {
        let mut awaited = memory::zeroed::<u32>(self.nodes.len())?;
        for (step, node) in self.nodes[1..].iter().enumerate() {
            awaited[node.link as usize] += 1;
            pause(step, job)?;
        }
        for first in 1..self.nodes.len() {
            let mut node = first;
            while node != ROOT as usize && node <= first && awaited[node] == 0 {
                let link = self.nodes[node].link as usize;
                self.weights[link] += self.weights[node];
                awaited[link] -= 1;
                node = link;
            }
            pause(first, job)?;
        }
        Ok(())
    }

    fn finish(mut self, order: usize, job: &Job) -> Result<Automaton> {
        self.edge_numbers = Edges::default();
        self.count_occurrences(job)?;
        let mut successors = memory::with_capacity(self.edges.len())?;
        let mut offsets = offsets_of([])?;
        memory::reserve(&mut offsets, self.nodes.len())?;
        for (node, &newest) in self.newest_edges.iter().enumerate() {
            let mut number = newest;
            while let Some(&Edge { symbol, target, older }) = self.edges.get(number as usize) {
                successors.push(Successor { symbol, target, running_total: 0.0 });
                number = older;
            }
            let own = &mut successors[offsets[node]..];
            own.sort_unstable_by_key(|successor| successor.symbol);
            let mut total = 0.0;
            for successor in own {
                total += self.weights[successor.target as usize];
                successor.running_total = total;
            }
            offsets.push(successors.len());
            pause(node, job)?;
        }
        Ok(Automaton { order, nodes: self.nodes, offsets, successors })
    }
}
