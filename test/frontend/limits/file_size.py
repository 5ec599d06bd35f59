# RUN: head -c 16777217 /dev/zero | tr '\0' '\n' | not oven - 2>&1 | FileCheck %s

# CHECK: error: the file is over the limit of 16 MiB
