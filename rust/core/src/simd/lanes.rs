//! Steps on one lane for each string.
