from gatepost.config.section import Section


class Work(Section):
    enabled: bool = True  # false leaves just the action gate in live sessions
