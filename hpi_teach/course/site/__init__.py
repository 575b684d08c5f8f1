"""The course for readers who have no kernel: a static site (`building`) and PDF `slides`.

`descriptions` and `frames` work inside a lesson's kernel, where its figures and widgets are.
"""
