from gatepost.config.section import Section


class Rules(Section):
    allow: tuple[str, ...] = ()
    ask: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()


class Actions(Section):
    pass
