"""What agents should know: memory, guidance and skills. None of it authorises anything.

`layers` and `project` read the sources, `composition` puts them in order as sections, and `fitting`
cuts those to a host's limit. `memory`, `documents` and `skills` add to the sources. `migration`
imports them from GedPi.
"""
