# RUN: %{refused}

import oven.language as ol


# CHECK: error: unrolling and specialising take over the limit of 1000{{[0-9]+}} steps
def unrolled_too_far():
    for _ in ol.static_range(1000):
        for _ in ol.static_range(1000):
            pass
