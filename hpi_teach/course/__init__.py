"""The course: its lessons and assignments, and all that checks, delivers and grades them."""
