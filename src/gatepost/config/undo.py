from gatepost.config.section import Section


class Undo(Section, frozen=True):
    pass
