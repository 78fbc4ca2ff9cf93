from gatepost.config.section import Section


class Context(Section, frozen=True):
    pass
