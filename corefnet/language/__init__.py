"""What is known of text by rule: tokens, sentences, names and pronouns."""
