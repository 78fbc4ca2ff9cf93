"""Run as `python -I -S hook.py HOST` for each event: passes it to the daemon, and prints the answer.

Every call pays for compiling this file and for what it imports, so it is short and does without `os`.
A request is VERB, this file's path and the environment, each ended by NUL, then one more NUL and the payload.
An answer is a dot for each second that it takes, then 0 and the reply, ! and a fault, or R for "try again".
"""

import _socket
import posix
import pwd
import sys
import time

LIMIT = 16 * 1024 * 1024
DEADLINE = 110  # hosts are told to wait longer, because some run the tool when they give up
SILENCE = 10
GATING = (b'"PreToolUse"', b'"BeforeTool"', b'"tool_call"', b'"tool.execute.before"')
LOOKS = ("status", "stop")  # verbs that start no daemon


def peer(connection: _socket.socket) -> int:
    option = (0, 2, 4) if sys.platform == "darwin" else (_socket.SOL_SOCKET, _socket.SO_PEERCRED, 12)
    return int.from_bytes(connection.getsockopt(*option)[:4], sys.byteorder)


def state() -> bytes:
    given = posix.environ.get(b"XDG_STATE_HOME", b"")
    home = posix.environ.get(b"HOME") or pwd.getpwuid(posix.getuid()).pw_dir.encode()
    return (given if given[:1] == b"/" else home + b"/.local/state") + b"/gatepost"


def start(folder: bytes) -> bool:
    import fcntl
    import os

    name = os.fsdecode(folder)  # or an error would show it as bytes
    os.makedirs(os.path.dirname(name), 0o700, exist_ok=True)
    os.makedirs(name, 0o700, exist_ok=True)
    with open(name + "/lock", "ab") as lock, open(name + "/log", "ab") as log:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        lock.truncate(0)
        # The daemon inherits the lock as its standard input, so that of many hooks only one starts it.
        streams = [(os.POSIX_SPAWN_DUP2, it.fileno(), number) for number, it in enumerate((lock, log, log))]
        argv = [sys.executable, "-E", "-P", "-m", "gatepost.surfaces.daemon", __file__]
        env = {**posix.environ, b"MALLOC_ARENA_MAX": b"2"}
        os.waitpid(os.posix_spawn(argv[0], argv, env, file_actions=streams), 0)
    return True


def connect(verb: str) -> _socket.socket:
    given = posix.environ.get(b"GATEPOST_DAEMON")  # by whoever confines this host, and keeps the daemon alive
    folder, starts, limit = given or state() + b"/daemon", 0, time.monotonic() + 3 * SILENCE
    while True:
        connection = _socket.socket(_socket.AF_UNIX)
        connection.settimeout(SILENCE)
        try:
            posix.chdir(folder)  # the whole path may be too long for a socket's address
            connection.connect("socket")
            return connection
        except OSError:
            connection.close()
            if verb in LOOKS:
                posix._exit(0)
            if not given:
                starts += start(folder)
            if starts > 2 or time.monotonic() > limit:
                raise OSError(f"its daemon does not start (see {folder.decode(errors='replace')}/log)") from None
            time.sleep(0.01)


def exchange(verb: str, payload: bytes) -> bytes:
    if len(payload) > LIMIT:
        raise OSError("the call is larger than 16 MiB, and has to be made in smaller parts")
    fields = [verb.encode(), __file__.encode(errors="surrogateescape"), *map(b"=".join, posix.environ.items())]
    deadline = time.monotonic() + DEADLINE
    for _ in range(20):
        connection, answer = connect(verb), b""
        daemon = peer(connection)
        try:
            connection.sendall(b"\0".join(fields) + b"\0\0" + payload)
            connection.shutdown(_socket.SHUT_WR)
            while chunk := connection.recv(65536):
                answer = (answer + chunk).lstrip(b".")
                if time.monotonic() > deadline:
                    raise TimeoutError
        except ConnectionError:  # it went before it had read the request, so nothing was decided
            answer = b"R"
        except TimeoutError:
            if daemon > 1:  # 0 when it is outside this pid namespace
                posix.kill(daemon, 9)
            raise OSError("its daemon hung, and the next call starts a new one") from None
        if answer != b"R":
            break
    if answer[:1] != b"0" or answer[-1:] != b"\n":
        raise OSError(answer[1:].decode(errors="replace") or "its daemon died, and the next call starts a new one")
    return answer[1:]


def suspended() -> bool:
    try:
        if b"GATEPOST_CHARTER" in posix.environ:
            return False
        if posix.access(state() + b"/observe", posix.F_OK):
            return True
        with open(state() + b"/off") as off:
            return float(off.read()) > time.time()
    except Exception:
        return False


def main() -> int:
    payload = b""
    try:
        payload = sys.stdin.buffer.read(LIMIT + 1)
        sys.stdout.buffer.write(exchange(sys.argv[1], payload))
        sys.stdout.flush()
        return 0
    except BaseException as error:
        # Exit 2 refuses a call. At other events it would swallow a prompt, or send the agent back to work for ever.
        refuse = b'"hook_event_name"' not in payload or any(it in payload for it in GATING)
        if refuse and payload and suspended():
            return 0
        lead = "Gatepost refused this call, as it could not decide" if refuse else "Gatepost missed an event"
        way = "Try again. If it lasts, the person can run `gatepost doctor`, or `gatepost off 30m`."
        posix.write(2, f"{lead}: {error}. {way}\n".encode(errors="replace"))
        return 2 if refuse else 1


if __name__ == "__main__":
    posix._exit(main())
