# RUN: %{refused} --strict-whitespace

import oven.language as ol


def caret_spans_the_culprit(p: ol.ptr, i: int):
    # CHECK:error: an offset must be an integer, not a float
    # CHECK-NEXT:carets.py:[[@LINE+6]]:14
    # CHECK-NEXT:|
    # CHECK-NEXT:[[@LINE+4]] |     p[0] = p[i / 2]
    # CHECK-NEXT:|              ^^^^^{{$}}
    # CHECK-NEXT:|
    # CHECK-NEXT:= help: use `//` instead of `/`, or `int(x)`
    p[0] = p[i / 2]


def column_counts_characters(größe: ol.ptr):
    # CHECK:error: expected a number
    # CHECK-NEXT:carets.py:[[@LINE+2]]:16
    # CHECK:|                ^^^^^{{$}}
    größe[0] = größe


def quoted_annotation_is_marked_whole(
    # CHECK:error: `oven.language` has no `pointer`
    # CHECK:|        ^^^^^^^^^^^^{{$}}
    p: "ol.pointer",
):
    pass
