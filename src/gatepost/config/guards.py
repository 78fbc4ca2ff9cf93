from gatepost.config.section import Section


class Guards(Section):
    pass
