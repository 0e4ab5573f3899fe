"""The phase model, which predict, order and assess share. docs/methods.md has its equations.

    x = level + mesor + offset + amplitude * curve(t + shift) + noise

A group of samples has one offset for each feature, one amplitude and one shift. Times are in cycles.
"""
