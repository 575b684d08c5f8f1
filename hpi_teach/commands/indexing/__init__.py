"""The parts of ``hpi-teach index``: its sales, its methods, the steps after them, its outputs."""
