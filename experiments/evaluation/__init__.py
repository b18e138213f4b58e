"""From a variant and a dataset to scores. Editing this code makes stored results stale."""
