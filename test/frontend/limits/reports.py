# Running this file prints a source with 30 errors.
# RUN: %{python} %s | not oven - 2>&1 | FileCheck %s --implicit-check-not=error:

# CHECK-COUNT-20: error:
# CHECK: a run shows no more than 20 errors

for number in range(30):
    print(f"def refused{number}(): missing")
