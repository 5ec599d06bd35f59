"""Compiles kernels, executes them and compares the results with NumPy. See README.md."""
