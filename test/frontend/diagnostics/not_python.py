# RUN: printf 'def k():\n    x = (1 +\n' | not oven - 2>&1 | FileCheck %s --check-prefix=SYNTAX
# SYNTAX: error: invalid syntax
# SYNTAX-NEXT: <stdin>:{{[23]}}:

# RUN: printf 'def k():\n    pass # \351\n' | not oven - 2>&1 | FileCheck %s --check-prefix=LATIN
# LATIN: error: this is not UTF-8
# LATIN-NEXT: <stdin>:2:12

# RUN: printf 'def k():\n    break\n' | not oven - 2>&1 | FileCheck %s --check-prefix=JUMP
# JUMP: error: this is not in a loop

# RUN: echo 'def k(p: "1 +"): pass' | not oven - 2>&1 | FileCheck %s --check-prefix=QUOTED
# QUOTED: error: invalid syntax
# QUOTED-NEXT: <stdin>:1:10

# RUN: printf 'def f(a, a): pass\ndef k(): f(1, 2)' | not oven - 2>&1 \
# RUN:   | FileCheck %s --check-prefix=TWICE
# TWICE: error: two parameters are named `a`
# TWICE-NEXT: <stdin>:1:10
