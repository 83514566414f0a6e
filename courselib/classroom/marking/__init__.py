"""The parts of `courselib grade` and `courselib review`.

`originals` reads the instructor's notebooks and `submissions` the students'. `assemble` merges the two,
and `batch` has each result `execute`d: a `runner` sends the cells to a `kernel`, which a `server` forks
inside a `sandbox`, and the answers come back to be judged. The `archive` keeps each attempt's `marks`, the
`gradebook` gathers them by `people` and adds the marks by hand, and `reports` writes them out.
"""
