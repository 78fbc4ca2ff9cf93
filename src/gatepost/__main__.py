"""The program's entry. It imports nothing else until Ctrl-C can no longer show a traceback."""

import _signal  # type: ignore[import-not-found]  # `signal` would import `enum` first
import gc


def main() -> None:
    # until the handler of errors stands
    _signal.pthread_sigmask(_signal.SIG_BLOCK, [_signal.SIGINT])
    gc.set_threshold(50_000)  # importing makes many objects and no garbage
    from gatepost.surfaces import cli

    cli.main()


if __name__ == "__main__":
    main()
