"""The learners that scripts/try_learners.py compares with the page's."""
