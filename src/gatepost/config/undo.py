from gatepost.config.section import Count, Section


class Undo(Section, frozen=True):
    days: Count = 7  # the days for which a checkpoint is kept
