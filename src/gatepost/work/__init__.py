"""The work gate: was a change asked for, and are these the verified bytes?"""
