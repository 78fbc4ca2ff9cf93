"""The services on this machine that a project's tests appear to need, which confinement closes."""

import re
from collections.abc import Iterator

import yaml

from gatepost.onboarding.project import Project

_COMPOSE_FILE = re.compile(r"(?:[^/]+/)?(?:docker-)?compose(?:[.-][\w-]+)?\.ya?ml")
_ENV_FILES = (".env", ".env.test", ".env.local", ".env.example", ".env.sample")
_MANIFESTS = re.compile(
    r"pyproject\.toml|package\.json|go\.mod|Cargo\.toml|pom\.xml|build\.gradle(?:\.kts)?|Gemfile"
    r"|[\w-]*requirements[\w-]*\.txt|[\w.]+\.csproj"
)
_USUAL_PORTS = {
    "postgres": 5432,
    "postgresql": 5432,
    "mysql": 3306,
    "mariadb": 3306,
    "redis": 6379,
    "mongodb": 27017,
    "amqp": 5672,
}
_LOCAL_URL = re.compile(
    rf"(?m)^[^#\n]*?\b({'|'.join(_USUAL_PORTS)})(?:\+\w+)?://(?:[^@/\s]*@)?"
    r"(?:localhost|127\.0\.0\.1)(?::(\d{1,5}))?(?![\w.])"
)
_PUBLISHED = re.compile(r"(?:[\d.]+:)?(?:\$\{\w+:?-)?(\d{1,5})\}?:\d{1,5}(?:/tcp)?")
_MOST_BYTES = 256 * 1024
_DOCKER = (
    "The tests appear to use Testcontainers. To let them, add "
    '`readable = ["/var/run/docker.sock"]` and `network = ["*"]` under [workspace]. That is not '
    "done for you, since whoever reaches Docker can do anything on this machine."
)


def local_servers(project: Project) -> tuple[str, ...]:
    """Return the entries for `[workspace] network` that compose files and `.env` call for."""
    ports = set(_in_env_files(project))
    for name in filter(_COMPOSE_FILE.fullmatch, project.files):
        ports.update(_published(project.read(name)))
    return tuple(f"localhost:{port}" for port in sorted(ports) if 0 < port < 65536)


def advice_on_docker(project: Project) -> list[str]:
    """Return what to add for tests that start containers, if the project has any."""
    for name in filter(_MANIFESTS.fullmatch, project.files):
        if "testcontainers" in project.read(name).lower():
            return [_DOCKER]
    return []


def _in_env_files(project: Project) -> Iterator[int]:
    """Yield the ports of local databases. These files are usually ignored, so the disk is read."""
    for name in _ENV_FILES:
        file = project.path / name
        if file.is_file() and file.stat().st_size <= _MOST_BYTES:
            for scheme, port in _LOCAL_URL.findall(file.read_text("utf-8-sig", "replace")):
                yield int(port or _USUAL_PORTS[scheme])


def _published(compose: str) -> Iterator[int]:
    """Yield the ports that a compose file publishes for images that the project does not build."""
    try:
        # This loader keeps every value as text, so that `22:22` is no number in base 60.
        document = yaml.load(compose[:_MOST_BYTES], yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        return
    match document:
        case {"services": dict(services)}:
            for service in services.values():
                match service:
                    case {"ports": list(ports)} if "build" not in service:
                        yield from filter(None, map(_port_of, ports))


def _port_of(entry: object) -> int | None:
    match entry:
        case {"published": str(port)} if port.isascii() and port.isdigit():
            return int(port[:6])
        case str() if short_form := _PUBLISHED.fullmatch(entry):
            return int(short_form[1])
    return None
