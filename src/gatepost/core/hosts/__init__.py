"""What every layer may know of the hosts: `names` is the table, and `profile` the facts of each."""
