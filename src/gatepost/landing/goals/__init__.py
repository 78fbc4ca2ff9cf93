"""The life of a goal: taking it in, its state machine, the controls, errors and cleaning up."""
