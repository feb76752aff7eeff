"""Optimizers, as loss x penalty x solver. The losses are kernels."""
