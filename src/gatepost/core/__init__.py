"""The shared words as types, and the ports that join the parts."""
