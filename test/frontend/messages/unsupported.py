# RUN: %{refused}

import oven.language as ol


def reserved_by_the_language():
    # CHECK: error: `commit_copies` is not supported yet
    ol.commit_copies()
    # CHECK: error: `accumulator` is not supported yet
    ol.accumulator((16, 16))
