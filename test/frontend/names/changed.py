# A global that only running the file could settle is refused.
# RUN: %{refused}

import random

import oven.language as ol

APPENDED, STORED, SHUFFLED = [1], [1], [1, 2]
ALIASED, EXTENDED, ROWS = [1], [1], [[1], [2]]
COUNT = 0

APPENDED.append(2)
random.shuffle(SHUFFLED)
alias = ALIASED
alias[0] = 2
longer = EXTENDED
longer += [2]
for row in ROWS:
    row[0] = 0
if random.random() < 0.5:
    CHOSEN = 1


def configure():
    global COUNT
    COUNT = STORED[0] = 2


@ol.kernel
def kernel(p: ol.ptr):
    # CHECK: error: `APPENDED` has no value that is known without running the file
    # CHECK: note: it may be changed here
    # CHECK: | APPENDED.append(2)
    p[0] = APPENDED[0]
    # CHECK: error: `STORED` has no value
    p[0] = STORED[0]
    # CHECK: error: `SHUFFLED` has no value
    p[0] = SHUFFLED[0]
    # CHECK: error: `ALIASED` has no value
    # CHECK: | alias[0] = 2
    p[0] = ALIASED[0]
    # CHECK: error: `EXTENDED` has no value
    p[0] = len(EXTENDED)
    # CHECK: error: `ROWS` has no value
    p[0] = ROWS[0][0]
    # CHECK: error: `COUNT` has no value
    # CHECK: | global COUNT
    p[0] = COUNT
    # CHECK: error: `CHOSEN` has no value
    # CHECK: note: it is set here
    p[0] = CHOSEN
