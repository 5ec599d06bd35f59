# RUN: %{refused}

# CHECK: error: the file has no kernel
# CHECK: help: a kernel is a top-level function
SIZE = 4
