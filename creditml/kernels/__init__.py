"""Numba code over arrays. Python validates, allocates and raises; a kernel only computes."""
