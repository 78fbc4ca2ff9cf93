from gatepost.config.section import Count, Section


class Undo(Section, frozen=True):
    days: Count = 7  # how long a checkpoint is kept
