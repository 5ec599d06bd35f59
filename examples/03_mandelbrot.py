"""Draw the Mandelbrot set as text, one thread to a character.

Each thread follows its own path, so loops, early returns and helper functions are written as in
any Python. A tuple at the top level becomes a table that a thread can index.

Launch enough 2-D blocks to cover width x height.
"""

import oven.language as ol

SHADES = (32, 46, 58, 45, 61, 43, 42, 35)  # The ASCII codes of " .:-=+*#".
INSIDE = 64  # "@"
MAX_STEPS = 32


def steps_to_escape(cx, cy):
    """How often z -> z * z + c runs until |z| > 2. The caller's arguments decide the types."""
    x, y = 0.0, 0.0
    for step in range(MAX_STEPS):
        x, y = x * x - y * y + cx, 2 * x * y + cy
        if x * x + y * y > 4:
            return step
    return MAX_STEPS


@ol.kernel
def mandelbrot(text: ol.ptr[ol.u8], width: int, height: int):
    column = ol.get_bid_x() * ol.get_bdim_x() + ol.get_tid_x()
    row = ol.get_bid_y() * ol.get_bdim_y() + ol.get_tid_y()
    if column >= width or row >= height:
        return
    steps = steps_to_escape(3 * column / width - 2, 2 * row / height - 1)
    text[row * width + column] = INSIDE if steps == MAX_STEPS else SHADES[steps % len(SHADES)]
