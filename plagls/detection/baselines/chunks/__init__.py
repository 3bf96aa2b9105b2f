"""Dice similarity of fixed-length chunks, as published by Küppers and Conrad (2012)."""
