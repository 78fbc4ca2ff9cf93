"""What needs a person, from all three gates.

`gathering` lists it, `changes` notices when the list may be different, and `notify` announces
what is new.
"""
