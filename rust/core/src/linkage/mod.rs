//! Linking records.
