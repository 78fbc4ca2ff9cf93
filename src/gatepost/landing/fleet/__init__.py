"""Many machines on one queue. The steps, the fence and publication are those of one machine.

`dispatch.py` turns a change of a goal into a job. `worker.py` takes jobs, `jobs.py` does them, and
one of them is to lead the train (`leader.py`). `peers.py` is how the train reaches the other nodes,
and `sharing.py` how a commit does.
"""
