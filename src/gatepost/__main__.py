"""The program's entry. It imports nothing else until Ctrl-C can no longer show a traceback."""

import signal


def main() -> None:
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])  # until the handler of errors stands
    from gatepost.surfaces import cli

    cli.main()


if __name__ == "__main__":
    main()
