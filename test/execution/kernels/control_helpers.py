"""Plain Python, which the kernels import and CPython runs for the expected values."""


def walk(start, stop, step):
    count, last = 0, -1
    for i in range(start, stop, step):
        count, last = count + 1, i
    return count, last


def search(n):
    trail = j = 0
    for i in range(1, 6):
        j = n % 7
        while j > 0:
            j -= 1
            if (i + j) % 3 == 0:
                continue
            if i * j == n:
                return -trail
            if i * j > 10:
                break
            trail = trail * 3 % 1009 + j
        else:
            if n % 5 == i:
                break
            continue
        trail += 1000
    else:
        trail += 10000
    return trail + j
