"""The reviews, and the bank of questions that they and the exams draw from."""
