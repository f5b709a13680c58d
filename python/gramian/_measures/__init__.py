"""The kernels and divergences."""
