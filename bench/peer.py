"""Gives a workload to an OpenCL implementation."""

import time
from statistics import median

import numpy as np
import pyopencl as cl
from command import HERE
from workloads import Workload


def time_opencl(name: str, workload: Workload, queue: cl.CommandQueue, launches: int) -> float:
    source = (HERE / "opencl" / f"{name}.cl").read_text()
    kernel = cl.Kernel(cl.Program(queue.context, source).build(), name)
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    arguments = {
        parameter: cl.Buffer(queue.context, flags, hostbuf=value) if value.ndim else value
        for parameter, value in workload.arguments.items()
    }
    kernel.set_args(*arguments.values())
    threads = tuple(map(int, np.multiply(workload.grid, workload.block)))

    def launch() -> float:
        start = time.perf_counter()
        cl.enqueue_nd_range_kernel(queue, kernel, threads, workload.block).wait()
        return 1000 * (time.perf_counter() - start)

    launch()
    found = np.empty_like(workload.arguments[workload.output])
    cl.enqueue_copy(queue, found, arguments[workload.output])
    workload.check(found)
    return median(launch() for _ in range(launches))
