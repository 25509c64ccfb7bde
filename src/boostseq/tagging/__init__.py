"""A model that takes raw columns: `Tagger`, its saved file and its explanations."""
