//! Which compressor a matrix gets, and whether it sees the whole of each pair.

use super::sizes::Compressor;
use super::{deflate, libraries};
use crate::{Error, Job, Part, Result, message, setting};

/// Up to here xz, which sees the faintest likeness, takes under a second for a pair.
const LONGEST_FOR_XZ: usize = 1 << 20;

#[derive(Clone)]
pub enum Choice {
    /// The user's. A pair that it cannot span gets a warning.
    Named(Compressor),
    /// To be chosen from the columns.
    Auto,
    /// Chosen from the columns. A pair that it cannot span is an error.
    Chosen(Compressor),
}

impl From<Compressor> for Choice {
    fn from(compressor: Compressor) -> Self {
        Self::Named(compressor)
    }
}

impl Choice {
    /// Settles the choice for inputs of up to so many bytes.
    pub(super) fn settled(&self, bytes: usize) -> Self {
        match self {
            Self::Auto if bytes <= deflate::WINDOW => Self::Chosen(Compressor::Deflate),
            Self::Auto if bytes <= LONGEST_FOR_XZ => Self::Chosen(Compressor::Xz),
            Self::Auto => Self::Chosen(Compressor::Zstd),
            settled => settled.clone(),
        }
    }

    pub(super) fn compressor(&self) -> &Compressor {
        match self {
            Self::Named(compressor) | Self::Chosen(compressor) => compressor,
            Self::Auto => &Compressor::Deflate,
        }
    }

    pub(super) fn learned_state(&self) -> Option<Vec<u8>> {
        let Self::Chosen(compressor) = self else { return None };
        Some(Self::reach(compressor)?.0.into())
    }

    pub(super) fn from_state(state: &[u8]) -> Self {
        Self::Chosen(match state {
            b"deflate" => Compressor::Deflate,
            b"xz" => Compressor::Xz,
            _ => Compressor::Zstd,
        })
    }

    /// The name, the bytes that it spans, and words for those.
    fn reach(compressor: &Compressor) -> Option<(&'static str, usize, &'static str)> {
        Some(match compressor {
            Compressor::Deflate => ("deflate", deflate::WINDOW, "32 KiB window"),
            Compressor::Bzip2 => ("bzip2", libraries::BZIP2_BLOCK, "900 kB block"),
            Compressor::Zstd => ("zstd", libraries::LONG_WINDOW, "128 MiB window"),
            Compressor::Xz => ("xz", libraries::LONG_WINDOW, "128 MiB window"),
            Compressor::Function(_) => return None,
        })
    }

    /// Objects if the compressor cannot relate the two ends of so many bytes. `row` names the
    /// longest new row, if there are such.
    pub(super) fn check_reach(&self, bytes: usize, row: Option<Part>, job: &Job) -> Result<()> {
        let Some((name, reach, span)) = Self::reach(self.compressor()) else { return Ok(()) };
        if bytes <= reach {
            return Ok(());
        }
        let is_chosen = matches!(self, Self::Chosen(_));
        let mut words = match row.filter(|_| is_chosen) {
            Some(row) => message![row, " and the longest column"],
            None => message!["Two strings"],
        };
        words.0.extend([
            format!(" together are longer than the {span} of ").into(),
            setting("compressor", name),
            if is_chosen { ", which was chosen for the columns" } else { "" }.into(),
            ", so it misses much of what they share. Use ".into(),
        ]);
        if reach < libraries::LONG_WINDOW {
            words.0.extend([
                setting("compressor", "xz"),
                " or 'zstd', which reach 128 MiB, or ".into(),
            ]);
        }
        words.0.push("ZivMerhav.".into());
        if is_chosen {
            return Err(Error::Invalid(words));
        }
        job.warn(words);
        Ok(())
    }
}
