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


def unrolled(n):
    trail = 0
    for step in (2, 3, 5, 7):
        if n % step == 0:
            trail += 100
            break
        if n % 4 == 1:
            continue
        for other in (1, 2):
            if step + other == n:
                break
            if step * other == n - 9:
                return 1000 + trail
            trail = 2 * trail + other
    else:
        trail = -trail
    return trail + step


def nested(n):
    i = total = 0
    while i < n % 4:
        i += 1
        j = part = 0
        while j < i:
            j += 1
            k = 0
            while k < j:
                k += 1
                part += i * j + k
        total += part
    return total
