"""Has the operating system confine the agents and checks that Gatepost starts."""
