"""Compiling kernels, threads, progress and limits."""
