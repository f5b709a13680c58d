//! Kernels that match inexactly.
