# Running this file prints a source with 30 warnings and then 30 errors.
# RUN: %{python} %s | not oven - 2>&1 \
# RUN:   | FileCheck %s --implicit-check-not=warning: --implicit-check-not=error:

# CHECK-COUNT-20: warning:
# CHECK-COUNT-20: error:

for number in range(30):
    print(f"def warned{number}(): ol.smem()[0] = ol.smem()[1]")
for number in range(30):
    print(f"def refused{number}(): missing")
