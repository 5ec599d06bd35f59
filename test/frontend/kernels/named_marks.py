# RUN: %{mlir} | FileCheck %s --implicit-check-not=func.func

import flask
import oven.language as ol

app = flask.Flask("host")
WARP = ol.kernel(block=32)


# CHECK: func.func @mark_with_a_name() attributes {oven.block = array<i32: 32, 1, 1>, oven.kernel}
@WARP
def mark_with_a_name():
    pass


@app.route("/")
@staticmethod
def host_code():
    pass
