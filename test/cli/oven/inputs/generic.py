import oven.language as ol


def fill(p: ol.ptr[ol.u8], T: ol.constexpr, VALUE: ol.constexpr = 1, ON: ol.constexpr = False):
    if ON:
        ol.ptr[T](p)[0] = VALUE
