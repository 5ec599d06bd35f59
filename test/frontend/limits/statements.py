# RUN: %{refused}

import oven.language as ol


# CHECK: error: unrolling and specialising give over the limit of 500000 statements
def unrolled_too_far():
    for _ in ol.static_range(1000):
        for _ in ol.static_range(1000):
            pass
