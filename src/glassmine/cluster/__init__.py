"""Tables and jobs on a Dask cluster. Only ``connection`` may be imported where Dask is not installed."""
