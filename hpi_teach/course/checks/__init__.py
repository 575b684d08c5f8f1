"""Judge the answers to exercises and quizzes, and remember the right ones."""
