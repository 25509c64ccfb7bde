"""From a study to the work that is still to do: keys, recipes, batches and jobs."""
