"""The parts of `courselib release` and `courselib grade`.

`originals` reads the instructor's notebooks and `submissions` the students'. `assemble` merges the two,
and `batch` has each result `execute`d: nbgrader's `runner` drives a `kernel` inside a `sandbox`, which undoes
`patches`. `reports` writes out the `marks`.
"""
