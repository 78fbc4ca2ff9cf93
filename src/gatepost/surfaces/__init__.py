"""Surfaces translate and print, and decide nothing."""
