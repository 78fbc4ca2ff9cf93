"""The script that a host runs for each event, as `python -I -S hook.py HOST`.

The work is in `hook_client`, because a script is compiled at every call and a module only once.
"""

import posix
import sys

if __name__ == "__main__":
    sys.path.append(__file__.rpartition("/")[0])
    try:
        from hook_client import main  # type: ignore[import-not-found]

        posix._exit(main())
    except Exception as error:
        sys.stderr.write(
            f"Gatepost's installation is damaged ({error}). The person has to reinstall it.\n"
        )
        sys.exit(2)  # Python's own 1 would let the call run
