//! Authorship.
