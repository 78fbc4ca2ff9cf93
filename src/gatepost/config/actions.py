from gatepost.config.section import Section


class Rules(Section, frozen=True):
    allow: tuple[str, ...] = ()
    ask: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()


class Actions(Section, frozen=True):
    pass
