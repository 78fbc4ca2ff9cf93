"""Readers of the files that define tasks. Each takes text, and runs nothing.

`package` reads package.json and `just` a justfile. For a makefile, `make_syntax` splits the text,
`make_variables` expands references, `make` finds the commands behind some goals, and
`make_excerpt` finds the lines that bear on them.
"""
