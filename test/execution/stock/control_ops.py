"""A row for each op of `affine`, `cf` and `scf`."""

from .rows import MEMORY, Row

AFFINE = [
    Row(
        "affine.apply affine_map<(a)[b] -> (a floordiv 7 + a mod 5 + b ceildiv 3)>(%p)[%t]", "index"
    ),
    Row("affine.min affine_map<(a) -> (a, 6 - a)>(%t)", "index"),
    Row("affine.max affine_map<(a) -> (a, 6 - a)>(%t)", "index"),
    Row("affine.linearize_index [%bit, %row, %t] by (2, 4, 8) : index", "index"),
    Row(
        """%e:3 = affine.delinearize_index %t into (2, 2, 3) : index, index, index
        %r = vector.from_elements %e#0, %e#1, %e#2 : vector<3xindex>""",
        "vector<3xindex>",
    ),
    Row(
        f"""affine.for %turn = 0 to min affine_map<()[t] -> (t, 4)>()[%t] {{
          affine.if affine_set<(d) : (d - 1 >= 0)>(%turn) {{
            affine.prefetch %mem[%turn, 0], read, locality<3>, data : {MEMORY}
            %e = affine.load %mem[%turn - 1, 3 - %turn] : {MEMORY}
            affine.store %e, %mem[%turn, %turn] : {MEMORY}
          }}
        }}"""
    ),
    Row(
        f"""%r = affine.parallel (%down, %across) = (0, 1) to (4, 4) step (1, 2)
            reduce ("addf") -> f32 {{
          %e = affine.load %mem[%down, %across] : {MEMORY}
          affine.yield %e : f32
        }}""",
        "f32",
    ),
    Row(
        f"""%e = affine.vector_load %mem[symbol(%row), 1] : {MEMORY}, vector<2xf32>
        affine.vector_store %e, %mem[0, symbol(%bit)] : {MEMORY}, vector<2xf32>"""
    ),
]

CF = [
    # A loop with two ways out.
    Row(
        """cf.assert %yes, "holds"
        cf.br ^head(%c0, %x : index, f32)
      ^head(%turn: index, %sum: f32):
        %goes_on = arith.cmpi ult, %turn, %t : index
        cf.cond_br %goes_on, ^body, ^end(%sum : f32)
      ^body:
        %next = arith.addi %turn, %c1 : index
        %more = arith.addf %sum, %y : f32
        %enough = arith.cmpi eq, %next, %c4 : index
        cf.cond_br %enough, ^end(%f : f32), ^head(%next, %more : index, f32)
      ^end(%r: f32):""",
        "f32",
    ),
    # An irreducible loop, a block that nothing reaches, and a return before the last.
    Row(
        """cf.cond_br %b, ^one(%k : i32), ^two(%j : i32)
      ^one(%first: i32):
        %added = arith.addi %first, %odd : i32
        cf.br ^two(%added : i32)
      ^two(%second: i32):
        %r = arith.addi %second, %three : i32
        %limit = arith.constant 20 : i32
        %again = arith.cmpi slt, %r, %limit : i32
        cf.cond_br %again, ^one(%r : i32), ^after
      ^never:
        cf.br ^one(%k : i32)
      ^after:
        cf.cond_br %low, ^end, ^early
      ^early:
        %ones = arith.constant dense<1.0> : vector<1xf64>
        return %ones : vector<1xf64>
      ^end:""",
        "i32",
    ),
    Row(
        """cf.switch %j : i32, [default: ^end(%A : vector<2x3xf32>), -2: ^other,
          1: ^other, 99: ^never]
      ^never:
        ub.unreachable
      ^other:
        %e = arith.negf %A : vector<2x3xf32>
        cf.br ^end(%e : vector<2x3xf32>)
      ^end(%r: vector<2x3xf32>):""",
        "vector<2x3xf32>",
    ),
    # A memref that only one path defines.
    Row(
        f"""cf.br ^head(%c0 : index)
      ^head(%turn: index):
        %next = arith.addi %turn, %c1 : index
        %done = arith.cmpi uge, %turn, %row : index
        cf.cond_br %done, ^found, ^again
      ^again:
        %lost = arith.cmpi eq, %t, %c7 : index
        cf.cond_br %lost, ^end(%y : f32), ^head(%next : index)
      ^found:
        %line = memref.subview %mem[%turn, 0] [1, 4] [1, 1]
          : {MEMORY} to memref<4xf32, strided<[1], offset: ?>>
        %e = memref.load %line[%bit] : memref<4xf32, strided<[1], offset: ?>>
        cf.br ^end(%e : f32)
      ^end(%r: f32):""",
        "f32",
    ),
]

SCF = [
    Row(
        """%r = scf.for %turn = %c1 to %t step %c2 iter_args(%sum = %C) -> vector<2x2xf32> {
          %next = scf.if %b -> vector<2x2xf32> {
            %e = arith.addf %sum, %C : vector<2x2xf32>
            scf.yield %e : vector<2x2xf32>
          } else {
            %e = vector.transpose %sum, [1, 0] : vector<2x2xf32> to vector<2x2xf32>
            scf.yield %e : vector<2x2xf32>
          }
          scf.yield %next : vector<2x2xf32>
        }""",
        "vector<2x2xf32>",
    ),
    Row(
        """%r = scf.while (%old = %q) : (index) -> index {
          %goes_on = arith.cmpi ult, %old, %c8 : index
          scf.condition(%goes_on) %old : index
        } do {
        ^body(%kept: index):
          %new = arith.muli %kept, %c3 : index
          scf.yield %new : index
        }""",
        "index",
    ),
    Row(
        """%r = scf.index_switch %t -> f32
        case 5 { scf.yield %x : f32 }
        case 0 { scf.yield %y : f32 }
        case 2 { scf.yield %step : f32 }
        default { scf.yield %f : f32 }""",
        "f32",
    ),
    Row(
        """%r = scf.if %low -> f32 {
          %e = scf.execute_region -> f32 {
            cf.cond_br %b, ^one, ^two
          ^one:
            scf.yield %x : f32
          ^two:
            scf.yield %y : f32
          }
          scf.yield %e : f32
        } else {
          scf.yield %f : f32
        }""",
        "f32",
    ),
    Row(
        f"""%r = scf.parallel (%down, %across) = (%c0, %bit) to (%row, %c4)
            step (%c1, %c2) init (%y) -> f32 {{
          %e = memref.load %mem[%down, %across] : {MEMORY}
          scf.reduce(%e : f32) {{
          ^both(%one: f32, %two: f32):
            %sum = arith.addf %one, %two : f32
            scf.reduce.return %sum : f32
          }}
        }}""",
        "f32",
    ),
    Row(
        f"""scf.forall (%down, %across) in (%row, 3) {{
          memref.store %y, %mem[%down, %across] : {MEMORY}
          scf.forall.in_parallel {{}}
        }}"""
    ),
    Row(
        """%r = memref.alloca_scope -> f32 {
          %cell = memref.alloca() : memref<f32>
          memref.store %x, %cell[] : memref<f32>
          %e = memref.load %cell[] : memref<f32>
          memref.alloca_scope.return %e : f32
        }""",
        "f32",
    ),
]
