"""Kernels: their decorators, compiler and cache, and the threads that run them."""
