"""Get the notebooks to a learner: into a work folder, onto Colab, or into a folder to publish."""
