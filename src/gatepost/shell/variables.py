"""Variables that a call reads without having set them, and those whose setting changes what programs do."""

import re

from gatepost.shell.value import HOLE, NOTHING, UNKNOWN, Selection, State, Value

LOADED_SECRETS = "secrets loaded"  # set once a file of secrets has been sourced; no variable can have this name
LIBRARIES = (Selection("/usr/lib"),)  # stands for wherever packages are installed

_SECRET = re.compile(
    r"SECRET|PASSW(?:OR)?D|PASSPHRASE|CREDENTIAL|APIKEY|TOKEN(?!S|IZ|_(?:LIMIT|COUNT|URL))"
    r"|_KEY(?:_ID|_BASE)?$|_(?:PASS|PWD|PAT|DSN|AUTH)$|^KUBECONFIG$"
    r"|(?:DATABASE|DB|POSTGRES|MYSQL|MONGO|MONGODB|REDIS|AMQP|WEBHOOK)_UR[LI]|CONNECTION_STRING",
    re.IGNORECASE,
)
_HARMLESS = re.compile(r"PATH|SHELL|TERM|LANG|CI|DEBUG|\w*(?:PORT|_ENV|HOST|_HOME|_DIR)|\W")
_INSTALLED = re.compile(r"VIRTUAL_ENV|CONDA_PREFIX|GO(?:PATH|ROOT)|(?:JAVA|CARGO|ANDROID)_HOME|NVM_DIR")

# Their values are run as commands.
COMMANDS = re.compile(r"\w*(?:PAGER|EDITOR|ASKPASS)|VISUAL|GIT_(?:SSH|SSH_COMMAND|EXTERNAL_DIFF|PROXY_COMMAND)")
# They make programs load or run something that the command does not show.
HIDDEN = re.compile(
    r"LD_(?:PRELOAD|AUDIT)|DYLD_INSERT_LIBRARIES|BASH_ENV|BASH_(?:CMDS|ALIASES)|PS4|CDPATH|GLOBIGNORE|LESSOPEN"
    r"|DOCKER_(?:HOST|CONTEXT)|PERL5OPT|TAR_OPTIONS|GIT_EXEC_PATH|GIT_CONFIG_(?:COUNT|PARAMETERS|KEY_\d+)"
    r"|(?:PIP|UV)_(?:EXTRA_)?INDEX(?:_URL)?|(?i:npm_config_(?:registry|script_shell))"
)
SKIPS_HOOKS = re.compile(
    r"HUSKY(?:_SKIP_HOOKS)?|SKIP|LEFTHOOK(?:_EXCLUDE)?|OVERCOMMIT_DISABLE|PRE_COMMIT_ALLOW_NO_CONFIG|SKIP_\w*HOOKS?"
    r"|NO_VERIFY|GIT_CONFIG_GLOBAL"
)


def is_secret(name: str) -> bool:
    return _SECRET.search(name) is not None


def look_up(name: str, state: State) -> list[Value]:
    if name.isdigit() and name != "0":
        arguments = state.variables.get("@", (UNKNOWN,))
        before = arguments[: int(name)]
        if any(it.text == HOLE and not it.among for it in before[:-1]) or arguments == (UNKNOWN,):
            return [UNKNOWN]
        return [before[-1] if len(before) == int(name) else NOTHING]
    if (values := state.variables.get("@" if name == "*" else name)) is not None:
        return list(values)
    if name == "PWD":
        return [Value(state.cwd or HOLE)]
    if _INSTALLED.fullmatch(name):
        return [Value(HOLE, among=LIBRARIES)]
    loaded = LOADED_SECRETS in state.variables and not _HARMLESS.fullmatch(name)
    return [Value(HOLE, secret=f"${name}" if loaded or is_secret(name) else "")]
