SIDES = 4
WIDTHS = [1, 2]
HEIGHTS = [3, 4]


def area(x):
    return x * SIDES


def height(i):
    return HEIGHTS[i]
