"""Plain Python, which also gives the expected values."""


def sums(a, t, stride, huge):
    down = up = guarded = wrapped = squares = late = 0
    for i in range(t):
        down += a[i * stride + t] - a[i * stride + t + 2] * a[(i << 2) | 1]
    for i in range(200 + t, 100, -stride - t):
        up = up // 2 + a[i] + a[255 - i]
    for i in range(t):
        # The offset would overflow in the later iterations.
        if i == 0:
            guarded += a[i * huge + t]
    for i in range(t):
        wrapped += a[(i * huge + t) & 255]
    for i in range(t % 16):
        squares += a[i * i]
    j = 0
    for i in range(t):
        late += a[j]
        j = 3 * i
    return down, up, guarded, wrapped, squares, late
