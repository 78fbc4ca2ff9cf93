"""What each family of programs does, where its table in shell/knowledge cannot say it all.

Read dispatch.py first, which finds a command's table, and then categories.py, which turns the table
into effects. Each other module holds handlers that a table names as `MODULE.FUNCTION`. A handler
records effects on its `Call`, and returns what is known of the program's output.
"""
