"""The landing gate: is this the very commit that passed its checks and review?"""
