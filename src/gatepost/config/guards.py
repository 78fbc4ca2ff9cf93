from gatepost.config.section import Section


class Guards(Section, frozen=True):
    pass
