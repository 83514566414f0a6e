"""The parts of `courselib release` and `courselib grade`.

`originals` reads the instructor's notebooks and `submissions` the students'. `assemble` merges the two,
`execute` runs the result with nbgrader on a `kernel` inside a `sandbox`, and `reports` writes the `marks`.
"""
