"""Rating effects: how much each one matters in this workspace, before any rule or mode applies.

Read assess.py first. It sends each effect to reads_and_runs.py, changes.py or branches.py. Those
ask workspace.py about the checkout, paths.py about a path's name, and losses.py about what git
could not bring back.
"""
