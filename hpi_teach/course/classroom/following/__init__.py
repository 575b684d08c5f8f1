"""Follow a class through the lessons, from the folders and notebooks that students have."""
