from gatepost.config.section import Section


class Work(Section, frozen=True):
    enabled: bool = True  # false leaves just the action gate in live sessions
