"""The process that carries out the fleet's jobs as DBOS workflows. It decides nothing, and never merges."""
