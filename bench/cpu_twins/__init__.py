"""The thread-level kernels as a user of each CPU library writes them.

Each takes the arguments of its workload by name, and leaves its result in the same array.
"""
