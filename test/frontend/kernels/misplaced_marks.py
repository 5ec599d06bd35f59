# RUN: %{refused}
# RUN: oven %s --kernel marked -o %t.mlir

import oven.language as ol


@ol.kernel
def marked():
    pass


def plain():
    pass


# CHECK: error: `ol.kernel` can only decorate a function at the top level of the file
called = ol.kernel(plain)
# CHECK: error: `ol.kernel` can only decorate a function at the top level of the file
called_with_options = ol.kernel(block=32)(plain)


class Holder:
    # CHECK: error: `ol.kernel` can only decorate a function at the top level of the file
    @ol.kernel
    def method():
        pass


def factory():
    # CHECK: error: `ol.kernel` can only decorate a function at the top level of the file
    @ol.kernel(block=32)
    def nested():
        pass


if __name__ == "__main__":
    # CHECK: error: `ol.kernel` can only decorate a function at the top level of the file
    @ol.kernel
    def only_in_a_script():
        pass
